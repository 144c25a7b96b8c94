package harbor

import (
	"cmp"
	"io/fs"
	"path"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/bundlefile"
)

var harness = &contracts.Harness{
	Name: "harbor", Title: "Harbor trial", Version: 3,
	Channels: []contracts.Channel{{Name: "result", Concludes: true, Capabilities: contracts.Capabilities{
		contracts.ShowsOutcome: contracts.Available, contracts.ShowsTimes: contracts.Available, contracts.ShowsTokens: contracts.Partial,
	}}},
	Types: []string{"trial"},
}

const (
	resultFile = "result.json"
	// headSize is how much of result.json is read to identify a trial. The identifying fields come first, and token ids
	// for training can make the rest very long.
	headSize = 64 << 10
)

type adapter struct{}

// New returns the adapter for Harbor, which is a [contracts.Bundler].
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return harness }

// Recognise does not claim a job's own result.json, which has these fields only inside its list of trials.
func (adapter) Recognise(_ string, r jsonl.Fields) bool {
	return r["task_name"].IsString() && r["trial_name"].IsString() &&
		(r.Has("trial_uri") || r.Has("task_checksum") || r.Has("agent_info") || r.Has("verifier_result"))
}

func (adapter) NewNormalizer(string) contracts.Normalizer { return new(normalizer) }

func (a adapter) Bundle(dir fs.FS, names []string) (*contracts.Bundle, error) {
	head, err := bundlefile.Head(dir, names, resultFile, headSize)
	if err != nil {
		return nil, err
	}
	for r := range jsonl.Sniff(head) {
		if a.Recognise(resultFile, r) {
			return &contracts.Bundle{Session: cmp.Or(r["id"].String(), r["trial_name"].String()), Role: role}, nil
		}
	}
	return nil, nil
}

func role(name string) contracts.FileRole {
	name = bundlefile.Name(name)
	parts := strings.Split(name, "/")
	if len(parts) > 2 && parts[0] == "steps" {
		parts = parts[2:]
	}
	switch base := path.Base(name); {
	case name == resultFile:
		return contracts.FileOwn
	// Harbor puts an agent's home folder below agent/, and the agent may keep its login there.
	case base == "auth.json" || base == ".credentials.json" || base == "oauth_creds.json" || base == ".env":
		return contracts.FileIgnored
	case parts[0] == "agent":
		return contracts.FileNative
	default:
		// A transcript among the artifacts is something that the agent produced, and not a record of the agent's work.
		return contracts.FileOpaque
	}
}
