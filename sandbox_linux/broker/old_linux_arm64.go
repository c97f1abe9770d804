package broker

import "golang.org/x/sys/unix"

// answerOld answers the calls that only amd64 still has.
func (b *Broker) answerOld(*call) error { return unix.ENOSYS }
