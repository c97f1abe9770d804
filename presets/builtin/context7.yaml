presets:
  context7:
    description: The Context7 MCP server. Your key stays outside, and questions of any length may be sent to it.
    hosts: [context7.com]
    secrets:
      CONTEXT7_API_KEY: [context7.com]
