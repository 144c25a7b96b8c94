package studies_test

import (
	"cmp"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/internal/viewtest"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/streams"
)

// TestCases runs testdata/*.txtar. Package viewtest gives the notation and the prices. The study s has the task t and the condition c.
// The revision is r1, the trial 1 and the runner p, unless a line gives revision=, trial= or runner=. These verbs append facts:
//
//	freeze trials=N                      the study is run
//	claim A at=… number=N retryOf=B      a runner claims a run for the attempt of the session A
//	launch A                             it launches the harness
//	end A at=… how=… verdict=…           it sees the attempt end
//	keep A revision=…                    it counts the attempt for another revision too
//	verify A verdict=… score=N           it verifies the attempt again
//	skip reason=…                        it skips a run
//	heartbeat at=… gone=true             it is alive, or it has gone
//	import-study trials=N skipped=TRIAL  a bundle brings the study, with a skipped run
//	import-run A state=… seconds=…       a bundle brings an attempt's result
//
// These check the answer to a query: status [NAME], results [NAME], result A, studies [ID], runners, usage at=…, attempt A, and exported.
// A query that fails gives the key error.
func TestCases(t *testing.T) {
	viewtest.RunCases(t, func(t *testing.T, lines []viewtest.Line) {
		r := rig{Rig: viewtest.NewRig(t), t: t, attempts: map[string]*study.Attempt{}}
		ag := aggregates.New(r.Events)
		r.Start(ag.Serve, observations.New(r.Events).Projector(), assertions.New(r.Events).Projector(), ag.Projector())
		for _, l := range lines {
			if !r.appendFact(l) && !r.expect(l) {
				r.Record(l)
			}
		}
	})
}

type rig struct {
	*viewtest.Rig
	t *testing.T
	// attempts holds the latest fact about each session's attempt.
	attempts map[string]*study.Attempt
}

func (r rig) appendFact(l viewtest.Line) (known bool) {
	v := l.Values
	run := study.Run{Study: "s", Revision: cmp.Or(v["revision"], "r1"), Task: "t", Condition: "c", Trial: cmp.Or(l.Int("trial"), 1)}
	definition := study.Study{
		ID: run.Study, Revision: run.Revision, Trials: l.Int("trials"),
		Tasks: []study.Task{{ID: run.Task}}, Conditions: []study.Condition{{ID: run.Condition}},
	}
	runner := cmp.Or(v["runner"], "p")
	claimed := study.Attempt{Run: run, Binding: viewtest.Binding(l.Name), Number: cmp.Or(l.Int("number"), 1), Runner: runner, Model: "big", Started: l.Time()}
	if v["retryOf"] != "" {
		claimed.RetryOf = viewtest.AttemptID(v["retryOf"])
	}
	a := r.attempts[l.Name]
	switch l.Verb {
	case "freeze":
		add(r, study.FactStudy, run.Study, study.Frozen{Study: definition, Time: l.Time()})
	case "claim":
		r.attempts[l.Name] = &claimed
		add(r, study.FactRun, run.Key(), claimed)
	case "launch":
		a.Launch = &study.Launch{Program: "agent", Version: new("1.2")}
		add(r, study.FactRun, a.Key(), *a)
	case "end":
		a.End = &study.End{How: study.How(v["how"]), Reason: "the harness ended", Time: l.Time()}
		if v["verdict"] != "" {
			a.Verdict = &study.Verdict{Status: study.VerdictStatus(v["verdict"])}
		}
		add(r, study.FactRun, a.Key(), *a)
	case "keep":
		kept := a.KeptFor(run.Revision)
		add(r, study.FactRun, kept.Key(), kept)
	case "verify":
		verdict := &study.Verdict{Status: study.VerdictStatus(v["verdict"]), Score: new(float64(l.Int("score")))}
		add(r, study.FactVerification, a.ID(), study.Verification{TaskRevision: "other", Verdict: verdict})
	case "skip":
		add(r, study.FactRun, run.Key(), study.Attempt{Run: run, Skipped: v["reason"]})
	case "heartbeat":
		add(r, study.FactRunner, runner, study.Runner{ID: runner, Study: run.Study, Revision: run.Revision, Beat: l.Time(), Gone: v["gone"] == "true"})
	case "import-study":
		imported := export.Study{Definition: definition, Frozen: l.Time(), Prompts: map[string]string{run.Task: "Fix it."}}
		if v["skipped"] != "" {
			run.Trial = l.Int("skipped")
			imported.Skipped = []study.Result{{Attempt: study.Attempt{Run: run, Skipped: "a cap was crossed"}}}
		}
		add(r, export.FactStudy, definition.Name(), imported)
	case "import-run":
		claimed.End = &study.End{How: study.Exited}
		state := contracts.State(v["state"])
		result := study.Result{ID: claimed.ID(), Attempt: claimed, State: state, Recorded: study.Outcome{State: state}, Seconds: float64(l.Int("seconds"))}
		add(r, export.FactRun, result.ID, result)
	default:
		return false
	}
	return true
}

func add[T any](r rig, kind fact.Kind[T], key string, data T) {
	viewtest.Check(r.t, streams.Append(r.t.Context(), r.Log, kind, key, data))
}

func (r rig) expect(l viewtest.Line) (known bool) {
	var (
		got any
		err error
	)
	ctx, name := r.t.Context(), cmp.Or(l.Name, "s")
	switch l.Verb {
	case "status":
		got, err = streams.One(ctx, r.Conn, query.Study, name)
	case "results":
		got, err = streams.All(ctx, r.Conn, query.StudyResults, name)
	case "result":
		got, err = streams.One(ctx, r.Conn, query.StudyResult, viewtest.AttemptID(l.Name))
	case "studies":
		got, err = streams.All(ctx, r.Conn, query.Studies, l.Name)
	case "runners":
		got, err = streams.All(ctx, r.Conn, query.Runners, struct{}{})
	case "usage":
		request := study.UsageRequest{Name: cmp.Or(l.Name, "s@r1"), Now: l.Time()}
		delete(l.Values, "at")
		got, err = streams.One(ctx, r.Conn, query.StudyUsage, request)
	case "attempt":
		got, err = streams.One(ctx, r.Conn, query.Attempt, viewtest.AttemptID(l.Name))
	case "exported":
		err = r.Pipeline.Read(ctx, aggregates.Name, func(views worker.Views) error {
			exported, own, _ := aggregates.StudyForExport(views, "s@r1")
			got = map[string]any{"study": exported, "own": own}
			return nil
		})
	default:
		return false
	}
	if err != nil {
		got = map[string]string{"error": err.Error()}
	}
	l.Expect(r.t, got)
	return true
}
