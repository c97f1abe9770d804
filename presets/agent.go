package presets

// AgentOf returns the built-in preset for a command's base name, or "" if it is no known agent.
func AgentOf(command string) string {
	switch command {
	case "claude", "codex", "gemini":
		return command
	}
	return ""
}

// AgentKeys are a preset's keys about the agent and its hook.
type AgentKeys struct {
	OnFailure         *Failure `yaml:"on-failure"`
	BypassPermissions *bool    `yaml:"bypass-permissions"`
	IDE               *bool    `yaml:"ide"`
	PasteImages       *bool    `yaml:"paste-images"`
	Connectors        *bool    `yaml:"connectors"`
}

// AgentPolicy is the part of a Policy about the agent and its hook.
type AgentPolicy struct {
	// PassOnFailure lets a call run when the hook crashes or times out.
	PassOnFailure bool
	// BypassPermissions turns the agent's own prompts off.
	BypassPermissions bool
	// IDE lets the agent reach an editor that has the project open.
	IDE bool
	// PasteImages lets the sandbox ask the supervisor for an image on the clipboard.
	PasteImages bool
	// Connectors lets the agent's login reach the services that are connected to its account.
	Connectors bool
}

// Failure is true if a call runs when the hook fails.
type Failure bool

func (f *Failure) parse(text string) error {
	i, err := choose("value", text, "block", "pass")
	*f = i == 1
	return err
}

func (k *AgentKeys) widens() string {
	return firstSet(keyUse{"on-failure", is(k.OnFailure, true)}, keyUse{"bypass-permissions", is(k.BypassPermissions, true)},
		keyUse{"ide", is(k.IDE, true)}, keyUse{"paste-images", is(k.PasteImages, true)}, keyUse{"connectors", is(k.Connectors, true)})
}

func (k *AgentKeys) apply(r *resolver, _ string) error {
	set(&r.PassOnFailure, (*bool)(k.OnFailure))
	set(&r.BypassPermissions, k.BypassPermissions)
	set(&r.IDE, k.IDE)
	set(&r.PasteImages, k.PasteImages)
	set(&r.Connectors, k.Connectors)
	return nil
}
