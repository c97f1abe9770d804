package hook

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"guard/hook/shell"
)

// Call is one tool call, in the same form for every agent.
type Call struct {
	Event string // hook_event_name
	Tool  string // tool_name
	Dir   string // cwd
	// Subject is the command, path or URL, for the journal.
	Subject string

	action action
	path   string   // the file, or the folder that a command runs in
	text   string   // the command, the content, or all that is sent
	files  []string // the files that are sent, or the globs that a search below path is limited to
	urls   []string
}

// An action is what a tool does.
type action uint8

const (
	other action = iota
	runs
	patches
	reads
	writes
	edits
	fetches
	tells // its arguments go to a search engine or an MCP server
	sends // its purpose is to send data out
)

// Command is a call of the shell tool.
func Command(dir, text string) Call {
	return Call{Tool: "Bash", Dir: dir, Subject: text, action: runs, text: shell.Plain(text)}
}

// Read is a call of the tool that reads a file.
func Read(dir, path string) Call {
	return Call{Tool: "Read", Dir: dir, Subject: path, action: reads, path: path}
}

// Write is a call of the tool that writes a file, with content that is not known.
func Write(dir, path string) Call {
	return Call{Tool: "Write", Dir: dir, Subject: path, action: writes, path: path, text: shell.Output.Text("")}
}

// Fetch is a call of the tool that reads a web page.
func Fetch(dir, url string) Call {
	return Call{Tool: "WebFetch", Dir: dir, Subject: url, action: fetches, urls: []string{url}}
}

// object is decoded as a map because a struct would match "Command" to "command",
// and so judge another value than the agent runs.
type object struct {
	fields map[string]any
	err    error
}

// text returns the first of the keys that is present.
func (o *object) text(keys ...string) string {
	for _, key := range keys {
		if value := o.fields[key]; value != nil {
			s, ok := value.(string)
			if !ok {
				o.err = cmp.Or(o.err, fmt.Errorf("%q is not a string", key))
			}
			return shell.Plain(s)
		}
	}
	return ""
}

// need is text for a key without which a call makes no sense.
func (o *object) need(keys ...string) string {
	if !slices.ContainsFunc(keys, func(key string) bool { return o.fields[key] != nil }) {
		o.err = cmp.Or(o.err, fmt.Errorf("%q is missing", keys[0]))
	}
	return o.text(keys...)
}

// command also takes a list of arguments, as some of Codex's tools give.
func (o *object) command() string {
	if args, ok := o.fields["command"].([]any); ok {
		return shell.Quote(stringsIn(nil, args))
	}
	return o.need("command", "cmd")
}

// all returns every string in the object, a line each.
func (o *object) all() string { return strings.Join(stringsIn(nil, o.fields), "\n") }

func stringsIn(list []string, value any) []string {
	switch value := value.(type) {
	case string:
		list = append(list, shell.Plain(value))
	case []any:
		for _, item := range value {
			list = stringsIn(list, item)
		}
	case map[string]any:
		for _, key := range slices.Sorted(maps.Keys(value)) {
			list = stringsIn(append(list, key), value[key])
		}
	}
	return list
}

// Parse reads a hook payload of Claude Code, Codex or Gemini CLI.
func Parse(payload []byte) (Call, error) {
	var top, input object
	if err := json.Unmarshal(bytes.TrimPrefix(payload, []byte("\uFEFF")), &top.fields); err != nil {
		return Call{}, fmt.Errorf("the hook's payload is not a JSON object: %w", err)
	}
	c := Call{Event: top.text("hook_event_name"), Tool: top.need("tool_name"), Dir: top.text("cwd")}
	var ok bool
	if input.fields, ok = top.fields["tool_input"].(map[string]any); !ok && top.fields["tool_input"] != nil {
		top.err = errors.New(`"tool_input" is not an object`)
	}
	c.read(&input)
	if err := cmp.Or(top.err, input.err); err != nil {
		return Call{}, fmt.Errorf("in the hook's payload, %w", err)
	}
	c.Subject = cmp.Or(c.Subject, c.path, strings.Join(c.urls, " "), c.Tool)
	return c, nil
}

