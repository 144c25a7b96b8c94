package copilot

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

const fromTask = "the prompt is the task's"

var reserved = argv.Reserved{
	"--output-format": argv.Recording, "--resume": argv.Recording, "-r": argv.Recording, "--continue": argv.Recording,
	"--connect": argv.Recording, "--acp": argv.Recording, "-C": argv.Workspace,
	"--prompt": fromTask, "-p": fromTask, "--interactive": fromTask, "-i": fromTask,
	"--model": argv.Model, "--reasoning-effort": argv.Effort, "--effort": argv.Effort,
	"--allow-all": argv.Permission, "--yolo": argv.Permission, "--allow-all-tools": argv.Permission,
}

// manual is the permission under which only what the condition's arguments allow may run.
const manual = "manual"

func (adapter) Program() contracts.Program {
	return contracts.Program{Name: "copilot", Install: "npm install -g @github/copilot", VersionArgs: []string{"--no-auto-update", "--version"}}
}

func (adapter) Check(s contracts.LaunchSettings) error {
	return cmp.Or(contracts.SettingPermission.OneOf(s.Permission, "allow-all", "allow-all-tools", manual), reserved.Check(s))
}

func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	if r.Env["COPILOT_HOME"] != "" {
		return nil, errors.New("with COPILOT_HOME, the session's file and its tokens would not be recorded; name COPILOT_GITHUB_TOKEN to log in")
	}
	args := []string{"--output-format", "json", "--no-ask-user", "--no-auto-update", "--disable-client-telemetry"}
	if r.Permission != manual {
		args = append(args, "--"+cmp.Or(r.Permission, "allow-all"))
	}
	prompt := r.Prompt
	// Copilot would take "/compact the list" for one of its own commands, also after white space.
	if strings.HasPrefix(strings.TrimSpace(prompt), "/") {
		prompt = "Task:\n" + prompt
	}
	return &contracts.Launch{
		Args:     slices.Concat(args, argv.Option("--model", r.Model), argv.Option("--reasoning-effort", r.Effort), r.Args),
		Stdin:    prompt,
		Sessions: []string{".copilot/" + sessionsFolder},
	}, nil
}
