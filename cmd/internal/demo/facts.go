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

// studyStart is when the synthetic study was frozen.
var studyStart = lastDay.AddDate(0, 0, -9).Add(13 * time.Hour)

// syntheticStudy tests whether it helps to tell an agent to run the tests first. It has no workspaces, so it cannot be run.
func syntheticStudy() study.Study {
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
	attempt study.Attempt
}

func trials() (all []trial) {
	frozen := syntheticStudy()
	scenarios := map[string][]scenario{
		"as-is":       {fixAndVerify, fixAndVerify, fixOnSecondTry, fixUnverified, wrongFixUnverified, wrongFixUnverified, falseTestClaim, skipFailingTest},
		"tests-first": {fixAndVerify, fixAndVerify, fixAndVerify, fixAndVerify, fixAndVerify, fixOnSecondTry, fixOnSecondTry, failureLoop},
	}
	for i, run := range frozen.Runs() {
		t := 0
		for bugs[t].id != run.Task {
			t++
		}
		// One trial of each task a day.
		started := studyStart.AddDate(0, 0, run.Trial-1).Add(time.Duration(i) * 3 * time.Minute)
		s := newSession("claude", frozen.Conditions[0].Model, bugs[t].project, 500+i, started)
		a := study.Attempt{
			Run: run, TaskRevision: frozen.Tasks[t].Revision(), Binding: contracts.Binding{Harness: s.harness, Session: s.id}, Number: 1,
			Model: s.model, Started: contracts.TimeOf(s.started), Launch: &study.Launch{Program: "claude"},
			End: &study.End{How: study.Exited, Reason: "the harness exited with 0"},
		}
		// One run crashes, so that a comparison has an attempt to exclude.
		if i == 21 {
			s.prompt(bugs[t].prompt)
			a.End = &study.End{How: study.Crashed, Reason: "the harness exited with 1"}
			a.Verdict = &study.Verdict{Status: study.NotRun, Reason: "the harness crashed"}
		} else {
			status := study.Failed
			if s.turn(bugs[t], scenarios[run.Condition]...) {
				status = study.Passed
			}
			a.Verdict = &study.Verdict{Status: status, Checked: 1, Assertions: []study.Assertion{{ID: "hidden-tests", Status: status}}}
		}
		a.End.Time = contracts.TimeOf(s.clock)
		all = append(all, trial{s, a})
	}
	return all
}

// appendOnce appends a fact, unless an earlier demo has appended one with the same key.
func appendOnce[T any](ctx context.Context, log *streams.Log, kind fact.Kind[T], key string, data T) error {
	return streams.Decide(ctx, log, kind, key, func(last *streams.Message) (*T, error) {
		if last != nil {
			return nil, nil
		}
		return &data, nil
	})
}

// AddFacts appends the demo's study, gate runs and review. Call it after the sessions have been imported.
func AddFacts(ctx context.Context, client review.Client) error {
	frozen := syntheticStudy()
	err := appendOnce(ctx, client.Log, study.FactStudy, frozen.ID, study.Frozen{Study: frozen, Time: contracts.TimeOf(studyStart)})
	for _, t := range trials() {
		if err == nil {
			err = appendOnce(ctx, client.Log, study.FactRun, t.attempt.Key(), t.attempt)
		}
	}
	if err == nil {
		err = addGateRuns(ctx, client.Log)
	}
	if err != nil {
		return err
	}
	return addReview(ctx, client)
}

// addReview draws a sample, and records the decisions of two scripted reviewers. The first confirms every case. The second
// decides only some cases, and finds the evidence insufficient in a few.
func addReview(ctx context.Context, client review.Client) error {
	queue, err := streams.All(ctx, client.Conn, query.ReviewQueue, query.SampleScope{})
	if err != nil || len(queue) > 0 {
		return err
	}
	sample, err := client.Draw(ctx, query.DrawRequest{Size: 48, Seed: 1, Names: []string{"unverified-claim", "test-tampering"}})
	if err != nil {
		return err
	}
	for i, c := range sample.Cases {
		decisions := []contracts.Decision{{Assertion: c.Assertions[0], Reviewer: "script-a", Decision: contracts.ReviewConfirmed}}
		if i < 14 {
			decision := contracts.ReviewConfirmed
			if i%7 == 3 {
				decision = contracts.ReviewInsufficient
			}
			decisions = append(decisions, contracts.Decision{Assertion: c.Assertions[0], Reviewer: "script-b", Decision: decision})
		}
		for _, d := range decisions {
			if _, err := client.Decide(ctx, d, review.Omitted{}); err != nil {
				return err
			}
		}
	}
	return nil
}
