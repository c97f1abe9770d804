package agent

import (
	"errors"
	"fmt"
	"os"
	"strings"

	"guard/internal/tree"
	"guard/launcher/login"
	"guard/launcher/run"
	"guard/presets"
)

// claudeLogins are the variables that can hold Claude Code's own credential.
func claudeLogins() []string {
	return []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_CUSTOM_HEADERS",
		"AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_AWS_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_FOUNDRY_AUTH_TOKEN"}
}

// logIn gives the sandbox placeholders for the user's credentials.
func (a *claude) logIn(r *run.Run, own *folder) error {
	config := login.Config{
		Dir: a.user, API: a.hideKeys(r, a.apis[0]), Others: a.apis[1:], Keys: presets.Env{},
		Account: tree.Get[string](a.state, "oauthAccount", "accountUuid"),
		Helper:  a.settings["apiKeyHelper"] != nil || a.flagged["apiKeyHelper"] != nil,
	}
	for _, name := range claudeLogins() {
		if delete(r.Env, name); a.setEnv[name] != "" {
			config.Keys[name] = a.setEnv[name]
		}
	}
	inside, err := login.StartClaude(r, config)
	if err != nil {
		return err
	}
	for name, value := range a.setEnv {
		if inside.API != "" && value == a.apis[0] && strings.HasSuffix(name, "_BASE_URL") {
			r.Env[name] = inside.API
			tree.Merge(a.flagged, document{"env": document{name: inside.API}}) // the user's settings may have it too
		}
	}
	for name, value := range inside.Keys {
		switch {
		case name == "ANTHROPIC_API_KEY" && !hasFlag(a.rest, "--bare"): // which reads only the variable
			err = onDescriptor(r, "CLAUDE_CODE_API_KEY_FILE_DESCRIPTOR", value)
		case name == "CLAUDE_CODE_OAUTH_TOKEN":
			err = onDescriptor(r, "CLAUDE_CODE_OAUTH_TOKEN_FILE_DESCRIPTOR", value)
		default:
			r.Env[name] = value
		}
		if err != nil {
			return err
		}
	}
	return own.writeLogin(inside)
}

// onDescriptor hands a value over in a pipe, which the agent empties before it starts any command.
func onDescriptor(r *run.Run, variable, value string) error {
	const room = 4096 // in the smallest pipe
	if len(value) > room {
		return fmt.Errorf("the credential is longer than %d bytes", room)
	}
	out, in, err := os.Pipe()
	if err != nil {
		return err
	}
	r.Env[variable] = fmt.Sprint(3 + len(r.Files))
	r.Files = append(r.Files, out)
	_, err = in.WriteString(value)
	return errors.Join(err, in.Close())
}
