package seal

import (
	"errors"
	"io"

	"guard/internal/held"
)

// Show writes what approving a held change would do, with the agent's text made safe to print.
func Show(_ held.Item, _ io.Writer) error { return errors.ErrUnsupported }

// Apply puts a held change back, and remembers it as approved. The caller removes the item.
func Apply(_ held.Item) error { return errors.ErrUnsupported }
