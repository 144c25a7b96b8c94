package opencode

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/argv"
)

var _ contracts.Launcher = adapter{}

var reserved = argv.Reserved{
	"--format": argv.Recording, "--attach": argv.Recording, "--dir": argv.Workspace,
	"--model": argv.Model, "-m": argv.Model, "--variant": argv.Effort,
	"--auto": argv.Permission, "--yolo": argv.Permission, "--dangerously-skip-permissions": argv.Permission,
	"--password": argv.Secret, "-p": argv.Secret,
}

func (adapter) Program() contracts.Program {
	return contracts.Program{Name: "opencode", Install: "npm install -g opencode-ai", VersionArgs: []string{"--version"}}
}

// Check leaves the effort to OpenCode, since each model has variants of its own.
func (adapter) Check(s contracts.LaunchSettings) error {
	return cmp.Or(contracts.SettingPermission.OneOf(s.Permission, "auto", "default"), reserved.Check(s))
}

const configFolder = ".config/opencode"

// pluginKit makes OpenCode take its package for plugins as installed. It would otherwise fetch that from npm at each start.
var pluginKit = []contracts.HomeFile{
	{Path: configFolder + "/node_modules/.keep"},
	{Path: configFolder + "/package-lock.json", Content: []byte(`{"packages":{"":{"dependencies":{"@opencode-ai/plugin":"*"}}}}`)},
}

// effortCheck is a plugin that fails a request if the model lacks the variant that was asked for. OpenCode would ignore it, and still record it.
var effortCheck = contracts.HomeFile{Path: configFolder + "/plugins/effort.js", Content: []byte(`export const Effort = async () => ({
  "chat.params": async ({ model, message }) => {
    const asked = message.model?.variant ?? message.variant, known = Object.keys(model.variants ?? {});
    if (asked && asked !== "default" && !known.includes(asked)) {
      throw new Error("the model " + model.id + " has no effort " + asked + "; it has " + (known.join(", ") || "none"));
    }
  },
});
`)}

func (adapter) Launch(r *contracts.LaunchRequest) (*contracts.Launch, error) {
	providers, model := providersOf(r)
	config, err := json.Marshal(map[string]any{"provider": providers, "share": "disabled", "snapshot": false}, json.Deterministic(true))
	if err != nil {
		return nil, err
	}
	// Without a title, OpenCode asks a model for one, and does not record that request.
	args := []string{"run", "--format", "json", "--title", defaultTitle + "study"}
	if r.Permission != "default" {
		args = append(args, "--auto")
	}
	files := slices.Clone(pluginKit)
	if r.Effort != "" {
		files = append(files, effortCheck)
	}
	const database = dataFolder + "/opencode.db"
	return &contracts.Launch{
		Args: slices.Concat(args, argv.Option("--model", model), argv.Option("--variant", r.Effort), r.Args),
		Env: map[string]string{
			"OPENCODE_DB": filepath.Join(r.Home, database), "PWD": r.Workspace,
			"OPENCODE_DISABLE_AUTOUPDATE": "1", "OPENCODE_DISABLE_MODELS_FETCH": "1", "OPENCODE_DISABLE_LSP_DOWNLOAD": "1",
		},
		Files: append(files, contracts.HomeFile{Path: configFolder + "/opencode.json", Content: config}),
		// An argument with spaces would reach the model in quotes.
		Stdin: r.Prompt,
		// Only the database is named, because a login would lie beside it.
		Sessions: []string{database},
	}, nil
}

// customProvider is the name of the provider at LLM_BASE_URL.
const customProvider = "endpoint"

type provider struct {
	Package string              `json:"npm,omitzero"`
	Options map[string]string   `json:"options,omitzero"`
	Models  map[string]struct{} `json:"models,omitzero"`
}

// providersOf turns variables into providers, and returns the model with its provider's name before it.
func providersOf(r *contracts.LaunchRequest) (providers map[string]provider, model string) {
	providers, model = map[string]provider{}, r.Model
	if url := r.Env["ANTHROPIC_BASE_URL"]; url != "" {
		// Unlike Anthropic's own client, OpenCode expects the API's version in the URL.
		providers["anthropic"] = provider{Options: map[string]string{"baseURL": strings.TrimSuffix(strings.TrimSuffix(url, "/"), "/v1") + "/v1"}}
	}
	if url := r.Env["OPENAI_BASE_URL"]; url != "" {
		providers["openai"] = provider{Options: map[string]string{"baseURL": url}}
	}
	if url := r.Env["LLM_BASE_URL"]; url != "" {
		providers[customProvider] = provider{Package: "@ai-sdk/openai-compatible", Options: map[string]string{"baseURL": url, "apiKey": "{env:LLM_API_KEY}"}}
		model = customProvider + "/" + cmp.Or(model, "default")
	}
	for _, name := range []string{"anthropic", "openai"} {
		if model != "" && !strings.Contains(model, "/") && r.Env[strings.ToUpper(name)+"_API_KEY"] != "" {
			model = name + "/" + model
		}
	}
	// OpenCode refuses a model that is not in its list, which is not fetched.
	if name, id, named := strings.Cut(model, "/"); named {
		p := providers[name]
		p.Models = map[string]struct{}{id: {}}
		providers[name] = p
	}
	return providers, model
}
