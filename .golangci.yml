version: "2"

linters:
  default: standard
  enable: [bodyclose, copyloopvar, depguard, errorlint, gocritic, misspell, nolintlint, revive, unconvert, unparam, usetesting]
  settings:
    errcheck:
      exclude-functions: [fmt.Fprint, fmt.Fprintf, fmt.Fprintln]
    misspell:
      mode: restricted
    # The import rules of docs/design.md.
    depguard:
      rules:
        contracts:
          files: ["**/contracts/**"]
          list-mode: lax
          allow: [github.com/ebo/ebo/contracts]
          deny: &ours
            - pkg: github.com/ebo/ebo
              desc: see "Folders" in docs/design.md
        contracts-read-no-files:
          files: ["**/contracts/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: os
              desc: contracts reads no files and no environment; take bytes or a reader
        streams:
          files: ["**/streams/**"]
          list-mode: lax
          allow: [github.com/ebo/ebo/contracts, github.com/ebo/ebo/streams]
          deny: *ours
        server:
          files: ["**/streams/*.go", "**/contracts/**", "**/producers/**", "**/projectors/**", "**/store/**", "!**/logtest/**", "!**/viewtest/**", "!$test"]
          list-mode: lax
          deny:
            - pkg: github.com/nats-io/nats-server
              desc: &linked programs that use producers/client or producers/guard must not link the NATS server
            - pkg: github.com/ebo/ebo/streams/server
              desc: *linked
        store:
          files: ["**/store/**"]
          list-mode: lax
          allow: [github.com/ebo/ebo/contracts, github.com/ebo/ebo/store]
          deny: *ours
        producers:
          files: ["**/producers/**"]
          list-mode: lax
          allow:
            - github.com/ebo/ebo/contracts
            - github.com/ebo/ebo/streams
            - github.com/ebo/ebo/producers
          deny: *ours
        projectors:
          files: ["**/projectors/**"]
          list-mode: lax
          allow:
            - github.com/ebo/ebo/contracts
            - github.com/ebo/ebo/streams
            - github.com/ebo/ebo/store
            - github.com/ebo/ebo/projectors
          deny: *ours
        cmd:
          files: ["**/cmd/**"]
          list-mode: lax
          deny:
            - pkg: github.com/ebo/ebo/projectors/
              desc: commands import only the root of projectors, and ask the queries of contracts/query
        render:
          files: ["**/cmd/internal/render/**"]
          list-mode: lax
          deny:
            - pkg: github.com/ebo/ebo/streams
              desc: &formats render only formats; gather what it shows in a package of cmd/internal/app
            - pkg: github.com/nats-io
              desc: *formats
        app:
          files: ["**/cmd/internal/**"]
          list-mode: lax
          deny:
            - pkg: github.com/spf13/cobra
              desc: only cmd/ebo knows of the command line

formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/ebo/ebo]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
