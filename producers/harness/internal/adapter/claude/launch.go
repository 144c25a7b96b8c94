package claude

import (
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

// unattendedArgs allows every built-in tool that would ask for permission. Unlike bypassPermissions it works for root,
// which is the user in most containers.
var unattendedArgs = []string{
	"--permission-mode", "acceptEdits",
	"--allowedTools=Bash,PowerShell,Monitor,Read,Edit,Write,NotebookEdit,WebFetch,WebSearch,Skill,Workflow",
}

var reserved = argv.Reserved{
	"--output-format": argv.Recording, "--input-format": argv.Recording,
	"--worktree": argv.Workspace, "-w": argv.Workspace, "--cloud": argv.Workspace,
	"--model": argv.Model, "--effort": argv.Effort,
	"--permission-mode": argv.Permission, "--dangerously-skip-permissions": argv.Permission,
}

func (adapter) Program() contracts.Program {
	return contracts.Program{
		Name: "claude", Install: "npm install -g @anthropic-ai/claude-code", VersionArgs: []string{"--version"},
		IgnoredSetting: "Unknown --effort value",
	}
}

func (adapter) Check(s contracts.LaunchSettings) error { return reserved.Check(s) }

func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	permission := argv.Option("--permission-mode", r.Permission)
	if permission == nil {
		permission = unattendedArgs
	}
	return &contracts.Launch{
		Args: slices.Concat([]string{"-p", "--output-format", "stream-json", "--verbose"},
			permission, argv.Option("--model", r.Model), argv.Option("--effort", r.Effort), r.Args),
		// This also keeps Claude Code from updating itself in the middle of a study.
		Env:      map[string]string{"CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1"},
		Stdin:    argv.Prompt(r.Prompt),
		Sessions: []string{".claude/projects"},
	}, nil
}
