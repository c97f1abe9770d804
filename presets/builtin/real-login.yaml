presets:
  real-login:
    description: Gives the agent its real stored login, and Claude Code its key, in place of placeholders. Its commands can then read them too.
    swap-login: false
