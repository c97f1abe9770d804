package seal

import (
	"sync"
	"time"
)

// shifts hands the checker from the watch to the checks around a pause, and back.
type shifts struct {
	c   *checker
	end func(error)

	mu sync.Mutex
	// stop ends the watch. It is nil while there is none.
	stop func()
	// clean says that the check before the pause left nothing armed.
	clean, over bool
	pauses      int
}

func (s *shifts) startWatch() {
	if s.stop == nil && !s.over {
		s.stop = s.c.watch(s.end)
	}
}

func (s *shifts) stopWatch() {
	if s.stop != nil {
		s.stop()
		s.stop = nil
	}
}

// pause is the full check, before the user gets their prompt back.
func (s *shifts) pause() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.over {
		return
	}
	s.stopWatch()
	err := s.c.thorough()
	if s.clean = err == nil; err != nil {
		s.end(err)
	}
	s.pauses++
	go s.watchAgain(s.pauses)
}

// watchAgain is for a host that cannot freeze the run, where resume is not called. It waits in
// short steps, since time passes while guard is stopped and resume must get its turn first.
func (s *shifts) watchAgain(pause int) {
	for range 10 {
		time.Sleep(pollEvery / 10)
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if pause == s.pauses {
		s.startWatch()
	}
}

// resume takes what has changed during the pause as the user's own: nothing inside has run.
func (s *shifts) resume() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.over || !s.clean {
		return
	}
	s.stopWatch()
	s.c.survey.Sweep()
	s.c.release()
	if err := s.c.adopt(); err != nil {
		s.end(err)
	}
	s.startWatch()
}

func (s *shifts) finish() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.over = true
	s.stopWatch()
	return s.c.finish()
}
