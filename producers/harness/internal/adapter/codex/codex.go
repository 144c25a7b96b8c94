package codex

import (
	"cmp"
	"path"
	"path/filepath"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/internal/otel"
)

const (
	channelRollout   = "rollout"
	channelEarly     = "early-rollout"
	channelAppServer = "app-server"
	channelExec      = "exec"
)

type adapter struct{ harness *contracts.Harness }

// New returns the adapter for Codex.
func New() contracts.Adapter {
	const partial, unsupported = contracts.Partial, contracts.Unsupported
	return adapter{&contracts.Harness{
		Name: "codex", Title: "Codex", Version: 5, Types: append(nativeTypes(), telemetryTypes()...), Folders: folders, Telemetry: exports,
		ProjectFiles: []string{".codex"},
		Channels: append([]contracts.Channel{
			{Name: channelRollout, Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsProviderErrors: partial,
			})},
			{Name: channelEarly, Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsRequests: unsupported, contracts.ShowsTokens: unsupported,
				contracts.ShowsCompactions: unsupported, contracts.ShowsProviderErrors: unsupported,
				contracts.ShowsTimes: unsupported, contracts.ShowsOutcome: unsupported,
			})},
			{Name: channelAppServer, Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsCalls: partial, contracts.ShowsDenials: partial, contracts.ShowsTimes: partial,
			})},
			{Name: channelExec, Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsCalls: partial, contracts.ShowsDenials: partial, contracts.ShowsSubagents: partial,
				contracts.ShowsPrompts: unsupported, contracts.ShowsDiffs: unsupported, contracts.ShowsRequests: unsupported,
				contracts.ShowsCompactions: unsupported, contracts.ShowsTimes: unsupported,
			})},
		}, telemetryChannels()...),
	}}
}

func folders(home string, getenv func(string) string) []string {
	root := cmp.Or(getenv("CODEX_HOME"), filepath.Join(home, ".codex"))
	return []string{filepath.Join(root, "sessions"), filepath.Join(root, "archived_sessions")}
}

func (a adapter) Harness() *contracts.Harness { return a.harness }

func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	switch record["type"].String() {
	case "session_meta", "turn_context", "response_item", "event_msg":
		return record.Has("timestamp", "payload")
	case "thread.started":
		return record.Has("thread_id")
	case "item.started", "item.completed":
		return strings.HasPrefix(jsonl.As[item](record["item"]).ID, "item_")
	}
	switch record["method"].String() {
	case "thread/started", "turn/started", "item/started", "item/completed":
		p := jsonl.As[params](record["params"])
		return p.ThreadID != "" || p.Thread.ID != ""
	}
	if record.Has("id", "result") {
		reply := jsonl.As[params](record["result"])
		return reply.CodexHome != "" || reply.Thread.CLIVersion != ""
	}
	return !record.Has("type") && record.Has("id", "timestamp", "instructions") && isUUID(record["id"].String()) ||
		otel.ExportIn(record).From(exports)
}

func (adapter) NewNormalizer(source string) contracts.Normalizer {
	// A rollout's name ends in its thread's id, which stands in for a lost header. Archives keep only the id.
	name, _, _ := strings.Cut(path.Base(source), ".")
	n := &normalizer{}
	if id := name[max(len(name)-uuidLength, 0):]; isUUID(id) && (id == name || strings.HasPrefix(name, "rollout-")) {
		n.Rollout.named = id
	}
	return n
}

// normalizer tells the forms apart record by record, as a source may start anywhere.
type normalizer struct {
	Rollout rollout   `json:",omitzero"`
	Exec    exec      `json:",omitzero"`
	Server  appServer `json:",omitzero"`
	OTLP    exported  `json:",omitzero"`
}

func (n *normalizer) Normalize(data []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(data, &r); err != nil {
		return err
	}
	switch {
	case r.Payload != nil:
		n.Rollout.read(&r, out)
	case !r.Empty():
		n.OTLP.Reader.Read(&r.Export, exports, out, n.OTLP.read)
	case r.Method != "" || r.Type == "" && len(r.ID) > 0 && (r.Result != nil || len(r.Error) > 0):
		n.Server.read(&r, out)
	case strings.Contains(r.Type, ".") || r.Type == "error":
		n.Exec.read(&r, out)
	default:
		n.Rollout.readEarly(&r, jsonl.As[payload](data), out)
	}
	return nil
}

// sink stamps the events of one record with what they share.
type sink struct {
	*contracts.Output
	time      contracts.Time
	turn      string
	inherited bool
	// key identifies a record that may be stored twice.
	key string
	// keys is set in a rollout.
	keys *keys
	// imported is set in a turn that Codex took over from another harness.
	imported bool
	// undated is set where a migration has replaced the record's time.
	undated bool
}

func (s sink) emit(e contracts.Event) {
	if s.imported {
		// The other harness did that work, and its own records count it. Here it is context.
		if e.Kind != contracts.KindPrompt && e.Kind != contracts.KindReply && e.Kind != contracts.KindInjection {
			return
		}
		e.Kind, e.Name = contracts.KindInjection, "imported"
	}
	e.Time, e.NativeParent, e.Inherited = s.time, s.turn, s.inherited
	if e.Key == "" {
		e.Key = s.keyOf(&e)
	}
	if s.undated {
		e.Revision -= 2 // below either revision that the same event has in the file as it was
	}
	s.Emit(e)
}

func (s sink) keyOf(e *contracts.Event) string {
	switch {
	case s.key != "":
		return s.key + e.Call
	case s.keys != nil:
		return s.keys.next(e, s.time)
	}
	return ""
}

const uuidLength = 36

func isUUID(id string) bool { return len(id) == uuidLength && strings.Count(id, "-") == 4 }

// remember appends to a list that a normalizer keeps, forgetting the oldest
// entry of a full one.
func remember[T any](list []T, entry T, limit int) []T {
	return append(list[max(len(list)+1-limit, 0):], entry)
}
