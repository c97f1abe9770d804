presets:
  ide:
    description: Claude Code's connection to the editor that has this project open. The editor's tools run outside the sandbox.
    ide: true
    env: [ENABLE_IDE_INTEGRATION]
