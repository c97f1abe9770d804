presets:
  git-sign:
    description: Signs commits with a key in your SSH agent. Programs inside can then sign anything as you, and log in to any host that they can reach.
    sockets: [$SSH_AUTH_SOCK]
    env: [SSH_AUTH_SOCK]
