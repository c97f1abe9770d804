package run

import (
	"os"

	"guard/presets"
)

// Folders returns the folder of every run that has not been cleaned up. It locks none of them.
func Folders(dirs presets.Dirs) []Folder {
	entries, _ := os.ReadDir(dirs.Runs()) // there may have been no run yet
	folders := make([]Folder, len(entries))
	for i, entry := range entries {
		folders[i] = folderAt(dirs, entry.Name())
	}
	return folders
}
