package summary

import (
	"strconv"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/viewtest"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/streams"
)

// TestCases runs testdata/*.txtar. Package viewtest gives the notation and the prices, and these verbs are about the session A:
//
//	summary …      the answer to the query for its summary
//	turn N …       a turn of that
//	event ORDER …  the answer to the query for its event in that place
func TestCases(t *testing.T) {
	viewtest.RunCases(t, func(t *testing.T, lines []viewtest.Line) {
		rig, id := viewtest.NewRig(t), viewtest.AttemptID("A")
		h := Handler{Events: rig.Events, Observations: observations.New(rig.Events)}
		rig.Start(h.Serve, h.Observations.Projector())
		summary := func() *query.AttemptSummary {
			s, err := streams.One(t.Context(), rig.Conn, query.Summary, id)
			viewtest.Check(t, err)
			return s
		}
		for _, l := range lines {
			number, _ := strconv.Atoi(l.Name)
			switch l.Verb {
			case "summary":
				l.Expect(t, summary())
			case "turn":
				l.Expect(t, summary().Turns[number-1])
			case "event":
				detail, err := streams.One(t.Context(), rig.Conn, query.Event, eventAt(t, rig, id, number).ID)
				viewtest.Check(t, err)
				l.Expect(t, detail)
			default:
				rig.Record(l)
			}
		}
	})
}

func eventAt(t *testing.T, rig *viewtest.Rig, attempt string, order int) (found contracts.Event) {
	viewtest.Check(t, rig.Pipeline.Read(t.Context(), observations.Name, func(views worker.Views) error {
		for e := range rig.Events.Open(views, attempt).Events() {
			if e.Order == order {
				found = *e
			}
		}
		return nil
	}))
	return found
}
