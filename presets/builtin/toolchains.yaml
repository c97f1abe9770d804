presets:
  toolchains:
    description: Always on. Installed tools, with their caches in a folder of the project's own.
    read: [~/.gitconfig, ~/.config/git]
    env: [GOROOT, GOFLAGS, GOTOOLCHAIN]
    set-env:
      GOPATH: $GUARD_CACHE/go
      npm_config_cache: $GUARD_CACHE/npm
