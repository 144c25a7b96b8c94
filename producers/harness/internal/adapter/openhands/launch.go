package openhands

import (
	"cmp"
	"crypto/rand"
	"maps"
	"net"
	"path/filepath"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

var reserved = argv.Reserved{"--host": argv.Recording, "--port": argv.Recording}

func (adapter) Program() contracts.Program {
	return contracts.Program{Name: "agent-server", Install: "pip install openhands-agent-server openhands-tools"}
}

func (adapter) Check(s contracts.LaunchSettings) error {
	return cmp.Or(contracts.SettingPermission.OneOf(s.Permission), reserved.Check(s))
}

type object = map[string]any

func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	const configFile, conversations = ".openhands/agent-server.json", ".openhands/conversations"
	address, err := freeAddress()
	if err != nil {
		return nil, err
	}
	host, port, _ := net.SplitHostPort(address)
	s := &server{address: address, key: rand.Text(), conversation: conversationFor(r), prompt: r.Prompt}
	// Without these paths, the server would create its folders in the workspace. The session key is passed in a file,
	// because the server also uses a key from its environment for encryption, and then saves the model's key instead of
	// masking it.
	config, err := json.Marshal(object{
		"session_api_keys": []string{s.key}, "enable_vscode": false, "preload_tools": false, "workspace_path": r.Workspace,
		"conversations_path": filepath.Join(r.Home, conversations), "bash_events_dir": filepath.Join(r.Home, ".openhands", "bash_events"),
	})
	return &contracts.Launch{
		// With a key and no host, the server would listen on every interface.
		Args:     append([]string{"--host", host, "--port", port}, r.Args...),
		Env:      map[string]string{"OPENHANDS_AGENT_SERVER_CONFIG_PATH": filepath.Join(r.Home, configFile)},
		Files:    []contracts.HomeFile{{Path: configFile, Content: config}},
		Converse: s.drive, Server: true,
		Sessions: []string{conversations},
	}, err
}

// freeAddress finds a port for the server, which cannot say which one it chose.
func freeAddress() (string, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return "", err
	}
	return listener.Addr().String(), listener.Close()
}

// conversationFor asks for the SDK's default agent for the command line, which has no browser.
func conversationFor(r *contracts.LaunchRequest) object {
	llm := func(usageID string) object {
		fields := object{
			"usage_id": usageID, "model": cmp.Or(r.Model, r.Env["LLM_MODEL"]), "reasoning_effort": r.Effort,
			"api_key": r.Env["LLM_API_KEY"], "base_url": r.Env["LLM_BASE_URL"],
		}
		maps.DeleteFunc(fields, func(_ string, value any) bool { return value == "" })
		return fields
	}
	return object{
		"agent": object{
			"kind": "Agent", "llm": llm("agent"), "system_prompt_kwargs": object{"cli_mode": true},
			"condenser": object{"kind": "LLMSummarizingCondenser", "llm": llm("condenser"), "max_size": 80, "keep_first": 4},
			"tools": []object{
				// By default the tool would use tmux, whose server outlives the agent.
				{"name": "terminal", "params": object{"terminal_type": "subprocess"}},
				{"name": "file_editor"}, {"name": "task_tracker"},
			},
		},
		"workspace":           object{"kind": "LocalWorkspace", "working_dir": r.Workspace},
		"confirmation_policy": object{"kind": "NeverConfirm"},
		"autotitle":           false, // a title would cost a request
	}
}
