package pi

import (
	"cmp"
	"errors"
	"maps"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

var reserved = argv.Reserved{
	"--mode": argv.Recording, "--session-dir": argv.Recording, "--model": argv.Model, "--thinking": argv.Effort,
	"--api-key": argv.Secret,
}

func (adapter) Program() contracts.Program {
	return contracts.Program{
		Name: "pi", Install: "npm install -g @earendil-works/pi-coding-agent", VersionArgs: []string{"--version"},
		IgnoredSetting: "Invalid thinking level",
	}
}

func (adapter) Check(s contracts.LaunchSettings) error {
	return cmp.Or(contracts.SettingPermission.OneOf(s.Permission), reserved.Check(s))
}

func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	const sessions = ".pi/agent/sessions"
	launch := &contracts.Launch{
		// The session folder is passed explicitly, so that it also applies if PI_CODING_AGENT_DIR is set.
		Args: slices.Concat([]string{"--print", "--mode", "json", "--offline", "--session-dir", filepath.Join(r.Home, sessions)},
			argv.Option("--model", r.Model), argv.Option("--thinking", r.Effort)),
		Stdin:    r.Prompt,
		Sessions: []string{sessions},
	}
	if endpoints := endpointsOf(r); len(endpoints) > 0 {
		if r.Env["PI_CODING_AGENT_DIR"] != "" {
			return nil, errors.New("with PI_CODING_AGENT_DIR, put the endpoint in that folder's models.json, and name no …_BASE_URL")
		}
		models, err := json.Marshal(map[string]any{"providers": endpoints}, json.Deterministic(true))
		if err != nil {
			return nil, err
		}
		launch.Files = []contracts.HomeFile{{Path: ".pi/agent/models.json", Content: models}}
		// Without --provider, Pi refuses a model that it does not know, or finds it at another provider.
		if _, custom := endpoints[customProvider]; custom && r.Model != "" {
			launch.Args = append(launch.Args, "--provider", customProvider)
		} else if len(endpoints) == 1 && r.Model != "" && !strings.Contains(r.Model, "/") {
			launch.Args = slices.AppendSeq(append(launch.Args, "--provider"), maps.Keys(endpoints))
		}
	}
	launch.Args = append(launch.Args, r.Args...)
	return launch, nil
}

// customProvider is the name of the provider at LLM_BASE_URL.
const customProvider = "endpoint"

// endpoint is a provider in models.json.
type endpoint struct {
	URL    string          `json:"baseUrl"`
	API    string          `json:"api,omitzero"`
	Key    string          `json:"apiKey,omitzero"`
	Models []endpointModel `json:"models,omitzero"`
}

type endpointModel struct {
	ID        string `json:"id"`
	Reasoning bool   `json:"reasoning"`
}

// endpointsOf turns variables into providers, as Pi takes an endpoint only from a file.
func endpointsOf(r *contracts.LaunchRequest) map[string]endpoint {
	endpoints := map[string]endpoint{}
	for _, provider := range []string{"anthropic", "openai", "deepseek"} {
		if url := r.Env[strings.ToUpper(provider)+"_BASE_URL"]; url != "" {
			endpoints[provider] = endpoint{URL: url}
		}
	}
	if url := r.Env["LLM_BASE_URL"]; url != "" {
		// Pi offers no model without a key, even where the server wants none.
		custom := endpoint{URL: url, API: "openai-completions", Key: "none", Models: []endpointModel{{cmp.Or(r.Model, "default"), r.Effort != ""}}}
		if r.Env["LLM_API_KEY"] != "" {
			custom.Key = "$LLM_API_KEY"
		}
		endpoints[customProvider] = custom
	}
	return endpoints
}
