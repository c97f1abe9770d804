// Package reads knows the protocols that read by POST, and tells a body that only asks from one that
// uploads or changes something. Each check is an allow-list, and trusts nothing in the body.
package reads

import (
	"slices"
	"strings"
)

// Protocol is one way to read by POST.
type Protocol struct {
	Rule string
	// Name completes "it is not …".
	Name        string
	ContentType string
	MaxBody     int
	// Check returns the body to send on. Where parsers could disagree it is written afresh from what was understood.
	Check func(body []byte) ([]byte, error)
}

// The protocols.
var (
	UploadPack = Protocol{"net.git", "a git fetch", "application/x-git-upload-pack-request", 8 << 20, checkUploadPack}
	LFSBatch   = Protocol{"net.git", "an LFS download", "application/vnd.git-lfs+json", 256 << 10, checkLFSBatch}
	GraphQL    = Protocol{"net.graphql", "a GraphQL query", "application/json", 64 << 10, checkGraphQL}
)

// forges do not show a repository's owner what a fetch asked for.
var forges = [...]string{
	"github.com", "gist.github.com", "gitlab.com", "bitbucket.org", "codeberg.org", "gitea.com", "git.sr.ht", "huggingface.co",
	"dev.azure.com", "gitee.com", "git.code.sf.net", "git.launchpad.net", "git.kernel.org", "sourceware.org", "gcc.gnu.org",
	"git.savannah.gnu.org", "https.git.savannah.gnu.org", "gitlab.freedesktop.org", "gitlab.gnome.org", "invent.kde.org",
	"salsa.debian.org", "src.fedoraproject.org", "aur.archlinux.org", "gitlab.archlinux.org", "gitlab.haskell.org", "gopkg.in",
}

// IsForge reports whether a canonical host is a well-known forge.
func IsForge(host string) bool {
	return slices.Contains(forges[:], strings.TrimPrefix(host, "www.")) || strings.HasSuffix(host, ".googlesource.com")
}
