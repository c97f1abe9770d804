package trash

import (
	"fmt"
	"os"
	"path/filepath"
	"syscall"

	"guard/launcher/standin/outside"
)

// The places and the layout are those of the freedesktop.org Trash specification.

// userAttribute begins the names of extended attributes that grant no privilege.
const userAttribute = "user."

func binIn(dir, volume string) bin { return bin{dir + "/files", dir + "/info", volume} }

func homeBin(host outside.Host) bin {
	data := host.UserEnv.Folder("XDG_DATA_HOME", filepath.Join(host.Policy.Dirs.Home, ".local/share"))
	return binIn(filepath.Join(data, "Trash"), "")
}

// volumeBins returns the bins at the top of the file system that holds path, best first.
func volumeBins(path string) []bin {
	device := func(dir string) uint64 {
		var stat syscall.Stat_t
		_ = syscall.Stat(dir, &stat) // a wrong top only means that the move fails
		return stat.Dev
	}
	top := filepath.Dir(path)
	for top != "/" && device(filepath.Dir(top)) == device(top) {
		top = filepath.Dir(top)
	}
	var bins []bin
	if info, err := os.Lstat(filepath.Join(top, ".Trash")); err == nil && info.IsDir() && info.Mode()&os.ModeSticky != 0 {
		bins = append(bins, binIn(filepath.Join(top, ".Trash", fmt.Sprint(os.Getuid())), top))
	}
	return append(bins, binIn(filepath.Join(top, fmt.Sprint(".Trash-", os.Getuid())), top))
}
