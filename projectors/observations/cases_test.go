package observations

import (
	"fmt"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/internal/viewtest"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// TestCases runs testdata/*.txtar. Package viewtest gives the notation and the prices, and these verbs are about the session A:
//
//	launched model=…   a study's runner launched the attempt with this model
//	expect NAME=…      the observations are N, >=N or null. Each also has NAME.reason, NAME.lacking and NAME.rateDate
//	explain NAME …     the answer to the query for an observation
//	stored …           the view's [Measured]
//	exported …         what [Observations.FillExport] fills in
func TestCases(t *testing.T) {
	viewtest.RunCases(t, func(t *testing.T, lines []viewtest.Line) {
		rig, id := viewtest.NewRig(t), viewtest.AttemptID("A")
		o := New(rig.Events)
		rig.Start(o.Serve, o.Projector())
		read := func() (measured Measured, exported export.Results) {
			viewtest.Check(t, rig.Pipeline.Read(t.Context(), Name, func(views worker.Views) error {
				measured, _ = Of(views, id)
				o.FillExport(views, rig.Events.Open(views, id), &exported)
				return nil
			}))
			return measured, exported
		}
		for _, l := range lines {
			switch l.Verb {
			case "launched":
				a := study.Attempt{Binding: viewtest.Binding("A"), Model: l.Values["model"]}
				viewtest.Check(t, streams.Append(t.Context(), rig.Log, study.FactRun, a.Key(), a))
			case "expect":
				measured, _ := read()
				l.Expect(t, format(measured.Row.Observations))
			case "explain":
				l.Expect(t, explain(t, rig, l.Name))
			case "stored":
				measured, _ := read()
				l.Expect(t, measured)
			case "exported":
				_, exported := read()
				l.Expect(t, exported)
			default:
				rig.Record(l)
			}
		}
	})
}

func explain(t *testing.T, rig *viewtest.Rig, name string) (found query.ExplainedObservation) {
	for row, err := range streams.Ask(t.Context(), rig.Conn, query.Observations, viewtest.AttemptID("A")) {
		viewtest.Check(t, err)
		if row.Name == name {
			found = row
		}
	}
	return found
}

func format(all map[string]contracts.Observation) map[string]any {
	formatted := map[string]any{}
	for name, o := range all {
		switch {
		case o.Value == nil:
			formatted[name] = nil
		case o.Lacking > 0:
			formatted[name] = fmt.Sprint(">=", *o.Value)
		default:
			formatted[name] = *o.Value
		}
		formatted[name+".reason"] = o.Reason
		formatted[name+".lacking"] = o.Lacking
		formatted[name+".rateDate"] = o.RateDate
	}
	return formatted
}
