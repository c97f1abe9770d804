package broker

import (
	"path/filepath"

	"guard/internal/sandbox"
)

// observe reports the path that a call names, and leaves the call to the sandbox.
func (b *Broker) observe(c *call, dir, pathArg int, use sandbox.Use) error {
	if b.Observe == nil {
		return errProceed
	}
	path, _ := c.text(pathArg)
	if path != "" && !filepath.IsAbs(path) {
		if base, err := c.descriptor(dir); err == nil {
			path = pathOf(base) + "/" + path
		}
	}
	if filepath.IsAbs(path) {
		b.Observe(filepath.Clean(path), use)
	}
	return errProceed
}
