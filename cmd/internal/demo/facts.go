package demo

import (
	"context"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/review"
	"github.com/ebo/ebo/streams"
)

// studyBegan is when the made-up study was frozen.
var studyBegan = lastDay.AddDate(0, 0, -9).Add(13 * time.Hour)

// madeUpStudy asks whether it helps to tell an agent to run the tests first. It has no workspaces, and cannot be run.
func madeUpStudy() study.Study {
	const model = "claude-sonnet-4-5"
	s := study.Study{ID: "tests-first", Trials: 3, Order: study.Balanced, Caps: study.Caps{Seconds: 600}, Conditions: []study.Condition{
		{ID: "as-is", Harness: "claude", Model: model},
		{ID: "tests-first", Harness: "claude", Model: model, Args: []string{"--append-system-prompt", "Run the tests before and after each change."}},
	}}
	for _, b := range bugs {
		s.Tasks = append(s.Tasks, study.Task{ID: b.id, Prompt: contracts.DeriveID(b.prompt), Verifier: &study.Verifier{File: "verify.py"}})
	}
	s.Revision = s.Digest()
	return s
}

type trial struct {
	session *session
	account study.Attempt
}

func trials() (all []trial) {
	frozen := madeUpStudy()
	ways := map[string][]way{
		"as-is":       {careful, careful, persistent, lucky, hasty, hasty, boastful, tampering},
		"tests-first": {careful, careful, careful, careful, careful, persistent, persistent, stuck},
	}
	for i, run := range frozen.Runs() {
		t := 0
		for bugs[t].id != run.Task {
			t++
		}
		// One trial of each task a day.
		s := newSession("claude", frozen.Conditions[0].Model, bugs[t].project, 500+i, studyBegan.AddDate(0, 0, run.Trial-1).Add(time.Duration(i)*3*time.Minute))
		a := study.Attempt{
			Run: run, TaskRevision: frozen.Tasks[t].Revision(), Binding: contracts.Binding{Harness: s.harness, Session: s.id}, Number: 1,
			Model: s.model, Started: contracts.TimeOf(s.started), Launch: &study.Launch{Program: "claude"},
			End: &study.End{How: study.Exited, Reason: "the harness exited with 0"},
		}
		// One run is lost, so that a comparison has something to leave out.
		if i == 21 {
			s.prompt(bugs[t].prompt)
			a.End, a.Verdict = &study.End{How: study.Crashed, Reason: "the harness exited with 1"}, &study.Verdict{Status: study.NotRun, Reason: "the harness crashed"}
		} else {
			status := map[bool]study.VerdictStatus{true: study.Passed, false: study.Failed}[s.turn(bugs[t], ways[run.Condition]...)]
			a.Verdict = &study.Verdict{Status: status, Checked: 1, Assertions: []study.Assertion{{ID: "hidden-tests", Status: status}}}
		}
		a.End.Time = contracts.TimeOf(s.clock)
		all = append(all, trial{s, a})
	}
	return all
}

// once appends a fact, unless its key has one from an earlier demo.
func once[T any](ctx context.Context, log *streams.Log, kind fact.Kind[T], key string, data T) error {
	return streams.Decide(ctx, log, kind, key, func(last *streams.Message) (*T, error) {
		if last != nil {
			return nil, nil
		}
		return &data, nil
	})
}

// AddFacts appends what goes with the sessions, once those have been imported: a study, runs of a gate and a review.
func AddFacts(ctx context.Context, desk review.Client) error {
	frozen := madeUpStudy()
	err := once(ctx, desk.Log, study.FactStudy, frozen.ID, study.Frozen{Study: frozen, Time: contracts.TimeOf(studyBegan)})
	for _, t := range trials() {
		if err == nil {
			err = once(ctx, desk.Log, study.FactRun, t.account.Key(), t.account)
		}
	}
	if err == nil {
		err = addGateRuns(ctx, desk.Log)
	}
	if err != nil {
		return err
	}
	return addReview(ctx, desk)
}

// addReview draws a sample, and has two scripts stand in for reviewers. The first agrees with the
// rules, and the second decides a part and sometimes doubts.
func addReview(ctx context.Context, desk review.Client) error {
	queue, err := streams.All(ctx, desk.Conn, query.ReviewQueue, query.SampleScope{})
	if err != nil || len(queue) > 0 {
		return err
	}
	sample, err := streams.One(ctx, desk.Conn, query.DrawSample, query.DrawRequest{
		Size: 48, Seed: 1, Names: []string{"unverified-claim", "test-tampering"},
	})
	if err == nil {
		err = desk.SaveSample(ctx, sample)
	}
	if err != nil {
		return err
	}
	for i, c := range sample.Cases {
		decisions := []contracts.Decision{{Assertion: c.Assertions[0], Reviewer: "script-a", Decision: contracts.ReviewConfirmed}}
		if i < 14 {
			decision := map[bool]string{false: contracts.ReviewConfirmed, true: contracts.ReviewInsufficient}[i%7 == 3]
			decisions = append(decisions, contracts.Decision{Assertion: c.Assertions[0], Reviewer: "script-b", Decision: decision})
		}
		for _, d := range decisions {
			if _, err := desk.Decide(ctx, d); err != nil {
				return err
			}
		}
	}
	return nil
}
