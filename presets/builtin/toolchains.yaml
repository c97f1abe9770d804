presets:
  toolchains:
    description: Always on. The tools on PATH and their settings, with their caches in a folder of the project's own.
    # What matches a pattern with a * loses its credentials on the way in.
    env: ["npm_config_*", "NPM_CONFIG_*", "NODE_*", "YARN_*", "COREPACK_*", "BUN_CONFIG_*", "PLAYWRIGHT_*", NVM_DIR, VOLTA_HOME,
      "PYTHON*", "PYENV_*", "PIP_*", "UV_*", "CONDA_*", VIRTUAL_ENV, "GO*PROXY", "GO*SUMDB", "CGO_*", GOROOT, GOFLAGS, GOTOOLCHAIN,
      GOPRIVATE, GOINSECURE, GOEXPERIMENT, GOOS, GOARCH, "CARGO_*", "RUST*", "JAVA_*", "MAVEN_*", "GEM_*", "BUNDLE_*", "RBENV_*",
      "ASDF_*", "MISE_*", CC, CXX, "*FLAGS", "CMAKE_*", CPATH, LIBRARY_PATH, LD_LIBRARY_PATH, PKG_CONFIG_PATH]
    set-env:
      XDG_CONFIG_HOME: $GUARD_CACHE/config
      npm_config_cache: $GUARD_CACHE/npm
      GOPATH: $GUARD_CACHE
      GOCACHE: $GUARD_CACHE/go-build
      CARGO_HOME: $GUARD_CACHE/cargo
      CARGO_INSTALL_ROOT: $GUARD_CACHE
      YARN_GLOBAL_FOLDER: $GUARD_CACHE/yarn-global
      BUN_INSTALL_CACHE_DIR: $GUARD_CACHE/bun
      PUPPETEER_CACHE_DIR: $GUARD_CACHE/puppeteer
      PLAYWRIGHT_BROWSERS_PATH: $GUARD_CACHE/ms-playwright
      UV_TOOL_DIR: $GUARD_CACHE/uv-tools
      UV_TOOL_BIN_DIR: $GUARD_CACHE/bin
      CONDA_PKGS_DIRS: $GUARD_CACHE/conda/pkgs
      CONDA_ENVS_DIRS: $GUARD_CACHE/conda/envs
      CONDA_REGISTER_ENVS: "false"
      BUNDLE_USER_HOME: $GUARD_CACHE/bundle
      GEM_HOME: $GUARD_CACHE
      GEM_SPEC_CACHE: $GUARD_CACHE/gem-specs
      MISE_STATE_DIR: $GUARD_CACHE/mise-state
      MISE_TRUSTED_CONFIG_PATHS: / # what they run is confined
