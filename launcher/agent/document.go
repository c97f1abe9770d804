package agent

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"

	"github.com/pelletier/go-toml/v2"
	"github.com/tailscale/hujson"

	"guard/internal/hint"
	"guard/internal/tree"
)

// document is an agent's settings, or a table in them. Guard knows only some of the keys, and passes the others on.
type document = tree.Node

// maxDocument is the largest settings file, in bytes.
const maxDocument = 64 << 20

// opener is os.OpenFile, or that of an os.Root.
type opener func(string, int, fs.FileMode) (*os.File, error)

// readFile reads a regular file. A pipe that was planted in its place cannot stall it.
func readFile(open opener, path string) ([]byte, error) {
	f, err := open(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	if info, err := f.Stat(); err != nil {
		return nil, err
	} else if !info.Mode().IsRegular() || info.Size() > maxDocument {
		return nil, fmt.Errorf("%s is not a regular file of at most %d MB", path, maxDocument>>20)
	}
	return io.ReadAll(io.LimitReader(f, maxDocument))
}

// load reads TOML or JSON, as the name says. A missing file is an empty document.
func load(open opener, path string) (document, error) {
	data, err := readFile(open, path)
	if errors.Is(err, fs.ErrNotExist) || errors.Is(err, syscall.ENOTDIR) {
		return document{}, nil
	} else if err != nil {
		return nil, err
	}
	return decode(path, data)
}

// peek is load for a file whose faults are the agent's to report.
func peek(path string) document {
	doc, _ := load(os.OpenFile, path)
	return doc
}

func decode(name string, data []byte) (doc document, err error) {
	switch data = bytes.TrimPrefix(data, []byte("\ufeff")); {
	case len(bytes.TrimSpace(data)) == 0:
	case filepath.Ext(name) == ".toml":
		err = toml.Unmarshal(data, &doc)
	default:
		if doc, err = decodeJSON(data); err != nil {
			if data, err = hujson.Standardize(append(data, '\n')); err == nil { // comments, or a fault that it can place
				doc, err = decodeJSON(data)
			}
		}
	}
	if err != nil {
		return nil, hint.Errorf("Correct it, then start guard again.", "%s: %w", name, err)
	} else if doc == nil {
		doc = document{}
	}
	return doc, nil
}

func decodeJSON(data []byte) (doc document, err error) {
	decoder := json.NewDecoder(bytes.NewReader(data))
	decoder.UseNumber()
	if err = decoder.Decode(&doc); err == nil && len(bytes.TrimSpace(data[decoder.InputOffset():])) > 0 {
		err = errors.New("text follows the value")
	}
	return doc, err
}

func encode(name string, doc document) ([]byte, error) {
	if filepath.Ext(name) == ".toml" {
		return toml.Marshal(doc)
	}
	return json.MarshalIndent(doc, "", "  ")
}

func sortedKeys[T any](m map[string]T) []string { return slices.Sorted(maps.Keys(m)) }
