presets:
  real-login:
    description: Gives Claude Code its real key or tokens in place of placeholders. Its commands can then read them too.
    swap-login: false
