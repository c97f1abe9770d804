presets:
  codex:
    description: On for Codex. Its own variables, but for the secret ones.
    env: ["CODEX_*", "OPENAI_*", RUST_LOG]
    hide: [$CODEX_HOME]
