version: "2"
run:
  tests: true
  build-tags: [upgrade]
  timeout: 20m
linters:
  default: standard
  enable:
    - bodyclose
    - copyloopvar
    - depguard
    - durationcheck
    - errorlint
    - gocritic
    - gocyclo
    - gosec
    - intrange
    - loggercheck
    - misspell
    - nilerr
    - noctx
    - nolintlint
    - revive
    - unconvert
    - unparam
    - usestdlibvars
  settings:
    # The import rules of the architecture. A package name is a prefix, unless it ends in $.
    depguard:
      rules:
        # decide is a pure function, so that the reconciler, a dry run, `plan` and the
        # property tests all get the same result. A package of ours may be allowed
        # here only if its files are listed here too.
        decide-does-no-io:
          list-mode: strict
          files:
            - "**/internal/evacuation/decide/**"
            - "**/internal/evacuation/{budget,node,placement,planned,policy,record,snapshot,undo,workload}/*.go"
            - "**/internal/kubevirt/eviction/*.go"
            - "**/internal/machine/*.go"
            - "**/internal/phrase/*.go"
            - "!$test"
          allow:
            - bytes$
            - cmp$
            - crypto/sha256$
            - encoding/json$
            - errors$
            - fmt$
            - iter$
            - maps$
            - math$
            - reflect$
            - regexp$
            - slices$
            - strconv$
            - strings$
            - time$
            - time/tzdata$
            - unicode$
            - unicode/utf16$
            - unicode/utf8$
            # API types, and functions on them.
            - k8s.io/api/
            - k8s.io/apimachinery/pkg/api/equality$
            - k8s.io/apimachinery/pkg/api/meta$
            - k8s.io/apimachinery/pkg/api/resource$
            - k8s.io/apimachinery/pkg/apis/meta/v1$
            - k8s.io/apimachinery/pkg/labels$
            - k8s.io/apimachinery/pkg/runtime$
            - k8s.io/apimachinery/pkg/runtime/schema$
            - k8s.io/apimachinery/pkg/types$
            - k8s.io/apimachinery/pkg/util/duration$
            - k8s.io/apimachinery/pkg/util/intstr$
            - k8s.io/apimachinery/pkg/util/sets$
            - k8s.io/utils/ptr$
            # The scheduler's own rules.
            - k8s.io/component-helpers/resource$
            - k8s.io/component-helpers/scheduling/
            # Toleration.ToleratesTaint takes a logger.
            - github.com/go-logr/logr$
            - kubevirt.io/api/
            # The packages that this rule covers.
            - github.com/evacuator/evacuator/internal/evacuation/decide
            - github.com/evacuator/evacuator/internal/evacuation/budget$
            - github.com/evacuator/evacuator/internal/evacuation/node$
            - github.com/evacuator/evacuator/internal/evacuation/placement$
            - github.com/evacuator/evacuator/internal/evacuation/policy$
            - github.com/evacuator/evacuator/internal/evacuation/record$
            - github.com/evacuator/evacuator/internal/evacuation/snapshot$
            - github.com/evacuator/evacuator/internal/evacuation/undo$
            - github.com/evacuator/evacuator/internal/evacuation/workload$
            - github.com/evacuator/evacuator/internal/kubevirt/eviction$
            - github.com/evacuator/evacuator/internal/machine$
            - github.com/evacuator/evacuator/internal/phrase$
            # Public packages, for their types and pure functions. Do not call vmi.NewClient or a pause.Source.
            - github.com/evacuator/evacuator/api/v1alpha1$
            - github.com/evacuator/evacuator/pkg/pause$
            - github.com/evacuator/evacuator/pkg/predicate$
            - github.com/evacuator/evacuator/pkg/vmi$
        evacuation-stands-alone:
          list-mode: lax
          files: ["**/internal/evacuation/**"]
          deny:
            - pkg: github.com/evacuator/evacuator/internal/command
              desc: &builds-on-evacuation it builds on internal/evacuation, which must not depend on it
            - pkg: github.com/evacuator/evacuator/internal/delivery
              desc: *builds-on-evacuation
            - pkg: github.com/evacuator/evacuator/internal/hub
              desc: *builds-on-evacuation
            - pkg: github.com/evacuator/evacuator/internal/maintenance
              desc: *builds-on-evacuation
            - pkg: github.com/evacuator/evacuator/internal/plugin
              desc: *builds-on-evacuation
        maintenance-needs-no-plugin:
          list-mode: lax
          files: ["**/internal/maintenance/**"]
          deny:
            - pkg: github.com/evacuator/evacuator/internal/plugin
              desc: maintenance is not only for the plugin, which keeps to flags and printing
        internal-needs-no-controllers:
          list-mode: lax
          files:
            - "**/internal/**"
            # It starts the evacuation controllers for each of the hub's clusters.
            - "!**/internal/hub/fleet/controllers.go"
          deny:
            - pkg: github.com/evacuator/evacuator/controllers
              desc: the controllers import internal/, and not the other way round
    gocyclo:
      min-complexity: 20
    misspell:
      # The API spells it so.
      ignore-rules: [cancelled]
    nolintlint:
      require-explanation: true
      require-specific: true
    staticcheck:
      dot-import-whitelist: [github.com/onsi/gomega]
  exclusions:
    rules:
      # Tests run programs, read files and make throwaway credentials by design.
      - path: (^test/|_test\.go$)
        linters: [gosec]
      # These tests hand made-up responses to the client, which closes them.
      - path: ^controllers/.*_test\.go$
        linters: [bodyclose]
      - path: (^test/|_test\.go$)
        linters: [revive]
        text: dot-imports
formatters:
  enable: [gofmt, goimports]
  settings:
    goimports:
      local-prefixes: [github.com/evacuator/evacuator]
issues:
  max-issues-per-linter: 0
  max-same-issues: 0
