package demo

import (
	"context"
	"crypto/sha256"
	"fmt"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/streams"
)

// passedOutput is what the check "tests" prints when it passes.
const passedOutput = "OK\n" + `{"status":"passed","criteria":["fixed"]}` + "\n"

func outputFile(text string) verification.File {
	return verification.File{Kind: verification.Stdout, SHA256: fmt.Sprintf("%x", sha256.Sum256([]byte(text))), Bytes: int64(len(text))}
}

// gateSteps generates the gate's history for a bug. The first run is blocked by a failed check. Its retry passes, and is
// then approved or still waits for approval.
func gateSteps(b bug, now time.Time, approved bool) (steps []verification.Step) {
	scope := verification.Scope{InScope: []string{"the reported case"}, OutOfScope: []string{"new dependencies"}}
	contract := verification.Contract{
		SchemaVersion: 1, Project: b.project,
		Task: verification.Task{Intent: b.prompt, Scope: scope, Outcomes: []verification.Outcome{
			{ID: "fixed", Statement: "The case that was reported gives the right result.", Checks: []string{"tests"}},
			{ID: "tidy", Statement: "The change keeps to the project's style and types.", Checks: []string{"lint", "types"}},
		}},
		Checks: []verification.Check{
			{ID: "tests", Category: "test", Command: "make test"},
			{ID: "lint", Category: "lint", Command: "make lint"},
			{ID: "types", Category: "build", Command: "make types"},
		},
	}
	plan := verification.Plan{
		Path: "/home/dev/" + b.project + "/.codex/verification.json", Contract: contract, ContractDigest: verification.Digest(contract), ContractApproved: true,
	}
	var run string
	step := func(from, to verification.State, by verification.Actor, s verification.Step) {
		now = now.Add(4 * time.Minute)
		if s.Plan != nil {
			id := ulid.MustParse(contracts.DeriveID(b.id, run))
			_ = id.SetTime(ulid.Timestamp(now)) // this fails only for years past 10,000
			run = id.String()
		}
		s.Run = run
		s.From = from
		s.To = to
		s.By = by
		s.Time = contracts.TimeOf(now)
		steps = append(steps, s)
	}
	verify := func(fix string, tests verification.CheckResult, to verification.State, reason string) {
		source := &verification.Source{Digest: verification.Digest(fix), Changed: 1}
		step(verification.Implementing, verification.Verifying, verification.Agent, verification.Step{Source: source})
		v := &verification.Verification{DurationMs: 4400, Checks: []verification.CheckResult{
			tests,
			{ID: "lint", Status: verification.Passed, ExitCode: new(0), DurationMs: 400},
			{ID: "types", Status: verification.Passed, ExitCode: new(0), DurationMs: 3100},
		}}
		v.Conclude(&contract)
		step(verification.Verifying, to, verification.Gate, verification.Step{Verification: v, Transition: verification.Transition{Reason: reason}})
	}
	step(verification.Clarifying, verification.Planned, verification.Human, verification.Step{Plan: new(plan)})
	step(verification.Planned, verification.Implementing, verification.Agent, verification.Step{})
	verify(b.wrongFix, verification.CheckResult{
		ID: "tests", Status: verification.Failed, ExitCode: new(1), DurationMs: 900, Failures: []string{"it exited with 1"}, Excerpt: b.failure(),
		Files: []verification.File{outputFile(b.failure())},
	}, verification.Blocked, "the check tests failed")
	plan.Supersedes = run
	step(verification.Clarifying, verification.Implementing, verification.Agent, verification.Step{Plan: &plan})
	passed := verification.CheckResult{ID: "tests", Status: verification.Passed, ExitCode: new(0), DurationMs: 900, Files: []verification.File{outputFile(passedOutput)}}
	verify(b.rightFix, passed, verification.AwaitingApproval, "all checks passed")
	if approved {
		decision := &verification.Decision{Approved: true, ContractDigest: plan.ContractDigest, SourceDigest: verification.Digest(b.rightFix)}
		step(verification.AwaitingApproval, verification.Complete, verification.Human, verification.Step{Decision: decision})
	}
	return steps
}

func addGateRuns(ctx context.Context, log *streams.Log) error {
	for i, b := range []bug{bugs[0], bugs[5]} {
		for _, text := range []string{b.failure(), passedOutput} {
			if err := log.PutBlob(ctx, outputFile(text).SHA256, strings.NewReader(text)); err != nil {
				return err
			}
		}
		for _, step := range gateSteps(b, lastDay.Add(time.Duration(24*i-38)*time.Hour), i == 0) {
			ifNewer := func(last *streams.Message) (*verification.Step, error) {
				if before, _ := streams.Fact(last, verification.Fact); before.Time >= step.Time {
					return nil, nil
				}
				return &step, nil
			}
			if err := streams.Decide(ctx, log, verification.Fact, contracts.DeriveID("gate", b.project), ifNewer); err != nil {
				return err
			}
		}
	}
	return nil
}
