// Package browser reads the records that ebo itself writes for a lab's lane. [study.LaneRecord] is their format.
package browser

import (
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/study"
)

var harness = contracts.Harness{
	Name: study.BrowserHarness, Title: "A lab's browser", Version: 2,
	Channels: []contracts.Channel{{Name: "steps", Capabilities: contracts.Capabilities{
		contracts.ShowsPrompts: contracts.Available, contracts.ShowsReplies: contracts.Available,
		contracts.ShowsCalls: contracts.Available, contracts.ShowsArguments: contracts.Partial,
		contracts.ShowsOutput: contracts.Partial, contracts.ShowsFailures: contracts.Available,
		contracts.ShowsRequests: contracts.Available, contracts.ShowsTokens: contracts.Available,
		contracts.ShowsTimes: contracts.Available, contracts.ShowsOutcome: contracts.Available,
	}}},
	Types: []string{"start", "prompt", "opened", "response", "action", "result", "blocked", "dialog", "reached", "end"},
}

type adapter struct{}

// New returns the adapter for a lab's browser.
func New() contracts.Adapter { return adapter{} }

func (adapter) Harness() *contracts.Harness { return &harness }

func (adapter) Recognise(_ string, record jsonl.Fields) bool {
	return record["schema"].String() == study.LaneSchema
}

func (adapter) NewNormalizer(string) contracts.Normalizer { return &normalizer{} }

type normalizer struct{}

func (*normalizer) Normalize(record []byte, out *contracts.Output) error {
	var r study.LaneRecord
	if err := jsonl.Decode(record, &r); err != nil {
		return err
	}
	out.Type(string(r.Type))
	emit := func(e contracts.Event) {
		e.Time = r.Time
		out.Emit(e)
	}
	count := func(name string, n float64) {
		emit(contracts.Event{Kind: contracts.KindMeasure, Name: name, Value: &n})
	}
	switch r.Type {
	case study.LaneStart:
		out.Session(contracts.Session{Version: r.Version})
		emit(contracts.Event{Kind: contracts.KindStart})
		if r.Usage != nil {
			emit(contracts.Event{Kind: contracts.KindUsage, Usage: *r.Usage})
		}
		// A measure that is never emitted would be unknown, and not zero.
		for _, affordance := range study.Affordances() {
			count(affordance.Measure(), 0)
		}
		count("affordance_total", 0)
		count("affordance_shortcuts", 0)
		count(study.BlockedAddresses, 0)
	case study.LanePrompt:
		emit(contracts.Event{Kind: contracts.KindPrompt, Text: r.Text})
	case study.LaneOpened:
		emit(contracts.Event{Kind: contracts.KindNotice, Name: string(r.Type), Text: r.URL, Screenshot: r.Screenshot})
	case study.LaneResponse:
		response := contracts.Event{Kind: contracts.KindResponse, Model: r.Model}
		if r.Usage != nil {
			response.Usage = *r.Usage
		}
		emit(response)
		if r.Text != "" {
			emit(contracts.Event{Kind: contracts.KindReply, Text: r.Text})
		}
	case study.LaneAction:
		emit(contracts.Event{
			Kind: contracts.KindCall, Call: strconv.Itoa(r.Action), Tool: r.Name, Action: contracts.ActionScreen,
			Name: string(r.Affordance), Text: r.Text, Input: []byte(r.Text),
		})
		count(r.Affordance.Measure(), 1)
		count("affordance_total", 1)
		if r.Affordance.Shortcut() {
			count("affordance_shortcuts", 1)
		}
	case study.LaneResult:
		emit(resultOf(&r))
	case study.LaneBlocked:
		emit(contracts.Event{Kind: contracts.KindNotice, Name: "blocked", Status: contracts.StatusDenied, Text: r.URL})
		count(study.BlockedAddresses, 1)
	case study.LaneReached:
		emit(contracts.Event{Kind: contracts.KindNotice, Name: string(r.Type), Status: contracts.StatusOK, Text: r.Name})
	case study.LaneDialog:
		emit(contracts.Event{Kind: contracts.KindNotice, Name: string(r.Type), Text: r.Name})
	case study.LaneEnd:
		outcome := r.Ending.Outcome()
		out.Label("ending", string(r.Ending))
		emit(contracts.Event{Kind: contracts.KindOutcome, State: outcome.State, Cause: outcome.Cause, Text: r.Text})
	}
	return nil
}

func resultOf(r *study.LaneRecord) contracts.Event {
	e := contracts.Event{
		Kind: contracts.KindResult, Call: strconv.Itoa(r.Action), Status: contracts.StatusOK,
		Text: strings.TrimSpace(r.Text + "\n" + r.URL), Screenshot: r.Screenshot,
	}
	if r.Failed {
		e.Status = contracts.StatusFailed
	}
	return e
}