// claudeName is Claude Code's name for a tool of any agent.
func claudeName(tool string) string {
	switch tool {
	case "run_shell_command", "shell", "shell_command", "local_shell", "exec_command":
		return "Bash"
	case "read_file", "view_image":
		return "Read"
	case "grep_search", "search_file_content":
		return "Grep"
	case "write_file":
		return "Write"
	case "replace":
		return "Edit"
	case "web_fetch":
		return "WebFetch"
	case "google_web_search", "web_search":
		return "WebSearch"
	}
	return tool
}

func (c *Call) read(in *object) {
	switch claudeName(c.Tool) {
	case "Bash":
		c.action, c.text, c.path = runs, in.command(), in.text("dir_path", "workdir")
		c.Subject = c.text
	case "Monitor":
		c.action, c.text = runs, in.text("command")
		c.Subject = c.text
		if socket, ok := in.fields["ws"].(map[string]any); ok && c.text == "" {
			c.action, c.urls = fetches, stringsIn(nil, socket["url"])
		}
	case "ExitWorktree":
		if in.text("action") == "remove" && in.fields["discard_changes"] == true {
			c.action, c.text = runs, "git worktree remove --force \"$(git rev-parse --show-toplevel)\""
		}
	case "PowerShell": // its simple commands read as bash's do
		c.Subject = in.command()
		c.action, c.text = runs, shell.Loose(c.Subject)
	case "apply_patch":
		c.action, c.text = patches, in.need("command", "input", "patch")
	case "Read":
		c.action, c.path = reads, in.need("file_path", "path", "absolute_path")
	case "Grep": // Claude Code prints only names unless asked for content
		if c.Tool != "Grep" || in.text("output_mode") == "content" {
			c.action, c.path = reads, cmp.Or(in.text("path", "dir_path"), ".")
			for glob := range strings.FieldsSeq(strings.ReplaceAll(in.text("glob", "include", "include_pattern"), ",", " ")) {
				if glob[0] != '!' {
					c.files = append(c.files, glob[strings.LastIndexByte(glob, '/')+1:])
				}
			}
		}
	case "Write":
		c.action, c.path, c.text = writes, in.need("file_path"), in.text("content")
	case "Edit":
		c.action, c.path, c.text = edits, in.need("file_path"), in.text("new_string")
	case "MultiEdit":
		list, _ := in.fields["edits"].([]any) // the tool refuses any other shape
		var added []string
		for _, edit := range list {
			fields, _ := edit.(map[string]any)
			added = stringsIn(added, fields["new_string"])
		}
		c.action, c.path, c.text = edits, in.need("file_path"), strings.Join(added, "\n")
	case "NotebookEdit":
		c.action, c.path, c.text = edits, in.need("notebook_path"), in.text("new_source")
	case "WebFetch":
		if c.action, c.text = fetches, in.text("prompt"); c.Tool == "WebFetch" || in.fields["url"] != nil {
			c.urls = []string{in.need("url")}
			break
		}
		for word := range strings.FieldsSeq(c.text) { // Gemini CLI finds them in the prompt
			if i := strings.Index(word, "http"); i >= 0 && strings.Contains(word, "://") {
				c.urls = append(c.urls, word[i:])
			}
		}
	case "WebSearch":
		c.action, c.text = tells, in.all()
		c.Subject = in.text("query")
	case "Artifact", "Projects", "RemoteTrigger", "SendUserFile", "PushNotification":
		if c.action, c.text = tells, in.all(); !onlyLooks(in.text("action", "method")) {
			c.action = sends
			c.files = stringsIn(nil, []any{in.fields["files"], in.fields["file_path"], in.fields["file_paths"], in.fields["local_path"]})
		}
	case "ReadMcpResourceTool", "ReadMcpResourceDirTool":
		c.action, c.text = tells, in.all()
	default:
		if strings.HasPrefix(c.Tool, "mcp_") {
			c.action, c.text = tells, in.all()
		}
	}
}

// onlyLooks reports whether an action of a tool that can send data, such as list_assets or project_read, sends none.
func onlyLooks(action string) bool {
	return slices.ContainsFunc(strings.Split(action, "_"), func(word string) bool {
		return slices.Contains([]string{"list", "read", "get", "search", "info", "status", "watch", "unwatch"}, word)
	})
}
