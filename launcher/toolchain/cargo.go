package toolchain

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/pelletier/go-toml/v2"

	"guard/internal/nofollow"
)

// seededMark holds a digest of the Cargo.lock whose crates were last copied.
const seededMark = "cargo/.seeded"

type lockedCrate struct{ Name, Version, Checksum string }

// seedCrates copies the crates in the project's Cargo.lock from the user's cache, since Cargo cannot read a second one.
// A failure costs only a download.
func (s *setup) seedCrates() {
	lock, err := nofollow.ReadFile(s.Policy.Project+"/Cargo.lock", 16*maxSettings)
	if root := s.Policy.Repo.WorkTree; err != nil && root != "" && root != s.Policy.Project {
		lock, err = nofollow.ReadFile(root+"/Cargo.lock", 16*maxSettings)
	}
	registry := s.dir("CARGO_HOME", ".cargo") + "/registry"
	if err != nil || !s.believes(registry) {
		return
	}
	digest := fmt.Sprintf("%x", sha256.Sum256([]byte(lock)))
	if seeded, _ := nofollow.ReadFile(s.inCache(seededMark), maxSettings); seeded == digest {
		return
	}
	cache, err := nofollow.Open(s.Policy.Dirs.ProjectCache)
	if err != nil {
		return
	}
	defer cache.Close()
	var locked struct{ Package []lockedCrate }
	_ = toml.Unmarshal([]byte(lock), &locked) // Cargo will say what is wrong with it
	sources, _ := os.ReadDir(registry + "/cache")
	for _, source := range sources {
		for _, crate := range locked.Package {
			crate.seed(registry, source.Name(), cache)
		}
	}
	_ = within(cache, seededMark, content{text: digest}.put)
}

func (c lockedCrate) seed(registry, source string, cache nofollow.Dir) {
	file := c.Name + "-" + c.Version + ".crate"
	if c.Name == "" || c.Checksum == "" || strings.Contains(c.Name, ".") || filepath.Base(file) != file {
		return
	}
	for i, name := range [...]string{"cache/" + source + "/" + file, "index/" + source + "/.cache/" + indexPath(c.Name), "index/" + source + "/config.json"} {
		copied := "cargo/registry/" + name
		if within(cache, copied, func(d nofollow.Dir, last string) error { return d.Lstat(last, new(nofollow.Stat)) }) == nil {
			if i == 0 {
				return
			}
			continue
		}
		data, err := os.ReadFile(registry + "/" + name)
		// A private crate is another project. Only one that has its checksum already may have it.
		if sum := sha256.Sum256(data); err != nil || i == 0 && hex.EncodeToString(sum[:]) != c.Checksum {
			return
		} else if within(cache, copied, content{text: string(data)}.put) != nil {
			return
		}
	}
}

// indexPath is where a registry's index lists a crate.
func indexPath(name string) string {
	switch name = strings.ToLower(name); len(name) {
	case 1, 2:
		return fmt.Sprint(len(name), "/", name)
	case 3:
		return "3/" + name[:1] + "/" + name
	}
	return name[:2] + "/" + name[2:4] + "/" + name
}
