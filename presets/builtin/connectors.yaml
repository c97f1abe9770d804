presets:
  connectors:
    description: The connectors and cloud sessions of your claude.ai or ChatGPT account. Every command can then use them, and so your mail or drive.
    connectors: true
