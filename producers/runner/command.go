package runner

import (
	"maps"
	"path"
	"path/filepath"

	"github.com/ebo/ebo/contracts"
)

// commandHarness is the harness of a condition that runs any program. It has no format of its own, and so no adapter.
const commandHarness = "command"

type commandLauncher struct{}

func (commandLauncher) Program() contracts.Program { return contracts.Program{Generic: true} }

func (commandLauncher) Check(contracts.LaunchSettings) error { return nil }

func (commandLauncher) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	const records = ".ebo/records/records.json"
	env := map[string]string{"EBO_RECORDS": filepath.Join(r.Home, records), "EBO_MODEL": r.Model, "EBO_EFFORT": r.Effort, "EBO_PERMISSION": r.Permission}
	maps.DeleteFunc(env, func(_, value string) bool { return value == "" })
	return &contracts.Launch{
		Args: r.Args, Env: env, Stdin: r.Prompt,
		Files: []contracts.HomeFile{{Path: records}}, Sessions: []string{path.Dir(records)},
	}, nil
}
