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

// Failure says whether a call runs when the hook fails.
type Failure struct{ pass bool }

func (f *Failure) parse(text string) error {
	i, err := choose("value", text, "block", "pass")
	f.pass = i == 1
	return err
}

func (k *AgentKeys) widens() string {
	return firstSet(keyUse{"on-failure", k.OnFailure != nil && k.OnFailure.pass},
		keyUse{"bypass-permissions", k.BypassPermissions != nil && *k.BypassPermissions},
		keyUse{"ide", k.IDE != nil && *k.IDE}, keyUse{"paste-images", k.PasteImages != nil && *k.PasteImages},
		keyUse{"connectors", k.Connectors != nil && *k.Connectors})
}

func (k *AgentKeys) apply(r *resolver, _ string) error {
	if k.OnFailure != nil {
		r.PassOnFailure = k.OnFailure.pass
	}
	if k.BypassPermissions != nil {
		r.BypassPermissions = *k.BypassPermissions
	}
	if k.IDE != nil {
		r.IDE = *k.IDE
	}
	if k.PasteImages != nil {
		r.PasteImages = *k.PasteImages
	}
	if k.Connectors != nil {
		r.Connectors = *k.Connectors
	}
	return nil
}
