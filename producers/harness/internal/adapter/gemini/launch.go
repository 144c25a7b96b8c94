package gemini

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

const hasOwnPrompt = "the task's prompt is the only one"

var reserved = argv.Reserved{
	"--output-format": argv.Recording, "-o": argv.Recording, "--acp": argv.Recording, "--experimental-acp": argv.Recording,
	"--worktree": argv.Workspace, "-w": argv.Workspace, "--model": argv.Model, "-m": argv.Model,
	"--approval-mode": argv.Permission, "--yolo": argv.Permission, "-y": argv.Permission,
	"--prompt": hasOwnPrompt, "-p": hasOwnPrompt, "--prompt-interactive": hasOwnPrompt, "-i": hasOwnPrompt,
}

func (adapter) Program() contracts.Program {
	return contracts.Program{
		Name: "gemini", Install: "npm install -g @google/gemini-cli", VersionArgs: []string{"--version"},
		// Gemini CLI exits after this line, but first prints its whole help, whose end would be given as the reason.
		IgnoredSetting: `", Choices: "`,
	}
}

func (adapter) Check(s contracts.LaunchSettings) error {
	return cmp.Or(contracts.SettingEffort.OneOf(s.Effort), reserved.Check(s))
}

// settings turns off all requests but those to the model, and names the way to log in. Without that, Gemini CLI takes
// GOOGLE_GEMINI_BASE_URL for a way of its own, and then refuses it.
const settings = `{
  "security": {"auth": {"selectedType": %q}},
  "privacy": {"usageStatisticsEnabled": false},
  "telemetry": {"enabled": false},
  "general": {"enableAutoUpdate": false, "enableAutoUpdateNotification": false}
}
`

func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	launch := &contracts.Launch{
		Args: slices.Concat(
			[]string{"--output-format", "stream-json", "--approval-mode", cmp.Or(r.Permission, "yolo")}, argv.Option("--model", r.Model), r.Args),
		Stdin: argv.Prompt(r.Prompt),
		// Without a terminal, Gemini CLI refuses a folder that nobody has trusted.
		Env:      map[string]string{"GEMINI_CLI_HOME": r.Home, "GEMINI_CLI_TRUST_WORKSPACE": "true"},
		Sessions: []string{".gemini/tmp"},
	}
	login := "gemini-api-key"
	switch lender := r.Env["GEMINI_CLI_HOME"]; {
	case r.Env["GOOGLE_GENAI_USE_VERTEXAI"] == "true":
		login = "vertex-ai"
	case lender != "" && r.Env["GEMINI_API_KEY"] == "":
		if !filepath.IsAbs(lender) {
			return nil, errors.New("GEMINI_CLI_HOME must be an absolute path")
		}
		login = "oauth-personal"
		launch.Files = []contracts.HomeFile{{Path: ".gemini/oauth_creds.json", Link: filepath.Join(lender, ".gemini", "oauth_creds.json")}}
	}
	launch.Files = append(launch.Files, contracts.HomeFile{Path: ".gemini/settings.json", Content: fmt.Appendf(nil, settings, login)})
	return launch, nil
}
