package deepseek

import (
	"cmp"
	"context"
	_ "embed"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

// defaultModel is dsh's own default. Its JSON-RPC server has to be given a model explicitly.
const defaultModel = "deepseek-v4-flash"

//go:embed server.mjs
var serverPlugin []byte

var reserved = argv.Reserved{"--profile": argv.Recording}

func (adapter) Program() contracts.Program {
	return contracts.Program{Name: "dsh", Install: "see docs/harnesses/deepseek.md", VersionArgs: []string{"--version"}}
}

func (adapter) Check(s contracts.LaunchSettings) error { return reserved.Check(s) }

type object = map[string]any

// Launch replaces the headless profile's runner, which prints only the final answer, with the JSON-RPC server.
func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	const patchFile, pluginFile = ".dsh/ebo/patch.yml", ".dsh/ebo/server.mjs"
	rows := []object{
		{"id": "headless-runner", "disabled": true},
		{"id": "headless-startup", "disabled": true},
		{"id": "session-title-llm", "disabled": true}, // a paid request whose tokens nothing records
		{"insert": []object{{"id": "jsonrpc", "name": filepath.Join(r.Home, pluginFile)}}},
	}
	if r.Effort != "" {
		rows = append(rows, object{"id": "llm-deepseek", "config": object{"reasoningEffort": r.Effort}})
	}
	patch, err := json.Marshal(rows, json.Deterministic(true))
	return &contracts.Launch{
		Args: append([]string{"--profile", "headless", "--patch", filepath.Join(r.Home, patchFile)}, r.Args...),
		Env: map[string]string{
			"DSH_HOME":            filepath.Join(r.Home, ".dsh"),
			"DSH_PERMISSION_MODE": cmp.Or(r.Permission, "danger-full-access"),
		},
		Files:    []contracts.HomeFile{{Path: patchFile, Content: patch}, {Path: pluginFile, Content: serverPlugin}},
		Converse: func(_ context.Context, peer contracts.Peer) error { return runSession(peer, r) },
		Sessions: []string{".dsh/sessions"},
	}, err
}
