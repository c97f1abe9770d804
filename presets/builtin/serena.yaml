presets:
  serena:
    description: The Serena MCP server. Its folder holds language servers, so do not start Serena without guard afterwards.
    allow: [~/.serena]
    env: ["SERENA_*"]
