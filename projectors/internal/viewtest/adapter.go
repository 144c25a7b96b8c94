package viewtest

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

var harness = contracts.Harness{Name: "test", Types: []string{"line"}, Channels: []contracts.Channel{
	{Name: "full", Capabilities: contracts.Supporting(nil)},
	{Name: "bare", Capabilities: contracts.Capabilities{
		contracts.ShowsPrompts: contracts.Available, contracts.ShowsReplies: contracts.Available, contracts.ShowsCalls: contracts.Available,
	}},
}}

// record is a case's line as a native record.
type record struct {
	Session string
	Line    Line
}

// adapter reads the records that [Rig.Record] writes.
type adapter struct{}

func (adapter) Harness() *contracts.Harness               { return &harness }
func (adapter) Recognise(string, jsonl.Fields) bool       { return false }
func (adapter) NewNormalizer(string) contracts.Normalizer { return &adapter{} }

func (*adapter) Normalize(value []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(value, &r); err != nil {
		return err
	}
	out.Session(contracts.Session{ID: r.Session, Channel: r.Line.Values["channel"], Dir: "/work"})
	out.Type("line")
	if r.Line.Verb == "reject" {
		out.Reject("it is forged")
	}
	if isKind(r.Line.Verb) {
		out.Emit(eventOf(r.Line))
	}
	return nil
}

func isKind(verb string) bool { return slices.Contains(contracts.Kinds(), contracts.Kind(verb)) }

// Time returns the time of the line's key at, which counts seconds from noon on 1 March 2026. It is zero without that key.
func (l Line) Time() contracts.Time {
	if l.Values["at"] == "" {
		return 0
	}
	return contracts.TimeOf(time.Date(2026, 3, 1, 12, 0, l.Int("at"), 0, time.UTC))
}

// eventOf returns the event of a line. The line's name is the id of a call, and most keys are the names of the event's fields.
// The keys in, read, write and out give tokens. If one of them is given, the others are 0 unless they are null.
func eventOf(l Line) contracts.Event {
	v := l.Values
	e := contracts.Event{
		Kind: contracts.Kind(l.Verb), Time: l.Time(), Agent: v["agent"], Child: v["child"], Name: v["name"], Text: v["text"], Model: v["model"],
		Call: l.Name, Tool: v["tool"], Command: v["command"], Status: contracts.Status(v["status"]),
		Reason: v["reason"], DeniedBy: contracts.Denier(v["deniedBy"]),
		State: contracts.State(v["state"]), Cause: contracts.Cause(v["cause"]),
		Cumulative: v["cumulative"] == "true", SideRequest: v["sideRequest"] == "true", Asks: v["asks"] == "true",
	}
	if value, err := strconv.ParseFloat(v["value"], 64); err == nil {
		e.Value = &value
	}
	if v["in"]+v["read"]+v["write"]+v["out"] != "" {
		count := func(key string) contracts.Count {
			if v[key] == "null" {
				return contracts.Count{}
			}
			return contracts.Known(int64(l.Int(key)))
		}
		e.Usage = contracts.Usage{
			Input: count("in"), CacheRead: count("read"), CacheWrite: count("write"), Output: count("out"),
			Tier: v["tier"], NotFinal: v["notFinal"] == "true",
		}
	}
	if e.Kind == contracts.KindCall {
		e.Action = cmp.Or(contracts.Action(v["action"]), contracts.ActionShell)
		e.Input = []byte(v["command"] + v["path"])
	}
	if v["path"] != "" {
		e.Action = contracts.ActionEdit
		e.Changes = []contracts.Change{{Path: v["path"], Op: contracts.OpUpdate}}
	}
	return e
}
