version: "2"
linters:
  enable: [copyloopvar, errorlint, gocritic, misspell, nilerr, nolintlint, revive, unparam, usestdlibvars]
  settings:
    errcheck:
      exclude-functions:
        - (*text/tabwriter.Writer).Flush
    misspell:
      ignore-rules: [mosquitto]
  exclusions:
    presets: [std-error-handling]
formatters:
  enable: [gofmt]
