presets:
  toolchains:
    description: Always on. The tools on PATH and their settings, with their caches in a folder of the project's own.
    read: [~/.gitconfig, ~/.config/git]
    env: [GOROOT, GOFLAGS, GOTOOLCHAIN, JAVA_HOME, "PYENV_*", "RBENV_*", "RUSTUP_*", "ASDF_*", VIRTUAL_ENV]
    set-env:
      GOPATH: $GUARD_CACHE/go
      npm_config_cache: $GUARD_CACHE/npm
      CARGO_HOME: $GUARD_CACHE/cargo
