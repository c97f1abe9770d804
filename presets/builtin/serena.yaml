presets:
  serena:
    description: The Serena MCP server, with settings and language servers for each project.
    env: ["SERENA_*"]
    # Not ~/.serena: it lists your other projects, and a Serena outside runs the programs and pickles in it.
    set-env:
      SERENA_HOME: $GUARD_CACHE/serena
