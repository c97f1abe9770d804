presets:
  github-write:
    description: Lets gh do all that your GitHub token can, such as open pull requests and comment.
    include: [github]
    hosts: [api.github.com, uploads.github.com]
    secrets:
      GH_TOKEN: [uploads.github.com]
