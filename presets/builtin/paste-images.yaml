presets:
  paste-images:
    description: Pasting an image into Claude Code on Linux. The sandbox can read an image on your clipboard at any time, but no text.
    paste-images: true
