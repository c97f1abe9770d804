# A presets file of a usual size, for the benchmark.
version: 1
presets:
  claude:
    bypass-permissions: true
  tracker:
    description: The issue tracker's tools
    allow: [~/.tracker]
    read: [~/notes]
    hosts: [api.example.com]
    ports: [5432]
    env: ["TRACKER_*"]
    secrets:
      TRACKER_TOKEN: [api.example.com]
  house-rules:
    rules:
      - command: docker
        verdict: deny
        reason: This project has no containers. Run `make dev`.
      - command: terraform apply
        verdict: deny
        reason: CI applies changes.
      - id: git.push
        verdict: ask
      - tool: mcp__tracker__*
        verdict: ask
  project-other:
    allow:
      - ~/data
    ports:
      - 6379
  wiki:
    hosts:
      - wiki.example.com
auto-presets:
  - command: claude
    presets: [tracker, house-rules, github]
  - {project: ~/code/other, presets: [project-other]}
  - {command: claude, presets: [git-push]}
