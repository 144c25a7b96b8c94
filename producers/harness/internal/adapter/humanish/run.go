package humanish

import (
	"cmp"
	"slices"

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
	Subject struct {
		State struct {
			Provenance string `json:"provenance"`
		} `json:"state"`
	} `json:"subject"`
	AttributionClass string       `json:"attributionClass"`
	SharedWorld      jsonl.Raw    `json:"sharedWorld"`
	Simulations      []simulation `json:"simulations"`
	Scenario         jsonl.Raw    `json:"scenario"`
	Streams          []stream     `json:"streams"`
	Events           []jsonl.Raw  `json:"events"`
	Review           jsonl.Raw    `json:"review"`
	AdapterScore     jsonl.Raw    `json:"adapterScore"`
	Cost             struct {
		Breakdown []jsonl.Raw          `json:"breakdown"`
		Lines     map[string]jsonl.Raw `json:"lines"`
	} `json:"cost"`
}

type simulation struct {
	ID string `json:"id"`
}

// stream is a lane. It has a LiveActor while it runs and an Actor afterwards. In a dry run it has neither.
type stream struct {
	ID        string `json:"id"`
	LaneID    string `json:"laneId"`
	Actor     *trace `json:"actor"`
	LiveActor *trace `json:"liveActor"`
}

// normalizer has no state, because each document is self-contained.
type normalizer struct{}

func (*normalizer) Normalize(data []byte, out *contracts.Output) error {
	var d document
	if err := jsonl.Decode(data, &d); err != nil {
		return err
	}
	em := emitter{out: out, live: d.Mode == "live" || d.Schema == schemaTrace}
	switch d.Schema {
	case schemaRun:
		em.readRun(&d)
	case schemaTrace:
		t := jsonl.As[trace](data)
		out.Session(contracts.Session{ID: cmp.Or(t.IDs.Session, t.IDs.Thread)})
		em.readTrace(&t)
		em.readEstimate(t.EstimatedCost)
	case schemaLedgers:
		em.readLedger(d.Cost.Lines)
	}
	out.Type(d.Schema)
	return nil
}

// emitter emits the events of a run, or of one of its lanes.
type emitter struct {
	out   *contracts.Output
	agent string
	// live says that the actors really ran, so that one which did nothing has not reached its goal.
	live bool
}

// startRecord starts a record for a member of the document, and reports whether the member is present.
func (em emitter) startRecord(name string, raw jsonl.Raw) bool {
	if len(raw) == 0 {
		return false
	}
	em.out.Element(raw)
	em.out.Type("part/" + name)
	return true
}

func (em emitter) emit(e contracts.Event) {
	e.Agent = em.agent
	em.out.Emit(e)
}

func (em emitter) readRun(d *document) {
	em.out.Session(contracts.Session{ID: d.RunID})
	if em.startRecord("scenario", d.Scenario) {
		scenario := jsonl.As[jsonl.Fields](d.Scenario)
		em.out.Label("task", scenario["id"].String())
		em.emit(contracts.Event{Kind: contracts.KindPrompt, Time: d.CreatedAt, Text: scenario["goal"].String()})
	}
	em.out.Label("mode", d.Mode)
	em.out.Label("lab", d.Lab.ID)
	for _, raw := range d.Events {
		if em.startRecord("event", raw) {
			e := jsonl.As[jsonl.Fields](raw)
			em.emit(contracts.Event{
				Kind: contracts.KindNotice, Time: jsonl.As[contracts.Time](e["at"]), NativeID: e["id"].String(),
				Name: e["type"].String(), Text: e["message"].String(),
			})
		}
	}
	outcome := em.readLanes(d)
	for _, line := range d.Cost.Breakdown {
		em.readEstimate(line)
	}
	lack := d.passLack()
	em.readScore(d.AdapterScore, lack)
	if em.startRecord("review", d.Review) {
		// The verdict rests on what the actors said of themselves, so it does not verify the run.
		em.out.Label("verdict", em.accepted(jsonl.As[jsonl.Fields](d.Review)["verdict"].String(), lack))
	}
	if outcome.Kind != "" {
		em.emit(outcome)
	}
}

// passLack says why a live run's evidence would not support a pass, or returns "".
func (d *document) passLack() string {
	if d.Mode != "live" {
		return ""
	}
	if slices.ContainsFunc(d.Streams, func(s stream) bool { return s.Actor != nil && s.Actor.passedIdle() }) {
		return "a lane that is said to have reached its goal did nothing"
	}
	return d.worldLack()
}

// accepted returns a verdict as it stands, unless it is a pass for which the evidence lacks something.
func (em emitter) accepted(verdict, lack string) string {
	if verdict != "pass" || lack == "" {
		return verdict
	}
	em.out.Gap("its pass is not accepted, as " + lack)
	return "unproven"
}

// readLanes reads a single actor as the main agent, and several actors as subagents. For several actors it returns the
// run's outcome, which is the outcome of the first lane that did not complete, if there is one.
func (em emitter) readLanes(d *document) (outcome contracts.Event) {
	var lanes []stream
	unfinished := false
	for _, s := range d.Streams {
		unfinished = unfinished || s.Actor == nil && s.LiveActor != nil
		s.Actor = cmp.Or(s.Actor, s.LiveActor)
		if s.Actor != nil {
			lanes = append(lanes, s)
		}
	}
	if len(lanes) == 0 && d.Mode == "live" {
		em.out.Gap("the run has no actor trace")
	}
	var last contracts.Time
	for _, s := range lanes {
		lane := em
		if len(lanes) > 1 {
			lane.agent = cmp.Or(s.LaneID, s.ID, "lane")
		}
		lane.readTrace(s.Actor)
		// The run's cost breakdown would repeat the actor's estimate.
		if len(d.Cost.Breakdown) == 0 {
			lane.readEstimate(s.Actor.EstimatedCost)
		}
		if outcome.Kind == "" || outcome.State == contracts.StateCompleted {
			outcome = s.Actor.outcome(em.live)
		}
		last = max(last, s.Actor.CompletedAt)
	}
	if len(lanes) < 2 || unfinished {
		return contracts.Event{}
	}
	outcome.Time = last
	return outcome
}
