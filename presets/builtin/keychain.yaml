presets:
  keychain:
    description: The macOS keychain. Programs inside can then read the passwords that git and gh keep there.
    allow-keychain: true
