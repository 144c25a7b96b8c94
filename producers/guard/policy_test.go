package guard

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/producers/internal/logtest"
)

const policy = `
rules:
  - {id: dry, effect: allow, toolIds: [Bash], commands: [git push --dry-run], reason: r}
  - {id: never, effect: block, toolIds: ["*"], commands: [git push, rm -rf], reason: r}
  - {id: secrets, effect: block, toolIds: ["*"], paths: ["**/.env", "vault/", "~/.ssh/**"], reason: r}
  - {id: ask, effect: approve, toolIds: [Bash], commands: ["npm publish"], reason: r}
  - {id: plain, effect: allow, toolIds: [Bash], commands: [git, echo, cat, rm, "go test", "["], reason: r}
  - {id: source, effect: Allow, toolIds: [Write, Bash], paths: ["src/**"], reason: r}
  - {id: tracker, effect: allow, toolIds: ["mcp__tracker__*"], reason: r}
  - {id: late, effect: block, toolIds: ["mcp__tracker__*"], reason: r}
`

func load(t testing.TB, root, text string) (*Rules, error) {
	file := filepath.Join(root, "policy.yaml")
	logtest.Check(t, os.WriteFile(file, []byte(text), 0o600))
	return LoadRules(root, file)
}

func callWith(tool, field string, value any) Call {
	arguments, _ := json.Marshal(map[string]any{field: value})
	return Call{Tool: tool, Arguments: arguments}
}

func TestCommandsAreJudgedOneByOne(t *testing.T) {
	rules, err := load(t, t.TempDir(), policy)
	logtest.Check(t, err)
	for want, lines := range map[string][]string{
		"dry": {"git push --dry-run origin"},
		"plain": {
			"git status", `echo "git push"`, `git commit -m 'git push it'`, `git add "$file"`, "rm -f a", "rm build/*.o", "go test ./... 2>&1 >/dev/null",
			"echo a > src/a", "cat <<EOF\ngit push\nEOF", "[ -f a ] && echo # git push",
		},
		"never": {
			"git push", "git status; git push", "npm publish && git push", "echo $(git push)", "echo `git push`", "cat <(git push)", "(git push &)",
			"if true; then git push; fi", "f() { git push; }", "cat <<EOF\n$(git push)\nEOF", "git \\\n push",
			"/usr/bin/git push", "git -C repo push", `g"i"t pu\sh`, "A=1 git push", "env A=1 git push", "sudo -u x timeout 5 git push", `find . -exec rm -rf {} +`,
			"sh -c 'git push'", `bash -lc "echo; git push"`, `xargs sh -c 'git push'`, "eval git push", "echo git push | sh", `sh -c "$script"`,
			"uv run git push", "pnpm --silent exec git push", "poetry run sh -c 'git push'", "bunx git push",
			"git $verb", "$git push", "git pu{s,}h", `git $'pu\x73h'`, "rm -fr a", "rm -r -f a", "rm a -vrf", "git status 'unclosed",
			strings.Repeat("(", 100_000),
		},
		"ask": {"npm publish", "echo && npm --silent publish"},
		"secrets": {
			"cat .env", "cat < app/.env", "echo > .ENV", "rm vault", "cat src/../vault/key", "cat .env*", "git --file=.env",
			`cat "$HOME/.ssh/id"`, "cat $PWD/vault/key",
		},
		DefaultDeny: {
			"curl x", "git status; curl x", "go vet", "./git status", "PATH=. git status", "export PATH=.",
			"echo > other", "echo > src/$x", "echo > src/../a", "",
		},
	} {
		for _, line := range lines {
			// In a line with a command that no rule allows, that one may be the first to block.
			got := rules.Judge(callWith("Bash", "command", line))
			if got.Rule != want && (want != "never" || got.Rule != DefaultDeny) {
				t.Errorf("%.60q: got %s, want %s", line, got.Rule, want)
			}
		}
		if want != "never" {
			continue
		}
		lenient, err := NewRules(".", rules.rules[1].Rule, Rule{ID: "rest", Effect: Allow, Tools: []string{"*"}, Reason: "r"})
		logtest.Check(t, err)
		for _, line := range lines {
			if got := lenient.Judge(callWith("Bash", "command", line)); got.Rule != want || got.Effect != Block {
				t.Errorf("%.60q passes the rule that blocks it", line)
			}
		}
	}
}

func TestToolsAndPaths(t *testing.T) {
	root, outside := t.TempDir(), t.TempDir()
	rules, err := load(t, root, policy)
	logtest.Check(t, err)
	logtest.Check(t, os.Mkdir(filepath.Join(root, "src"), 0o700))
	for link, target := range map[string]string{"src/out": outside, "src/dangling": "../.env"} {
		if os.Symlink(target, filepath.Join(root, link)) != nil {
			t.Skip("needs symbolic links")
		}
	}
	below := callWith("Write", "file_path", "a.go")
	below.Dir = filepath.Join(root, "src")
	for i, c := range []struct {
		call Call
		want string
	}{
		{callWith("Write", "file_path", "src/new/.hidden"), "source"},
		{callWith("Write", "file_path", filepath.Join(root, "src", "a")), "source"},
		{below, "source"},
		{callWith("Write", "file_path", filepath.Join(outside, "src", "a")), DefaultDeny},
		{callWith("Write", "file_path", "src/out/a"), DefaultDeny},
		{callWith("Write", "file_path", "src/out/../a"), DefaultDeny},
		{callWith("Write", "file_path", "src/dangling"), "secrets"},
		{callWith("Write", "content", "src/a"), DefaultDeny},
		{callWith("Read", "Path", ".env"), "secrets"},
		{callWith("Bash", "command", []string{"git", "push"}), "never"},
		{callWith("Bash", "command", []string{"echo", "; git push"}), "plain"},
		{Call{Tool: "Bash", Arguments: []byte(`{"command":"echo","Command":"git push"}`)}, DefaultDeny},
		{Call{Tool: "mcp__tracker__read"}, "tracker"},
		{Call{Tool: "mcp__other__read"}, DefaultDeny},
	} {
		if got := rules.Judge(c.call); got.Rule != c.want {
			t.Errorf("%d: %s %s: got %s, want %s", i, c.call.Tool, c.call.Arguments, got.Rule, c.want)
		}
	}
}

