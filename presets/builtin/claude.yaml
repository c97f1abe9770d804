presets:
  claude:
    description: On for Claude Code.
    env: ["ANTHROPIC_*", "CLAUDE_*"]
