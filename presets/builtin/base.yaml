presets:
  base:
    description: Always on. Harmless variables, and the secrets that a grant of a parent folder leaves hidden.
    env: [HOME, USER, LOGNAME, SHELL, PATH, PWD, LANG, LANGUAGE, "LC_*", TZ, TERM, TERMINFO, TERMINFO_DIRS, COLORTERM,
      COLORFGBG, TERM_PROGRAM, TERM_PROGRAM_VERSION, VTE_VERSION, COLUMNS, LINES, NO_COLOR, FORCE_COLOR, CLICOLOR,
      LS_COLORS, EDITOR, VISUAL, PAGER, LESS, MANPATH, CI, IS_SANDBOX, SOURCE_DATE_EPOCH, XDG_CONFIG_HOME,
      XDG_DATA_HOME, XDG_STATE_HOME, XDG_DATA_DIRS, "GIT_AUTHOR_*", "GIT_COMMITTER_*", GIT_EDITOR, GIT_PAGER, EMAIL]
    set-env:
      XDG_CACHE_HOME: $GUARD_CACHE
      IN_GUARD: "1"
      IN_CAGE: "1"
    hide: [~/.ssh, ~/.gnupg, ~/.aws, ~/.azure, ~/.kube, ~/.docker, ~/.netrc, ~/.git-credentials, ~/.npmrc, ~/.pypirc,
      ~/.pgpass, ~/.password-store, ~/.vault-token, ~/.terraform.d, ~/.cargo/credentials.toml, ~/.config/gh,
      ~/.config/gcloud, ~/.config/git/credentials, ~/.local/share/keyrings, ~/.claude, ~/.claude.json, ~/.codex, ~/.gemini,
      ~/.bashrc, ~/.bash_profile, ~/.profile, ~/.zshrc, ~/.zshenv, ~/.zprofile, ~/.bash_history, ~/.zsh_history]
    read: [~/.inputrc, ~/.terminfo]
