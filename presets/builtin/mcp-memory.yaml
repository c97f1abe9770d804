presets:
  mcp-memory:
    description: The reference memory MCP server, with one graph that all projects share.
    allow: [~/.local/share/mcp-memory]
    set-env:
      MEMORY_FILE_PATH: ~/.local/share/mcp-memory/memory.jsonl
