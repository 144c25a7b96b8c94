package gate

import (
	_ "embed"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/gate/internal/checks"
)

//go:embed tool-policy.json
var draftPolicy []byte

// detector is a pattern in a file that reveals which command checks a repository.
type detector struct{ file, pattern, id, command string }

// detectors are in order of preference for each id. A command that the repository defines comes before its language's default.
var detectors = []detector{
	{"Makefile", `(?m)^test\s*:`, "tests", "make test"},
	{"Makefile", `(?m)^lint\s*:`, "lint", "make lint"},
	{"go.mod", ``, "tests", "go test ./..."},
	{"go.mod", ``, "lint", "go vet ./..."},
	{"Cargo.toml", ``, "tests", "cargo test"},
	{"pnpm-lock.yaml", ``, "tests", "pnpm test"},
	{"yarn.lock", ``, "tests", "yarn test"},
	{"package.json", `"test"\s*:`, "tests", "npm test"},
	{"package.json", `"lint"\s*:`, "lint", "npm run lint"},
	{"uv.lock", ``, "tests", "uv run pytest"},
	{"pyproject.toml", ``, "tests", "python3 -m pytest"},
	{"pytest.ini", ``, "tests", "python3 -m pytest"},
	{"setup.py", ``, "tests", "python3 -m pytest"},
	{"pom.xml", ``, "tests", "mvn -B test"},
	{"gradlew", ``, "tests", "./gradlew test"},
	{"Gemfile", ``, "tests", "bundle exec rake test"},
}

// Draft lists the files that were written, and those that already existed and were left unchanged.
type Draft struct {
	Written []string `json:"written"`
	Kept    []string `json:"kept"`
}

// Draft writes a contract with the checks that the repository seems to have, and a policy for
// tools. It lists what only a person can know as an ambiguity, so that nobody can plan the draft without editing it.
func (s *Site) Draft() (d Draft, err error) {
	dir := filepath.Dir(s.Path)
	root := dir
	if filepath.Base(dir) == gateFolder {
		root = filepath.Dir(dir)
	}
	c := draftContract(root)
	c.Root, _ = filepath.Rel(dir, root)
	contract, err := json.Marshal(c, json.Deterministic(true), jsontext.WithIndent("  "), jsontext.AllowInvalidUTF8(true))
	if err == nil {
		err = d.create(s.Path, append(contract, '\n'))
	}
	if err == nil {
		err = d.create(s.policy(), draftPolicy)
	}
	return d, err
}

func (d *Draft) create(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o666)
	if errors.Is(err, fs.ErrExist) {
		d.Kept = append(d.Kept, path)
		return nil
	} else if err != nil {
		return err
	}
	_, err = file.Write(content)
	d.Written = append(d.Written, path)
	return errors.Join(err, file.Close())
}

func draftContract(root string) *verification.Contract {
	c := &verification.Contract{
		SchemaVersion: 1, Project: filepath.Base(root), StateDir: ".codex/verification",
		Task: verification.Task{
			Intent:      "Say what the change is for.",
			Ambiguities: []string{"What is the task? Write its intent and scope, and an outcome with a check for each thing that must be true afterwards."},
		},
		Surfaces: map[string]verification.Surface{"logic": {Required: new(true)}},
		Tracking: verification.Tracking{Reason: "Nothing is reported to a tracker."},
		Budget:   verification.Budget{MaxDurationMs: new(int64(20 * 60_000))},
		Cleanup:  verification.Cleanup{Roots: []string{".codex/verification/tmp"}},
	}
	commands := map[string]string{}
	for _, d := range detectors {
		text, err := os.ReadFile(filepath.Join(root, d.file))
		if err == nil && commands[d.id] == "" && regexp.MustCompile(d.pattern).Match(text) {
			commands[d.id] = d.command
		}
	}
	if commands["tests"] == "" {
		commands["tests"] = "false"
		c.Task.Ambiguities = append(c.Task.Ambiguities, "Which command runs the tests? Put it in the place of false.")
	}
	for _, kind := range []struct{ id, category, statement string }{{"tests", "logic", "The tests pass."}, {"lint", "lint", "The linter finds nothing."}} {
		ids := []string{kind.id}
		if command := commands[kind.id]; command != "" {
			c.Task.Outcomes = append(c.Task.Outcomes, verification.Outcome{ID: kind.id, Statement: kind.statement, Checks: ids})
			c.Checks = append(c.Checks, verification.Check{
				ID: kind.id, Category: kind.category, Evidence: "structured", TimeoutMs: new(int64(10 * 60_000)),
				// The first echo ends the command's last line, in case that has no newline.
				Command: command + " && echo && echo " + shellword.Quote(checks.Line(ids)),
			})
		}
	}
	return c
}