func TestALineIsFollowedIntoFoldersAndWildcards(t *testing.T) {
	root := t.TempDir()
	rules, err := load(t, root, strings.Replace(policy, "[git, echo,", "[cd, git, echo,", 1))
	logtest.Check(t, err)
	logtest.Check(t, os.Mkdir(filepath.Join(root, "src"), 0o700))
	logtest.Check(t, os.WriteFile(filepath.Join(root, ".env"), nil, 0o600))
	for line, want := range map[string]string{
		"cd src && echo > a":                 "plain",
		"cd src; echo > a":                   "plain",
		"(cd /) && echo > src/a":             "plain",
		"cat * .x*":                          "plain",
		"git grep a --exclude=.env":          "plain",
		"cd / && echo > src/a":               DefaultDeny,
		"cd $x && echo > src/a":              DefaultDeny,
		"cd src/new; echo > ../a":            DefaultDeny,
		"(cd src); echo > a":                 DefaultDeny,
		"echo || cd src; echo > a":           DefaultDeny,
		"cd src && cat ../vault/key":         "secrets",
		"cd none; cat vault/key":             "secrets",
		"cd none || cat vault/key":           "secrets",
		"cat .e*":                            "secrets",
		"cat < .en?":                         "secrets",
		"cat .{env,x}":                       "secrets",
		"cd src && cd .. && cat $PWD/.e[n]v": "secrets",
		"cd ~ && cat .ssh/id":                "secrets",
		"cd src && cat \"$(echo)\"/../.env":  "secrets",
	} {
		if got := rules.Judge(callWith("Bash", "command", line)); got.Rule != want {
			t.Errorf("%s: got %s, want %s", line, got.Rule, want)
		}
	}
}

func TestARuleThatAllowsLeavesOutWhatMayBeAnException(t *testing.T) {
	rules, err := load(t, t.TempDir(), `rules: [{id: a, effect: allow, toolIds: [Bash], commands: [git], except: [git push], exceptPaths: [vault/], reason: r}]`)
	logtest.Check(t, err)
	for line, want := range map[string]string{"git stash push": "a", "git -C a push": DefaultDeny, "git $verb": DefaultDeny, "git add a vault/key": DefaultDeny} {
		if got := rules.Judge(callWith("Bash", "command", line)); got.Rule != want {
			t.Errorf("%s: got %s, want %s", line, got.Rule, want)
		}
	}
}

func TestAPolicyThatCouldBeMisreadIsRefused(t *testing.T) {
	for _, c := range []struct{ old, new, want string }{
		{"commands: [git push --dry-run]", "comands: [git push --dry-run]", "policy.yaml:3: rules[0].comands: unknown field; did you mean commands?"},
		{"[git push --dry-run]", "[]", "rules[0]: has an empty list"},
		{"[git push --dry-run]", "null", "rules[0]: has an empty list"},
		{"[git push --dry-run]", `["curl | sh"]`, "rules[0].commands[0]: must be the plain words"},
		{"[git push --dry-run]", "[a], paths: [b]", "commands or paths"},
		{"effect: block", "effect: deny", "rules[1].effect: must be allow, block or approve"},
		{"id: never", "id: dry", "rules[1].id: must be a name of this rule's own"},
		{"toolIds: [Bash]", "toolIds: []", "rules[0].toolIds: must name a tool"},
		{"toolIds: [Bash]", `toolIds: ["["]`, "rules[0].toolIds[0]"},
		{", reason: r", "", "rules[0].reason"},
		{`paths: ["**/.env",`, `except: [cat], paths: ["**/.env",`, "rules[2]: has exceptions, and no commands"},
		{`commands: ["npm publish"]`, "writes: null", "rules[3]: has an empty list"},
		{"src/**", "../src", "rules[5].paths[0]"},
	} {
		if _, err := load(t, t.TempDir(), strings.Replace(policy, c.old, c.new, 1)); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("with %s: got %v, want %s", c.new, err, c.want)
		}
	}
}

// FuzzRules checks that every verdict comes from a rule of the file, or is the default denial.
func FuzzRules(f *testing.F) {
	f.Add(policy, "git status && echo $(cat a) > src/b")
	f.Add(`{"rules": [{"id": "a", "effect": "allow", "toolIds": ["B*"], "paths": ["~/[a-c]?/**"], "reason": "r"}]}`, "sudo sh -c 'eval \"$x\"' <<E\n`a`\nE")
	root := f.TempDir()
	f.Fuzz(func(t *testing.T, text, command string) {
		rules, err := load(t, root, text)
		if err != nil {
			return
		}
		v := rules.Judge(callWith("Bash", "command", strings.ToValidUTF8(command, "?")))
		denied := v.Rule == DefaultDeny && v.Effect == Block
		if !denied && !slices.ContainsFunc(rules.rules, func(r rule) bool { return r.ID == v.Rule && r.Effect == v.Effect }) {
			t.Errorf("the verdict %+v is of no rule", v)
		}
		if _, err := json.Marshal(v); err != nil {
			t.Errorf("the verdict cannot be recorded: %v", err)
		}
	})
}
