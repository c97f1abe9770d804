presets:
  playwright:
    description: The Playwright MCP server, with a headless browser in the sandbox and a profile for each project.
    set-env:
      PLAYWRIGHT_MCP_HEADLESS: "true"
      # Sandboxes do not nest.
      PLAYWRIGHT_MCP_SANDBOX: "false"
      # A browser does not know the run's certificate. The proxy checks the sites that it reads.
      PLAYWRIGHT_MCP_IGNORE_HTTPS_ERRORS: "true"
