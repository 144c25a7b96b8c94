package agentskit

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

var harness = contracts.Harness{
	Name: "agentskit", Title: "AgentsKit verification gate", Version: 2,
	Channels: []contracts.Channel{{Name: "events", Capabilities: contracts.Capabilities{
		// Only an agent that the gate's recorder wraps has its calls in the log.
		contracts.ShowsCalls: contracts.Partial, contracts.ShowsFailures: contracts.Partial, contracts.ShowsDenials: contracts.Partial,
		contracts.ShowsTimes: contracts.Available, contracts.ShowsOutcome: contracts.Available,
	}}},
	Types: []string{
		"run.created", "state.transitioned", "context.attached", "verification.completed", "artifact.recorded",
		"approval.recorded", "authorization.recorded",
		"session.started", "session.resumed", "session.ended", "agent.turn.started", "policy.evaluated",
		"tool.approval.requested", "tool.approval.recorded", "tool.requested", "tool.execution.started",
		"tool.recovery.recorded", "tool.blocked", "tool.completed", "tool.failed",
	},
}

type adapter struct{}

// New returns the adapter for the event logs of AgentsKit's verification gate.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return &harness }

func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	return string(record["schemaVersion"]) == "1" && record.Has("runId", "sequence", "at", "sourceRevision", "configHash")
}

func (adapter) NewNormalizer(string) contracts.Normalizer { return &normalizer{} }
