package presets

// AgentOf returns the built-in preset for a command's base name, or "" if it is no known agent.
func AgentOf(command string) string {
	if command == "claude" {
		return command
	}
	return ""
}

// AgentKeys are a preset's keys about the agent and its hook.
type AgentKeys struct {
	OnFailure         *Failure `yaml:"on-failure"`
	BypassPermissions *bool    `yaml:"bypass-permissions"`
}

// AgentPolicy is the part of a Policy about the agent and its hook.
type AgentPolicy struct {
	// PassOnFailure lets a call run when the hook crashes or times out.
	PassOnFailure bool
	// BypassPermissions turns the agent's own prompts off.
	BypassPermissions bool
}

// Failure says whether a call runs when the hook fails.
type Failure struct{ pass bool }

func (f *Failure) parse(text string) error {
	i, err := choose("value", text, "block", "pass")
	f.pass = i == 1
	return err
}

func (k *AgentKeys) widens() string {
	return firstSet(keyUse{"on-failure", k.OnFailure != nil && k.OnFailure.pass},
		keyUse{"bypass-permissions", k.BypassPermissions != nil && *k.BypassPermissions})
}

func (k *AgentKeys) apply(r *resolver, _ string) error {
	if k.OnFailure != nil {
		r.PassOnFailure = k.OnFailure.pass
	}
	if k.BypassPermissions != nil {
		r.BypassPermissions = *k.BypassPermissions
	}
	return nil
}
