package trash

import (
	"path/filepath"

	"guard/launcher/standin/outside"
)

// userAttribute is empty, since macOS has no classes of extended attributes.
const userAttribute = ""

func homeBin(host outside.Host) bin {
	return bin{files: filepath.Join(host.Policy.Dirs.Home, ".Trash")}
}

// volumeBins returns none: a volume's .Trashes is the Finder's to make, so files there are copied home.
func volumeBins(string) []bin { return nil }
