package agent

import (
	"bytes"
	"encoding/json"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"guard/launcher/agent/explain"
)

// serverFailures reads the logs in which Claude Code keeps what each MCP server printed before it
// failed, and returns the clues by server. No hook is told of such a failure. The logs are untrusted.
func (a *claude) serverFailures() map[string][]string {
	top, below := claudeLogs(a.policy)
	root, err := os.OpenRoot(top)
	if err != nil {
		return nil
	}
	defer root.Close()
	clues := map[string][]string{}
	logs, _ := fs.Glob(root.FS(), path.Join(below, "mcp-logs-*/*.jsonl")) // the pattern is well formed
	for _, log := range logs {
		info, err := root.Lstat(log)
		if err != nil || info.ModTime().Before(a.began) || info.Size() > 1<<20 {
			continue
		}
		data, _ := readFile(root.OpenFile, log) // one that cannot be read has no clues
		if !bytes.Contains(data, []byte(`"dial_failed"`)) {
			continue
		}
		name := strings.TrimPrefix(path.Base(path.Dir(log)), "mcp-logs-")
		if i := slices.IndexFunc(a.servers, func(s Server) bool { return slug(s.Name) == name }); i >= 0 {
			name = a.servers[i].Name
			if command := a.servers[i].Command; len(command) > 0 && filepath.IsAbs(command[0]) { // the log leaves its name out
				clues[name] = append(clues[name], "'"+command[0]+"': no such file")
			}
		}
		for line := range bytes.Lines(data) {
			var entry struct{ Error string }
			if json.Unmarshal(line, &entry) == nil && entry.Error != "" {
				clues[name] = append(clues[name], explain.Clues(entry.Error, true)...)
			}
		}
	}
	return clues
}
