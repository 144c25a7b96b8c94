package codex

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

var reserved = argv.Reserved{
	"--json": argv.Recording, "--cd": argv.Workspace, "-C": argv.Workspace, "--worktree": argv.Workspace, "--cloud": argv.Workspace,
	"--model": argv.Model, "-m": argv.Model, "model_reasoning_effort": argv.Effort,
	"--sandbox": argv.Permission, "-s": argv.Permission, "--dangerously-bypass-approvals-and-sandbox": argv.Permission,
}

func (adapter) Program() contracts.Program {
	return contracts.Program{Name: "codex", Install: "npm install -g @openai/codex", VersionArgs: []string{"--version"}}
}

func (adapter) Check(s contracts.LaunchSettings) error { return reserved.Check(s) }

func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	args := slices.Concat(
		[]string{"exec", "--json", "--skip-git-repo-check", "--sandbox", cmp.Or(r.Permission, "danger-full-access")},
		[]string{"-c", "approval_policy=never"}, argv.Option("--model", r.Model))
	if r.Effort != "" {
		args = append(args, "-c", "model_reasoning_effort="+r.Effort)
	}
	files, err := homeFiles(r.Env)
	return &contracts.Launch{
		// Without a prompt among its arguments, Codex reads the prompt from stdin.
		Args:     append(args, r.Args...),
		Stdin:    r.Prompt,
		Env:      map[string]string{"CODEX_HOME": filepath.Join(r.Home, ".codex")},
		Files:    files,
		Sessions: []string{".codex/sessions"},
	}, err
}

// baseConfig turns off analytics, and keeps Codex from fetching the plugin catalogue again for each fresh home folder.
const baseConfig = "analytics.enabled = false\nfeatures.plugins = false\n"

// homeFiles returns the files that pass on OPENAI_BASE_URL and OPENAI_API_KEY, because "codex exec" does not read those
// variables. If CODEX_HOME is set, its login and settings are linked, but no sessions are written there.
func homeFiles(env map[string]string) ([]contracts.HomeFile, error) {
	config := contracts.HomeFile{Path: ".codex/config.toml", Content: []byte(baseConfig)}
	auth := contracts.HomeFile{Path: ".codex/auth.json"}
	switch own := env["CODEX_HOME"]; {
	case env["OPENAI_BASE_URL"] != "":
		config.Content = append(config.Content, providerConfig(env)...)
	case own != "" && !filepath.IsAbs(own):
		return nil, errors.New("CODEX_HOME must be an absolute path")
	case own != "":
		config.Link, auth.Link = filepath.Join(own, "config.toml"), filepath.Join(own, "auth.json")
		return []contracts.HomeFile{config, auth}, nil
	case env["OPENAI_API_KEY"] != "":
		auth.Content = fmt.Appendf(nil, `{"OPENAI_API_KEY":%s}`, quote(env["OPENAI_API_KEY"]))
		return []contracts.HomeFile{config, auth}, nil
	}
	return []contracts.HomeFile{config}, nil
}

// providerConfig declares a custom provider, because the built-in one needs more from a server than the Responses API.
func providerConfig(env map[string]string) string {
	text := fmt.Sprintf("model_provider = \"endpoint\"\n\n[model_providers.endpoint]\nname = \"endpoint\"\nwire_api = \"responses\"\nbase_url = %s\n",
		quote(env["OPENAI_BASE_URL"]))
	for _, key := range []string{"CODEX_API_KEY", "OPENAI_API_KEY"} {
		if env[key] != "" {
			return text + "env_key = " + quote(key) + "\n"
		}
	}
	return text
}

// quote returns a JSON string, which is also a valid TOML string.
func quote(text string) string {
	quoted, _ := jsontext.AppendQuote(nil, text) // the error is for invalid UTF-8, which has been replaced
	return string(quoted)
}
