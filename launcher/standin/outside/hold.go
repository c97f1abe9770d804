package outside

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"

	"guard/internal/held"
	"guard/internal/hint"
	"guard/internal/journal"
	"guard/internal/statefile"
	"guard/launcher/run"
)

// maxHeld bounds what a sandbox can leave for the user.
const maxHeld = 100

const requestFile = "request.json"

// Waiting is a request that was held, with the terms of the run that made it.
type Waiting[T any] struct {
	Host    Host
	Request T
}

// Hold keeps a request for `guard approve`, unless the same one waits already. files are moved into
// the item. The result is the error that tells the agent so.
func Hold[T any](r *run.Run, kind held.Kind, entry journal.Entry, request T, files ...string) error {
	store := held.In(r.Policy.Dirs.ProjectState)
	items, err := store.List()
	if err != nil {
		return err
	}
	var item held.Item
	for _, earlier := range items {
		if earlier.Kind != kind || earlier.Summary != entry.Subject {
			continue
		}
		if waiting, err := Held[T](earlier); err == nil && reflect.DeepEqual(waiting.Request, request) {
			item = earlier
		}
	}
	if item.ID == "" && len(items) >= maxHeld {
		return Refuse(r, entry, hint.Errorf("Ask the user to go through them with `guard approve`.", "%d requests are held already", len(items)))
	} else if item.ID == "" {
		item, err = store.Add(kind, entry.Subject, func(dir string) error {
			for _, file := range files {
				if err := os.Rename(file, filepath.Join(dir, filepath.Base(file))); err != nil {
					return err
				}
			}
			return statefile.Store(filepath.Join(dir, requestFile), &Waiting[T]{Of(r), request})
		})
		if err != nil {
			return err
		}
	}
	entry.Kind, entry.Next = journal.Held, "guard approve "+item.ID
	r.Record(entry)
	return hint.Errorf(fmt.Sprintf("Ask the user to run `%s` in another terminal, and go on with other work.", entry.Next),
		"held, and not run (%s): %s", entry.Rule, entry.Reason)
}

// Held reads back what Hold kept.
func Held[T any](item held.Item) (Waiting[T], error) {
	var waiting Waiting[T]
	err := statefile.Load(filepath.Join(item.Dir, requestFile), &waiting)
	if err == nil && waiting.Host.Policy == nil {
		err = fmt.Errorf("%s has lost its %s", item.Dir, requestFile)
	}
	return waiting, err
}

// Refuse records a refusal under entry's rule, and returns it worded for the agent.
func Refuse(r *run.Run, entry journal.Entry, why error) error {
	entry.Kind, entry.Reason = journal.Refused, why.Error()
	r.Record(entry)
	return hint.Errorf(hint.Next(why), "refused (%s): %w", entry.Rule, why)
}
