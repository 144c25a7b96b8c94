package humanish

import (
	"io/fs"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/bundlefile"
)

const (
	schemaRun     = "humanish.run-bundle.v1"
	schemaTrace   = "humanish.actor-trace.v1"
	schemaLedgers = "humanish.terminal-ledgers.v1"

	runFile     = "run.json"
	ledgersFile = "terminal-ledgers.json"
	// headSize is how many bytes of run.json are searched for its schema and id.
	headSize = 1 << 20
)

var harness = contracts.Harness{
	Name: "humanish", Title: "humanish", Version: 2,
	Channels: []contracts.Channel{{Name: "evidence", Capabilities: contracts.Capabilities{
		contracts.ShowsPrompts: contracts.Partial, contracts.ShowsReplies: contracts.Available,
		contracts.ShowsCalls: contracts.Partial, contracts.ShowsArguments: contracts.Partial,
		contracts.ShowsOutput: contracts.Partial, contracts.ShowsFailures: contracts.Partial,
		contracts.ShowsTokens: contracts.Partial, contracts.ShowsDenials: contracts.Partial,
		contracts.ShowsSubagents: contracts.Available, contracts.ShowsTimes: contracts.Partial,
		contracts.ShowsOutcome: contracts.Available,
	}}},
	Types: []string{
		schemaRun, schemaTrace, schemaLedgers, "part/*",
		"item/message", "item/reasoning", "item/tool_call", "item/command", "item/file_change",
		"item/ui_action", "item/approval", "item/screenshot", "item/plan", "item/notice",
	},
}

type adapter struct{}

// New returns the adapter for humanish. It is also a [contracts.Bundler].
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return &harness }

func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	schema := record["schema"].String()
	return schema == schemaRun || schema == schemaTrace
}

func (adapter) NewNormalizer(string) contracts.Normalizer { return &normalizer{} }

// Bundle claims a run's folder. Otherwise its actor files would be imported separately, and the traces in run.json
// would count twice.
func (adapter) Bundle(dir fs.FS, names []string) (*contracts.Bundle, error) {
	head, err := bundlefile.Head(dir, names, runFile, headSize)
	if err != nil {
		return nil, err
	}
	for record := range jsonl.Sniff(head) {
		if id := record["runId"].String(); id != "" && record["schema"].String() == schemaRun {
			return &contracts.Bundle{Session: id, Role: role}, nil
		}
	}
	return nil, nil
}

func role(name string) contracts.FileRole {
	name = bundlefile.Name(name)
	switch {
	case name == runFile || name == ledgersFile:
		return contracts.FileOwn
	case strings.HasPrefix(name, "observer/"): // a web page that is generated from the other files
		return contracts.FileIgnored
	default:
		return contracts.FileOpaque
	}
}
