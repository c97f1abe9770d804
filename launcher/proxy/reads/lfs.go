package reads

import (
	"encoding/json"
	"errors"
	"slices"
	"strings"

	"guard/internal/gitfile"
)

const maxRefName = 255

// IsLFSBatch reports whether an escaped path is a repository's LFS batch endpoint, with nothing that a server could route elsewhere.
func IsLFSBatch(path string) bool {
	repo, ok := strings.CutSuffix(path, ".git/info/lfs/objects/batch")
	return ok && !strings.ContainsAny(strings.ReplaceAll(repo, "%20", " "), `%;\`) &&
		!slices.ContainsFunc([]string{"/../", "//", "/-/"}, func(part string) bool { return strings.Contains(repo, part) }) &&
		!strings.HasPrefix(repo, "/api/")
}

func checkLFSBatch(body []byte) ([]byte, error) {
	var batch struct {
		Operation string `json:"operation"`
		Objects   []struct {
			ID   string `json:"oid"`
			Size int64  `json:"size"`
		} `json:"objects"`
		Ref *struct {
			Name string `json:"name"`
		} `json:"ref,omitempty"`
	}
	if err := json.Unmarshal(body, &batch); err != nil {
		return nil, errors.New("its body is not a batch in JSON")
	} else if batch.Operation != "download" {
		return nil, errors.New("its operation is not download")
	} else if batch.Ref != nil && len(batch.Ref.Name) > maxRefName {
		return nil, errors.New("its ref's name is too long")
	}
	for _, object := range batch.Objects {
		if !gitfile.IsID(object.ID) {
			return nil, errors.New("an object's name is not a hash")
		}
	}
	return json.Marshal(batch)
}

// Download is how a server says to fetch one LFS object.
type Download struct {
	Href   string
	Header map[string]string
}

// Downloads returns those in the answer to a batch.
func Downloads(answer []byte) (downloads []Download) {
	var batch struct {
		Objects []struct{ Actions struct{ Download Download } }
	}
	_ = json.Unmarshal(answer, &batch) // an error page offers none
	for _, object := range batch.Objects {
		downloads = append(downloads, object.Actions.Download)
	}
	return downloads
}
