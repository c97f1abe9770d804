presets:
  docker:
    description: Lets programs use Docker or Podman. That gives every promise away, since a container can mount your disk and reach any network.
    sockets: [/var/run/docker.sock, $XDG_RUNTIME_DIR/docker.sock, $XDG_RUNTIME_DIR/podman/podman.sock, ~/.docker/run/docker.sock,
      ~/.docker/desktop/docker.sock, ~/.orbstack/run/docker.sock, ~/.colima/default/docker.sock, ~/.rd/docker.sock]
    read: [~/.docker/cli-plugins, ~/.docker/bin]
    env: [DOCKER_HOST, DOCKER_BUILDKIT, DOCKER_DEFAULT_PLATFORM, CONTAINER_HOST, "COMPOSE_*", "TESTCONTAINERS_*"]
    # Without the user's logins to registries.
    set-env:
      DOCKER_CONFIG: $GUARD_CACHE/docker
