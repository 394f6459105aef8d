version: "2"

run:
  build-tags: [cuda]
  timeout: 10m

linters:
  default: standard
  enable:
    - copyloopvar
    - depguard
    - errorlint
    - forbidigo
    - gochecknoinits
    - misspell
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
    - wastedassign
  settings:
    forbidigo:
      forbid:
        - pattern: ^(fmt\.Print.*|print|println|os\.Exit|log\.(Print|Fatal|Panic).*)$
          msg: the library neither prints nor exits
    revive:
      rules:
        - name: context-as-argument
          arguments: [{ allowTypesBefore: "*testing.T,testing.TB" }]
        - name: error-return
        - name: error-strings
        - name: package-comments
        - name: receiver-naming
        - name: unreachable-code
        - name: var-naming
    # Imports run one way: docs/architecture.md has the picture.
    depguard:
      rules:
        accel:
          list-mode: lax
          files: ["**/accel/**", "!$test"]
          allow: [github.com/pipewhy/pwhist/accel]
          deny: &ours
            - pkg: github.com/pipewhy/pwhist
              desc: it is not beneath this package
        record:
          list-mode: lax
          files: ["**/fingerprint/record/**", "!$test"]
          deny: *ours
        fingerprint:
          list-mode: lax
          files: ["**/fingerprint/*.go", "!$test"]
          allow: [github.com/pipewhy/pwhist/accel, github.com/pipewhy/pwhist/fingerprint/record]
          deny: *ours
        compare:
          list-mode: lax
          files: ["**/compare/*.go", "!$test"]
          allow: [github.com/pipewhy/pwhist/fingerprint]
          deny:
            - pkg: github.com/pipewhy/pwhist
              desc: it is not beneath this package
            - pkg: os
              desc: comparing does no I/O
        migrations:
          list-mode: lax
          files: ["**/migrations/*.go", "!$test"]
          deny: *ours
        run:
          list-mode: lax
          files: ["**/store/run/*.go", "!$test"]
          allow: [github.com/pipewhy/pwhist/fingerprint]
          deny: *ours
        store:
          list-mode: lax
          files: ["**/store/*.go", "**/store/internal/**", "!$test"]
          allow:
            - github.com/pipewhy/pwhist/compare
            - github.com/pipewhy/pwhist/fingerprint
            - github.com/pipewhy/pwhist/migrations
            - github.com/pipewhy/pwhist/store/internal/pages
            - github.com/pipewhy/pwhist/store/run
          deny: *ours
        sources:
          list-mode: lax
          files: ["**/history/source/**", "!$test", "!**/databasetest/**"]
          allow:
            - github.com/pipewhy/pwhist/fingerprint/record
            - github.com/pipewhy/pwhist/history/internal/direct
            - github.com/pipewhy/pwhist/history/internal/byterange
            - github.com/pipewhy/pwhist/history/internal/byteindex
            - github.com/pipewhy/pwhist/history/internal/builtin
            - github.com/pipewhy/pwhist/history/internal/inflight
            - github.com/pipewhy/pwhist/history/source
          deny: *ours
        history:
          list-mode: lax
          files: ["**/history/*.go", "**/history/internal/**", "!$test"]
          deny:
            - pkg: github.com/pipewhy/pwhist/history/source/
              desc: a program links only the kinds of source that it names
            - pkg: github.com/pipewhy/pwhist/history/job
              desc: it is built on this package
        history-names-and-ingest:
          list-mode: lax
          files: ["**/history/internal/errkind/**", "**/history/internal/words/**", "**/history/internal/bridge/**", "**/history/internal/resolve/**", "**/history/internal/schema/**", "**/history/internal/pairing/**", "**/history/internal/ingest/**", "**/history/internal/inflight/**", "**/history/internal/builtin/**", "**/history/internal/byterange/**", "**/history/internal/byteindex/**", "**/history/internal/direct/**", "!$test"]
          allow:
            - github.com/pipewhy/pwhist/history/internal/errkind
            - github.com/pipewhy/pwhist/history/internal/resolve
            - github.com/pipewhy/pwhist/history/internal/words
            - github.com/pipewhy/pwhist/history/internal/direct
            - github.com/pipewhy/pwhist/history/internal/inflight
            - github.com/pipewhy/pwhist/history/source$
          deny: &within-history
            - pkg: github.com/pipewhy/pwhist/history
              desc: it is not beneath this package
        history-statistics:
          list-mode: lax
          files: ["**/history/internal/usual/**", "**/history/internal/explain/**", "!$test"]
          allow:
            - github.com/pipewhy/pwhist/history/internal/words
          deny:
            - pkg: github.com/pipewhy/pwhist/history
              desc: it is not beneath this package
            - pkg: github.com/pipewhy/pwhist/store
              desc: these packages do no I/O
            - pkg: os
              desc: these packages do no I/O
        history-capture:
          list-mode: lax
          files: ["**/history/internal/capture/**", "**/history/internal/partfile/**", "!$test"]
          allow:
            - github.com/pipewhy/pwhist/history/internal/errkind
            - github.com/pipewhy/pwhist/history/internal/words
            - github.com/pipewhy/pwhist/history/internal/resolve
            - github.com/pipewhy/pwhist/history/internal/schema
            - github.com/pipewhy/pwhist/history/internal/ingest
            - github.com/pipewhy/pwhist/history/internal/bridge
            - github.com/pipewhy/pwhist/history/internal/builtin
            - github.com/pipewhy/pwhist/history/internal/byterange
            - github.com/pipewhy/pwhist/history/internal/inflight
            - github.com/pipewhy/pwhist/history/internal/direct
            - github.com/pipewhy/pwhist/history/internal/pairing
            - github.com/pipewhy/pwhist/history/internal/capture
            - github.com/pipewhy/pwhist/history/lineage
            - github.com/pipewhy/pwhist/history/source$
          deny: *within-history
        history-diff:
          list-mode: lax
          files: ["**/history/internal/diff/**", "!$test"]
          allow:
            - github.com/pipewhy/pwhist/history/internal/errkind
            - github.com/pipewhy/pwhist/history/internal/words
            - github.com/pipewhy/pwhist/history/internal/resolve
            - github.com/pipewhy/pwhist/history/internal/schema
            - github.com/pipewhy/pwhist/history/internal/ingest
          deny: *within-history
        # The clients of a diff cannot reach a source.
        history-clients:
          list-mode: lax
          files: ["**/history/internal/listing/**", "**/history/internal/gate/**", "**/history/internal/baseline/**", "**/history/internal/follow/**", "**/history/internal/export/**", "**/history/internal/findings/**", "**/history/internal/measure/**", "**/history/internal/patch/**", "**/history/internal/restore/**", "!$test"]
          allow:
            - github.com/pipewhy/pwhist/history/internal/errkind
            - github.com/pipewhy/pwhist/history/internal/words
            - github.com/pipewhy/pwhist/history/internal/resolve
            - github.com/pipewhy/pwhist/history/internal/schema
            - github.com/pipewhy/pwhist/history/internal/ingest
            - github.com/pipewhy/pwhist/history/internal/diff
            - github.com/pipewhy/pwhist/history/internal/listing
            - github.com/pipewhy/pwhist/history/internal/baseline
            - github.com/pipewhy/pwhist/history/internal/catalog
            - github.com/pipewhy/pwhist/history/internal/findings
            - github.com/pipewhy/pwhist/history/internal/measure
            - github.com/pipewhy/pwhist/history/internal/explain
            - github.com/pipewhy/pwhist/history/internal/usual
          deny: *within-history
        history-lineage:
          list-mode: lax
          files: ["**/history/internal/link/**", "**/history/internal/atlas/**", "**/history/internal/trace/**", "!$test"]
          allow:
            - github.com/pipewhy/pwhist/history/internal/errkind
            - github.com/pipewhy/pwhist/history/internal/words
            - github.com/pipewhy/pwhist/history/internal/resolve
            - github.com/pipewhy/pwhist/history/internal/schema
            - github.com/pipewhy/pwhist/history/internal/ingest
            - github.com/pipewhy/pwhist/history/internal/capture
            - github.com/pipewhy/pwhist/history/internal/link
            - github.com/pipewhy/pwhist/history/internal/usual
            - github.com/pipewhy/pwhist/history/lineage
          deny: *within-history
        advice:
          list-mode: lax
          files: ["**/history/advice/*.go", "!$test"]
          allow: [github.com/pipewhy/pwhist/history/internal/words]
          deny: *ours
        job-and-parts:
          list-mode: lax
          files: ["**/history/job/**", "**/history/parts/**", "!$test"]
          deny:
            - pkg: github.com/pipewhy/pwhist/history/job
              desc: neither of job and parts is built on the other
            - pkg: github.com/pipewhy/pwhist/history/parts
              desc: neither of job and parts is built on the other
        bbolt:
          list-mode: lax
          files: ["!**/store/*.go", "!**/store/internal/**", "!**/migrations/*.go", "!$test"]
          deny:
            - pkg: go.etcd.io/bbolt
              desc: no bbolt type leaves package store
        above-history:
          list-mode: lax
          files: ["**/cmd/**", "**/history/job/**", "**/history/parts/**", "**/history/temporal/**", "!$test"]
          deny:
            - pkg: github.com/pipewhy/pwhist/store
              desc: use package history
        temporal:
          list-mode: lax
          files: ["!**/history/temporal/**", "!**/cmd/pwhist-worker/**", "!**/tests/**"]
          deny:
            - pkg: go.temporal.io
              desc: only pwhist-worker links Temporal
            - pkg: github.com/pipewhy/pwhist/history/temporal
              desc: only pwhist-worker links Temporal
  exclusions:
    presets: [std-error-handling]
    rules:
      - path: ^(cmd|tests|docs)/|_test\.go$|/(gen|guestinit|databasetest)/
        linters: [forbidigo]

formatters:
  enable: [gofmt]

issues:
  max-issues-per-linter: 0
  max-same-issues: 0
