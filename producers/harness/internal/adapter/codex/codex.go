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
		Name: "codex", Title: "Codex", Version: 7, Types: append(nativeTypes(), telemetryTypes()...), Folders: folders, Telemetry: telemetryConfig,
		Aliases:      []string{"codex"},
		ProjectFiles: []string{".codex"},
		Channels: append([]contracts.Channel{
			{Name: channelRollout, Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsProviderErrors: partial,
			})},
			{Name: channelEarly, Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsRequests: unsupported, contracts.ShowsTokens: unsupported,
				contracts.ShowsCompactions: unsupported, contracts.ShowsProviderErrors: unsupported,
				contracts.ShowsTimes: unsupported, contracts.ShowsOutcome: unsupported, contracts.ShowsInterruptions: unsupported,
			})},
			{Name: channelAppServer, Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsCalls: partial, contracts.ShowsDenials: partial, contracts.ShowsTimes: partial,
			})},
			{Name: channelExec, Capabilities: contracts.Supporting(contracts.Capabilities{
				contracts.ShowsCalls: partial, contracts.ShowsDenials: partial, contracts.ShowsSubagents: partial,
				contracts.ShowsPrompts: unsupported, contracts.ShowsDiffs: unsupported, contracts.ShowsRequests: unsupported,
				contracts.ShowsCompactions: unsupported, contracts.ShowsTimes: unsupported, contracts.ShowsInterruptions: unsupported,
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
	isEarlyHeader := !record.Has("type") && record.Has("id", "timestamp", "instructions") && isUUID(record["id"].String())
	return isEarlyHeader || otel.ExportIn(record).HasItemsFrom(telemetryConfig)
}

func (adapter) NewNormalizer(source string) contracts.Normalizer {
	// A rollout's file name ends with its thread's id, which is used if the header is lost. An archived file's name is
	// only the id.
	name, _, _ := strings.Cut(path.Base(source), ".")
	n := &normalizer{}
	id := name[max(len(name)-uuidLength, 0):]
	if isUUID(id) && (id == name || strings.HasPrefix(name, "rollout-")) {
		n.Rollout.idFromName = id
	}
	return n
}

// normalizer detects the format of each record separately, because a source may start at any record.
type normalizer struct {
	Rollout rollout         `json:",omitzero"`
	Exec    execReader      `json:",omitzero"`
	Server  appServer       `json:",omitzero"`
	OTLP    telemetryReader `json:",omitzero"`
}

func (n *normalizer) Normalize(data []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(data, &r); err != nil {
		return err
	}
	isRPCReply := r.Type == "" && len(r.ID) > 0 && (r.Result != nil || len(r.Error) > 0)
	switch {
	case r.Payload != nil:
		n.Rollout.read(&r, out)
	case !r.Empty():
		n.OTLP.Reader.Read(&r.Export, telemetryConfig, out, n.OTLP.read)
	case r.Method != "" || isRPCReply:
		n.Server.read(&r, out)
	case strings.Contains(r.Type, ".") || r.Type == "error":
		n.Exec.read(&r, out)
	default:
		n.Rollout.readEarly(&r, jsonl.As[payload](data), out)
	}
	return nil
}

// emitter emits the events of one record, and fills in the fields that they share.
type emitter struct {
	*contracts.Output
	time      contracts.Time
	turn      string
	inherited bool
	// key identifies a record that may be stored twice.
	key string
	// keys is only set in a rollout.
	keys *keyGenerator
	// foreign is set in a turn that Codex took over from another harness.
	foreign bool
	// timeReplaced is set where a migration has replaced the record's time.
	timeReplaced bool
}

func (s emitter) emit(e contracts.Event) {
	if s.foreign {
		// The other harness did that work, and its own records count it. Here its messages are only injected context.
		if e.Kind != contracts.KindPrompt && e.Kind != contracts.KindReply && e.Kind != contracts.KindInjection {
			return
		}
		e.Kind, e.Name = contracts.KindInjection, "imported"
	}
	e.Time, e.NativeParent, e.Inherited = s.time, s.turn, s.inherited
	if e.Key == "" {
		e.Key = s.keyOf(&e)
	}
	if s.timeReplaced {
		// Rank the event below both revisions that it can have in the file from before the migration.
		e.Revision -= 2
	}
	s.Emit(e)
}

func (s emitter) keyOf(e *contracts.Event) string {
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

// appendBounded appends an entry to a list in a normalizer's state. If the list is full, it drops the oldest entry.
func appendBounded[T any](list []T, entry T, limit int) []T {
	return append(list[max(len(list)+1-limit, 0):], entry)
}
