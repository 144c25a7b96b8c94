package humanish

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// document is a run bundle or its ledgers. Its raw parts become records.
type document struct {
	Schema    string         `json:"schema"`
	RunID     string         `json:"runId"`
	Mode      string         `json:"mode"`
	CreatedAt contracts.Time `json:"createdAt"`
	Lab       struct {
		ID string `json:"id"`
	} `json:"lab"`
	Scenario     jsonl.Raw   `json:"scenario"`
	Streams      []stream    `json:"streams"`
	Events       []jsonl.Raw `json:"events"`
	Review       jsonl.Raw   `json:"review"`
	AdapterScore jsonl.Raw   `json:"adapterScore"`
	Cost         struct {
		Breakdown []jsonl.Raw          `json:"breakdown"`
		Lines     map[string]jsonl.Raw `json:"lines"`
	} `json:"cost"`
}

// stream is a lane. It has a LiveActor while it runs, and neither in a dry run.
type stream struct {
	ID        string `json:"id"`
	LaneID    string `json:"laneId"`
	Actor     *trace `json:"actor"`
	LiveActor *trace `json:"liveActor"`
}

// normalizer remembers nothing, as each document is whole.
type normalizer struct{}

func (*normalizer) Normalize(data []byte, out *contracts.Output) error {
	var d document
	if err := jsonl.Decode(data, &d); err != nil {
		return err
	}
	switch w := (writer{out: out}); d.Schema {
	case schemaRun:
		w.run(&d)
	case schemaTrace:
		t := jsonl.As[trace](data)
		out.Session(contracts.Session{ID: cmp.Or(t.IDs.Session, t.IDs.Thread)})
		w.trace(&t)
		w.estimate(t.EstimatedCost)
	case schemaLedgers:
		w.ledger(d.Cost.Lines)
	}
	out.Type(d.Schema)
	return nil
}

// writer emits the events of a run, or of one of its lanes.
type writer struct {
	out   *contracts.Output
	agent string
}

// part makes a record of a part of the document, and reports whether there is one.
func (w writer) part(name string, raw jsonl.Raw) bool {
	if len(raw) == 0 {
		return false
	}
	w.out.Element(raw)
	w.out.Type("part/" + name)
	return true
}

func (w writer) emit(e contracts.Event) {
	e.Agent = w.agent
	w.out.Emit(e)
}

func (w writer) run(d *document) {
	w.out.Session(contracts.Session{ID: d.RunID})
	if w.part("scenario", d.Scenario) {
		scenario := jsonl.As[jsonl.Fields](d.Scenario)
		w.out.Label("task", scenario["id"].String())
		w.emit(contracts.Event{Kind: contracts.KindPrompt, Time: d.CreatedAt, Text: scenario["goal"].String()})
	}
	w.out.Label("mode", d.Mode)
	w.out.Label("lab", d.Lab.ID)
	for _, raw := range d.Events {
		if w.part("event", raw) {
			e := jsonl.As[jsonl.Fields](raw)
			w.emit(contracts.Event{
				Kind: contracts.KindNotice, Time: jsonl.As[contracts.Time](e["at"]), NativeID: e["id"].String(),
				Name: e["type"].String(), Text: e["message"].String(),
			})
		}
	}
	ending := w.lanes(d)
	for _, line := range d.Cost.Breakdown {
		w.estimate(line)
	}
	w.score(d.AdapterScore)
	if w.part("review", d.Review) {
		// The verdict rests on what the actors said of themselves, so it does not verify the run.
		w.out.Label("verdict", jsonl.As[jsonl.Fields](d.Review)["verdict"].String())
	}
	if ending.Kind != "" {
		w.emit(ending)
	}
}

// lanes reads a lone actor as the main agent, and several as subagents. For those
// it returns the run's outcome: that of the first lane that did not complete.
func (w writer) lanes(d *document) (ending contracts.Event) {
	var lanes []stream
	unfinished := false
	for _, s := range d.Streams {
		unfinished = unfinished || s.Actor == nil && s.LiveActor != nil
		if s.Actor = cmp.Or(s.Actor, s.LiveActor); s.Actor != nil {
			lanes = append(lanes, s)
		}
	}
	if len(lanes) == 0 && d.Mode == "live" {
		w.out.Gap("the run has no actor trace")
	}
	var last contracts.Time
	for _, s := range lanes {
		lane := w
		if len(lanes) > 1 {
			lane.agent = cmp.Or(s.LaneID, s.ID, "lane")
		}
		lane.trace(s.Actor)
		if len(d.Cost.Breakdown) == 0 { // which would repeat it
			lane.estimate(s.Actor.EstimatedCost)
		}
		if ending.Kind == "" || ending.State == contracts.StateCompleted {
			ending = s.Actor.outcome()
		}
		last = max(last, s.Actor.CompletedAt)
	}
	if len(lanes) < 2 || unfinished {
		return contracts.Event{}
	}
	ending.Time = last
	return ending
}
