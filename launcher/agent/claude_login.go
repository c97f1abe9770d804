package agent

import (
	"errors"
	"fmt"
	"os"

	"guard/launcher/run"
)

// claudeLogins are the variables that can hold Claude Code's own credential.
func claudeLogins() []string {
	return []string{"ANTHROPIC_API_KEY", "CLAUDE_CODE_OAUTH_TOKEN", "ANTHROPIC_AUTH_TOKEN", "AWS_BEARER_TOKEN_BEDROCK", "ANTHROPIC_FOUNDRY_API_KEY", "ANTHROPIC_CUSTOM_HEADERS"}
}

func (a *claude) logIn(r *run.Run, own *folder) error {
	for _, name := range claudeLogins() {
		value := a.setEnv[name]
		delete(r.Env, name)
		var err error
		switch {
		case value == "":
		case name == "ANTHROPIC_API_KEY":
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
	return nil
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
