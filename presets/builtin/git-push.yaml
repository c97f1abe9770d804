presets:
  git-push:
    description: "`guard push` pushes to your own remotes with your credentials. Forcing and deleting wait for `guard approve`."
    git-push: true
