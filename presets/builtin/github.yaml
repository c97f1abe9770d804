presets:
  github:
    description: Lets gh and git read GitHub as you. The token stays outside, and nothing can be changed.
    secrets:
      GH_TOKEN: [api.github.com, github.com]
    secret-commands:
      GH_TOKEN: [gh, auth, token, --hostname, github.com]
    graphql: [api.github.com/graphql]
    # Where downloads of archives, release files and raw files are sent on to.
    read-hosts: [codeload.github.com, "*.githubusercontent.com"]
    set-env:
      GH_CONFIG_DIR: $GUARD_CACHE/gh
      GH_NO_UPDATE_NOTIFIER: "1"
