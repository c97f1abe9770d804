package replay

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"

	"guard/hook"
)

const (
	batchSize = 128 << 10
	// maxLine is far above any tool call. A longer line counts as broken.
	maxLine = 32 << 20
)

// A batch is a run of lines from one transcript.
type batch struct {
	file      string
	startDir  string // the first working directory in the file, if one has been seen
	firstLine int
	lines     [][]byte
	size      int
}

// eachTranscript visits each file named, and each .jsonl file in the folders named.
// A folder below them that cannot be listed is visited with its error.
func eachTranscript(paths []string, visit func(name string, err error)) error {
	for _, root := range paths {
		if root == "-" {
			visit(root, nil)
			continue
		}
		info, err := os.Stat(root)
		if err != nil {
			return err
		}
		if !info.IsDir() {
			visit(root, nil)
			continue
		}
		// The slash makes the walk follow a root that is a link. Its errors go to visit.
		_ = filepath.WalkDir(filepath.Clean(root)+"/", func(name string, entry fs.DirEntry, err error) error {
			if err != nil || entry.Type().IsRegular() && filepath.Ext(name) == ".jsonl" {
				visit(name, err)
			}
			return nil
		})
	}
	return nil
}

func totalSize(paths []string) (total int64, err error) {
	err = eachTranscript(paths, func(name string, _ error) {
		if info, err := os.Stat(name); err == nil && info.Mode().IsRegular() {
			total += info.Size()
		}
	})
	return total, err
}

func readBatches(name string, out chan<- batch) (err error) {
	f := os.Stdin
	if name != "-" {
		if f, err = os.Open(name); err != nil {
			return err
		}
		defer f.Close()
	}
	in := bufio.NewReaderSize(f, 64<<10)
	for b := (batch{file: name, firstLine: 1}); err == nil; {
		var line []byte
		var size int
		line, size, err = readLine(in)
		line = bytes.TrimSpace(bytes.TrimPrefix(line, []byte("\ufeff")))
		if b.startDir == "" {
			b.startDir = startDirOf(line)
		}
		b.lines, b.size = append(b.lines, line), b.size+size
		if b.size >= batchSize || err != nil {
			out <- b
			b = batch{file: name, startDir: b.startDir, firstLine: b.firstLine + len(b.lines)}
		}
	}
	if errors.Is(err, io.EOF) {
		return nil
	}
	return err
}

// readLine returns a line, cut off past maxLine, and its whole size.
func readLine(in *bufio.Reader) (line []byte, size int, err error) {
	for {
		part, err := in.ReadSlice('\n')
		if size += len(part); len(line) < maxLine {
			line = append(line, part...)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return line, size, err
		}
	}
}

// startDirOf returns the working directory of a transcript's line. A hook
// payload has none that counts: each is its own project, as in `guard check --batch`.
func startDirOf(line []byte) string {
	var entry struct{ Type, Cwd string }
	if !bytes.Contains(line, []byte(`"type"`)) || json.Unmarshal(line, &entry) != nil || entry.Type == "" || !filepath.IsAbs(entry.Cwd) {
		return ""
	}
	return filepath.Clean(entry.Cwd)
}

// An entry is a line of a transcript, as far as replay needs it.
type entry struct {
	Type    string
	Cwd     json.RawMessage
	Message struct {
		Content []struct {
			Type        string
			Name, Input json.RawMessage
		}
	}
	ToolName string `json:"tool_name"` // set if the line is a hook payload instead
}

// parseLine returns the tool calls in a line, and false if any part of it is broken.
func parseLine(line []byte) (calls []hook.Call, ok bool) {
	if len(line) == 0 {
		return nil, true
	}
	if !bytes.Contains(line, []byte(`"tool_use"`)) && !bytes.Contains(line, []byte(`"tool_name"`)) {
		return nil, line[0] == '{' && json.Valid(line)
	}
	var e entry
	if err := json.Unmarshal(line, &e); err != nil {
		// Other kinds of line have other shapes, and hold no calls.
		_, otherShape := errors.AsType[*json.UnmarshalTypeError](err)
		return nil, otherShape && e.Type != "" && e.Type != "assistant"
	}
	var payloads [][]byte
	if e.Type == "" && e.ToolName != "" {
		payloads = append(payloads, line)
	}
	for _, item := range e.Message.Content {
		if e.Type == "assistant" && item.Type == "tool_use" {
			payloads = append(payloads, payload(e.Cwd, item.Name, item.Input))
		}
	}
	ok = true
	for _, p := range payloads {
		if c, err := hook.Parse(p); err == nil {
			calls = append(calls, c)
		} else {
			ok = false
		}
	}
	return calls, ok
}

// payload returns what the hook would have been given. Its parts are JSON already.
func payload(dir, tool, input json.RawMessage) []byte {
	out := append(make([]byte, 0, 64+len(dir)+len(tool)+len(input)), `{"tool_name":`...)
	out = append(append(append(out, tool...), `,"tool_input":`...), input...)
	if dir != nil {
		out = append(append(out, `,"cwd":`...), dir...)
	}
	return append(out, '}')
}
