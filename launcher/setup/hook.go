package setup

import (
	"encoding/json"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/tailscale/hujson"

	"guard/launcher/agent"
)

func (p *Plan) settingsPath() string {
	return filepath.Join(p.under("CLAUDE_CONFIG_DIR", ".claude"), "settings.json")
}

// hookSettings is guard's part of Claude Code's settings.
type hookSettings struct {
	Hooks       map[string][]json.RawMessage
	Permissions struct{ Deny []string }
}

// wanted returns the hook at program, and the deny list for the presets file as it will be.
func (p *Plan) wanted(program string, presetsText []byte) (want hookSettings, err error) {
	draft, err := os.CreateTemp("", "guard-presets-")
	if err != nil {
		return want, err
	}
	defer os.Remove(draft.Name())
	_, err = draft.Write(presetsText)
	if err := errors.Join(err, draft.Close()); err != nil {
		return want, err
	}
	policy, err := p.policy(draft.Name())
	if err != nil {
		return want, err
	}
	policy.Self, policy.ConfigFile = program, noProject
	data, err := agent.HookSettings(policy)
	if err == nil {
		err = json.Unmarshal(data, &want)
	}
	// These settings hold in every project, and the hook looks after a project's own files.
	want.Permissions.Deny = slices.DeleteFunc(want.Permissions.Deny, func(entry string) bool { return strings.Contains(entry, noProject) })
	return want, err
}

func (p *Plan) addHook(program string, presetsText []byte) error {
	want, err := p.wanted(program, presetsText)
	if err != nil {
		return err
	}
	return p.change(p.settingsPath(), "add the hook and the deny list, for an editor that starts Claude Code itself", func(old []byte) ([]byte, error) {
		return p.mergeHook(old, want)
	})
}

func (p *Plan) removeHook() error {
	return p.undo(p.settingsPath(), "take out the hook and the deny list", func(old []byte) ([]byte, error) {
		if !strings.Contains(string(old), "hook") && len(p.receipt.Denied[p.settingsPath()]) == 0 {
			return old, nil // whatever its faults
		}
		return p.mergeHook(old, hookSettings{})
	})
}

// mergeHook makes guard's part of the settings just what is wanted, and leaves every other byte alone.
func (p *Plan) mergeHook(old []byte, want hookSettings) ([]byte, error) {
	s, err := parseSettings(old)
	if err != nil {
		return nil, err
	}
	for event := range s.keys("hooks") {
		s.drop([]string{"hooks", event}, func(group *hujson.Value) bool {
			if i := slices.IndexFunc(want.Hooks[event], func(wanted json.RawMessage) bool { return sameJSON(group, wanted) }); i >= 0 {
				want.Hooks[event] = slices.Delete(want.Hooks[event], i, i+1)
				return false
			}
			return dropItems(member(group, "hooks"), isOwnHandler)
		})
	}
	for _, event := range slices.Sorted(maps.Keys(want.Hooks)) {
		for _, group := range want.Hooks[event] {
			err = errors.Join(err, s.add([]string{"hooks", event}, group))
		}
	}

	deny, added := []string{"permissions", "deny"}, p.receipt.Denied[p.settingsPath()]
	var present []string
	s.drop(deny, func(item *hujson.Value) bool {
		entry := as[string](item)
		present = append(present, entry)
		return slices.Contains(added, entry) && !slices.Contains(want.Permissions.Deny, entry)
	})
	added = slices.DeleteFunc(added, func(entry string) bool { return !slices.Contains(want.Permissions.Deny, entry) })
	for _, entry := range want.Permissions.Deny {
		if err == nil && !slices.Contains(present, entry) {
			quoted, _ := json.Marshal(entry) // a string
			added, err = append(added, entry), s.add(deny, quoted)
		}
	}
	if !p.removing { // Apply forgets them, once they are out
		p.receipt.Denied[p.settingsPath()] = added
	}
	if !s.changed && err == nil {
		return old, nil
	}
	return s.pack(), err
}

func isOwnHandler(handler *hujson.Value) bool {
	return agent.IsHook(as[string](member(handler, "command")), as[[]string](member(handler, "args")))
}

func sameJSON(value *hujson.Value, text json.RawMessage) bool {
	var other any
	return json.Unmarshal(text, &other) == nil && reflect.DeepEqual(as[any](value), other)
}
