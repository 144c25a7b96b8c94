# Without Task installed: go run github.com/go-task/task/v3/cmd/task@v3.54.0 TASK
version: "3"

env:
  CGO_ENABLED: "0"

tasks:
  default:
    silent: true
    cmd: "{{.TASK_EXE}} --list"

  build:
    desc: Build bin/ebo
    cmd: go build -trimpath -o bin/ebo ./cmd/ebo

  test:
    desc: Run the tests
    cmd: go test ./... {{.CLI_ARGS}}

  lint:
    desc: Run go vet and golangci-lint on all code
    cmds:
      - go vet ./...
      - go run github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.15.0 run ./...

  bench:
    desc: "Measure ebo beside ccusage on a folder of sessions: task bench -- [-harness NAME] [-larger FOLDER] FOLDER"
    deps: [build, ccusage]
    dir: "{{.USER_WORKING_DIR}}"
    vars:
      PEER: "{{.ROOT_DIR}}/bin/ccusage/node_modules/.bin/ccusage"
    cmds:
      - go build -C {{shellQuote .ROOT_DIR}} -o bin/bench ./cmd/internal/bench
      - >-
        {{shellQuote .ROOT_DIR}}/bin/bench -ebo {{shellQuote .ROOT_DIR}}/bin/ebo
        -ccusage "$(ls {{shellQuote .PEER}} 2>/dev/null)" {{.CLI_ARGS}}

  bench:all:
    desc: Run the benchmarks that make their own data, such as those of load and growth
    cmd: go test ./... -run '^$' -bench . -benchtime 1x -timeout 1h {{.CLI_ARGS}}

  faults:
    desc: "Kill, cut and damage real processes and files: task faults SEED=2 KILLS=200 FLIPS=200"
    env:
      EBO_TEST_SEED: "{{.SEED | default 1}}"
      EBO_TEST_FLIPS: "{{.FLIPS | default 200}}"
      EBO_TEST_KILLS: "{{.KILLS | default 200}}"
    cmd: go test ./cmd/ebo -count 1 -v -timeout 1h -run 'Kill|Damage|FullDisk|Repair|IsCut|NeverReads|Upgrade|Cluster'

  # Go would spend up to a minute on shrinking each new input. Before 1.27 it may also end a timed run with
  # "context deadline exceeded" and no failing input (go.dev/issue/75804); a count, as in TIME=500000x, avoids that.
  fuzz:
    desc: "Run each fuzz target for a while: task fuzz TIME=2m"
    cmd: |
      git grep -E '^func Fuzz' -- '*_test.go' | sed -E 's|/[^/]*:func (Fuzz[A-Za-z]*).*| \1|' | while read -r package target; do
        go test "./$package" -run '^$' -fuzz "^$target\$" -fuzztime {{.TIME | default "2m"}} -fuzzminimizetime 20x || exit
      done

  prices:
    desc: "Bring the built-in price table up to date with genai-prices: task prices, or task prices FILE=table.json DATE=2027-01-02"
    vars:
      URL: https://raw.githubusercontent.com/pydantic/genai-prices/main/prices/new_data/v2/data.json
    cmds:
      - "{{if not .FILE}}curl -fsSL --create-dirs -o bin/published-prices.json {{.URL}}{{end}}"
      - >-
        go run ./cmd/internal/pricetable {{if .DATE}}-date {{shellQuote .DATE}}{{end}}
        {{shellQuote (.FILE | default "bin/published-prices.json")}} contracts/prices/builtin.yaml
      - go test ./contracts/prices

  release:
    desc: "Build the last commit twice for each platform, and write archives to dist: task release -- [OS/ARCH…]"
    cmd: go run ./cmd/internal/release {{.CLI_ARGS}}

  # Without npm, the benchmark gives times but no ratios.
  ccusage:
    internal: true
    status: ["test -x bin/ccusage/node_modules/.bin/ccusage || ! command -v npm"]
    cmd: npm install --prefix bin/ccusage --no-audit --no-fund ccusage@20.0.24
