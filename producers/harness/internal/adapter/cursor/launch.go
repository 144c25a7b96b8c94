package cursor

import (
	"cmp"
	"maps"
	"path/filepath"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

// permissions holds the flags for each permission mode. Without a flag, Cursor runs only what its allowlist permits.
var permissions = map[string][]string{
	"force": {"--force"}, "auto-review": {"--auto-review"}, "allowlist": nil,
	"plan": {"--mode", "plan"}, "ask": {"--mode", "ask"},
}

var reserved = argv.Reserved{
	"--output-format": argv.Recording, "--workspace": argv.Workspace, "--worktree": argv.Workspace,
	"--model": argv.Model, "--api-key": argv.Secret,
	"--force": argv.Permission, "-f": argv.Permission, "--yolo": argv.Permission, "--mode": argv.Permission,
}

func (adapter) Program() contracts.Program {
	return contracts.Program{Name: "cursor-agent", Install: "see https://cursor.com/cli", VersionArgs: []string{"--version"}, LateTokens: true}
}

func (adapter) Check(s contracts.LaunchSettings) error {
	if s.Effort != "" {
		return &contracts.SettingError{Setting: contracts.SettingEffort, Problem: "Cursor takes the effort as part of the model's name; see 'cursor-agent models'"}
	}
	return cmp.Or(contracts.SettingPermission.OneOf(s.Permission, slices.Sorted(maps.Keys(permissions))...), reserved.Check(s))
}

func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	return &contracts.Launch{
		// Cursor refuses a folder that it has not been told to trust, and every workspace is new.
		Args: slices.Concat([]string{"-p", "--output-format", "stream-json", "--trust", "--workspace", r.Workspace},
			permissions[cmp.Or(r.Permission, "force")], argv.Option("--model", r.Model), r.Args),
		Env:      map[string]string{"NO_OPEN_BROWSER": "1", "CURSOR_DATA_DIR": filepath.Join(r.Home, ".cursor")},
		Stdin:    r.Prompt,
		Sessions: []string{".cursor/projects"},
	}, nil
}
