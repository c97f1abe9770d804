package agent

import (
	"fmt"
	"os"
	"slices"
	"strings"

	"guard/internal/hint"
	"guard/internal/tree"
	"guard/presets"
)

// readArgs takes out the flags that guard sets too, since Claude Code would heed only the last of each.
func (a *claude) readArgs() error {
	a.flagged = document{}
	trusted := true
	for i := 0; i < len(a.args); i++ {
		name, value, joined := strings.Cut(a.args[i], "=")
		if a.args[i] == "--" {
			a.rest = append(a.rest, a.args[i:]...)
			break
		}
		if !slices.Contains([]string{"--settings", "--append-system-prompt", "--append-system-prompt-file"}, name) {
			a.rest = append(a.rest, a.args[i])
			continue
		}
		if !joined {
			if i++; i == len(a.args) {
				return fmt.Errorf("claude's %s needs a value", name)
			}
			value = a.args[i]
		}
		data, inline := []byte(value), name == "--append-system-prompt" || name == "--settings" && isJSON(value)
		var err error
		if !inline {
			if data, err = a.readNamed(value); err != nil {
				return fmt.Errorf("claude's %s: %w", name, err)
			}
		}
		if name != "--settings" {
			a.prompt = string(data)
		} else if a.flagged, err = decode("claude's --settings", data); err != nil {
			return err
		} else {
			trusted = inline || a.trusted(a.abs(value))
		}
	}
	if trusted {
		a.takeEnv(a.flagged)
	}
	dropOwnHooks(tree.Get[document](a.flagged, "hooks"))
	return nil
}

func isJSON(value string) bool { return strings.HasPrefix(strings.TrimSpace(value), "{") }

// readNamed reads a file that the user named, unless a sandbox may have pointed the name at a secret.
func (c *config) readNamed(name string) ([]byte, error) {
	path := c.abs(name)
	if _, err := os.Stat(path); err != nil {
		return nil, err
	} else if !c.believes(path, presets.Read) {
		return nil, hint.Errorf("Name its target instead.", "%s leads out of the sandbox through a symlink that a sandbox can change", path)
	}
	return readFile(os.OpenFile, path)
}

// checkNamedPaths speaks up about a path that the user hands to Claude Code and the sandbox lacks.
func (a *claude) checkNamedPaths() {
	grants := map[string]string{"--add-dir": "", "--mcp-config": "--read ", "--plugin-dir": "--read ", "--system-prompt-file": "--read "}
	for i, arg := range a.rest {
		name, value, joined := strings.Cut(arg, "=")
		if !joined && i+1 < len(a.rest) {
			value = a.rest[i+1]
		}
		grant, named := grants[name]
		switch {
		case !named || value == "":
		case name == "--mcp-config" && isJSON(value):
			doc, _ := decode(name, []byte(value)) // its faults are Claude Code's to report
			a.addServers(serversIn(doc), "flag", false)
		case !a.policy.Readable(presets.Real(a.abs(value))):
			a.warn("%s names %s, which is outside the sandbox. To let it in: guard allow %s%s", name, value, grant, hint.Word(a.abs(value)))
		case name == "--mcp-config":
			a.addServers(serversIn(peek(a.abs(value))), "flag", false)
		}
	}
}
