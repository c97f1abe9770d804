package reads

import (
	"errors"
	"net/http"
	"strconv"
	"strings"

	"guard/internal/gitfile"
)

// What git adds to a repository's URL, first to list its refs and then to fetch.
const (
	RefsPath       = "/info/refs?service=git-upload-pack"
	UploadPackPath = "/git-upload-pack"
)

// AdvertisesRefs reports whether the answer to RefsPath came from git, and not from some other page with such a URL.
func AdvertisesRefs(resp *http.Response) bool {
	return resp.StatusCode == http.StatusOK && strings.HasPrefix(resp.Header.Get("Content-Type"), "application/x-git-upload-pack-advertisement")
}

const (
	// maxFetchText bounds all in a fetch but its object names: capabilities, ref names, filters.
	maxFetchText = 64 << 10
	maxFetchLine = 1024
)

// checkUploadPack accepts the lines of gitprotocol-v2(5), and of the older gitprotocol-pack(5).
func checkUploadPack(body []byte) ([]byte, error) {
	text := 0
	for rest := string(body); rest != ""; {
		size, err := strconv.ParseUint(rest[:min(4, len(rest))], 16, 16)
		if err != nil || len(rest) < max(4, int(size)) || size == 3 || size > maxFetchLine {
			return nil, errors.New("its body is not in git's packet format")
		} else if size < 3 { // the end of a section
			rest = rest[4:]
			continue
		}
		free, ok := fetchLine(strings.TrimSuffix(rest[4:size], "\n"))
		if text += len(free); !ok || strings.ContainsFunc(free, func(r rune) bool { return r < ' ' }) {
			return nil, errors.New("its body has a line that no fetch has")
		} else if text > maxFetchText {
			return nil, errors.New("its body has more text than a fetch needs")
		}
		rest = rest[size:]
	}
	return body, nil
}

// fetchLine reports whether a fetch may have this line, and returns the part of it that the client chose freely.
func fetchLine(line string) (free string, ok bool) {
	word, rest := line, ""
	if i := strings.IndexAny(line, " ="); i >= 0 {
		word, rest = line[:i], line[i+1:]
	}
	switch word {
	case "want", "have", "shallow":
		id, capabilities, _ := strings.Cut(rest, " ")
		return capabilities, gitfile.IsID(id) && (capabilities == "" || word == "want")
	case "command":
		return "", rest == "ls-refs" || rest == "fetch" || rest == "bundle-uri"
	case "done", "thin-pack", "no-progress", "include-tag", "ofs-delta", "deepen-relative", "sideband-all", "wait-for-done",
		"peel", "symrefs", "unborn":
		return "", rest == ""
	case "agent", "object-format", "session-id", "promisor-remote", "ref-prefix", "want-ref", "filter", "packfile-uris",
		"deepen", "deepen-since", "deepen-not":
		return rest, true
	}
	return "", false
}
