package hardlink

import (
	"errors"
	"os"

	"guard/internal/nofollow"
)

// clone has nothing to add: io.Copy calls copy_file_range, which makes a reflink where the file system can.
func clone(*os.File, nofollow.Dir, string) error { return errors.ErrUnsupported }
