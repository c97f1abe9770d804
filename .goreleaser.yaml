version: 2
project_name: guard

builds:
  - main: ./cmd/guard
    env: [CGO_ENABLED=0]
    goos: [linux, darwin]
    goarch: [amd64, arm64]
    flags: [-trimpath]
    ldflags: ["-s -w -X main.version={{ .Version }}"]

archives:
  - files: [LICENSE, README.md, docs/*]

nfpms:
  - formats: [deb]
    description: Run a coding agent unattended, confined to its project
    maintainer: The guard authors
    license: MIT
    section: devel
    recommends: [git]
    contents:
      - {src: LICENSE, dst: /usr/share/doc/guard/copyright}
      - {src: docs, dst: /usr/share/doc/guard}

# GITHUB_REPOSITORY, which GitHub Actions sets, says where the release goes.
release:
  disable: '{{ not (isEnvSet "GITHUB_REPOSITORY") }}'

brews:
  - description: Run a coding agent unattended, confined to its project
    license: MIT
    url_template: 'https://github.com/{{ envOrDefault "GITHUB_REPOSITORY" "OWNER/guard" }}/releases/download/{{ .Tag }}/{{ .ArtifactName }}'
    skip_upload: true
    repository: {owner: OWNER, name: homebrew-tap}
    test: system "#{bin}/guard", "--version"
