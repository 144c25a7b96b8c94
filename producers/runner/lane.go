package runner

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/recording"
	"github.com/ebo/ebo/producers/runner/internal/browser"
	"github.com/ebo/ebo/producers/runner/internal/lane"
	"github.com/ebo/ebo/producers/runner/internal/subject"
)

// executeLane is [attempt.execute] for a lane that uses a web app.
func (a *attempt) executeLane(ctx context.Context, result *study.Result) error {
	lab := a.frozen.Lab
	arrive := func() {}
	if lab.Shared {
		arrive = sync.OnceFunc(a.shared.arrive)
		defer arrive()
	}
	if err := a.makeFolders(); err != nil {
		return err
	}
	w := a.worldOfLane(ctx)
	if !lab.Shared {
		defer w.close()
	}
	plan := &lane.Plan{Lab: lab, Lane: lab.Lane(a.condition.ID), Ready: func(ctx context.Context) {
		if arrive(); lab.Shared {
			a.shared.awaitOthers(ctx)
		}
	}}
	done, err := a.useWorld(ctx, w, plan)
	if w.app != nil {
		_, logErr := a.storeOutput("app.log", []byte(w.redact(w.app.Log())))
		err = errors.Join(err, logErr)
	}
	if err != nil {
		return err
	}
	if w.app != nil && w.app.Crash() != "" {
		crash := a.sanitize(w.redact(w.app.Crash()))
		a.fact.End.Reason = crash + "; " + a.fact.End.Reason
		a.Notice(fmt.Sprintf("During the lane %s, %s", plan.Lane.ID, crash))
	}
	a.collectEvidence(w, plan.Lane, done)
	outcome, err := a.settle(ctx, result)
	if err == nil {
		a.fact.Verdict = done.Verdict(plan, a.fact.End.Verifiable(outcome))
	}
	return err
}

func (a *attempt) worldOfLane(ctx context.Context) *world {
	if !a.frozen.Lab.Shared {
		return a.openWorld(ctx, a.task, a.files.archive)
	}
	a.shared.once.Do(func() { a.shared.world = a.openWorld(ctx, a.task, a.files.archive) })
	return a.shared.world
}

// useWorld runs the lane, if its world can be used.
func (a *attempt) useWorld(ctx context.Context, w *world, plan *lane.Plan) (*lane.Result, error) {
	const answerTimeout = 10 * time.Second
	problem := w.err
	if problem == nil && w.app == nil {
		if err := subject.AwaitListening(ctx, plan.Lane.URL, answerTimeout); err != nil {
			problem = fmt.Errorf("the app is not running, as %w", err)
		}
	}
	var routes []browser.Route
	if problem == nil {
		routes, problem = w.routes(plan.Lane)
	}
	if ctx.Err() != nil {
		return nil, context.Cause(ctx)
	}
	if problem != nil {
		return nil, stopError{study.Broken, w.redact(problem.Error())}
	}
	env := a.runnerEnv(a.path(homeDir))
	env["TMPDIR"] = "." // Chromium puts a socket there, whose path may have only 107 bytes
	plan.Browser = browser.Config{Program: a.condition.program.path, Home: a.path(homeDir), Env: environment(nil, env), Routes: routes}
	plan.Model = lane.Model{Name: a.condition.Model, Effort: a.condition.Effort, BaseURL: os.Getenv("OPENAI_BASE_URL")}
	plan.Redact = func(text string) string { return w.redact(a.Replace(text)) }
	return a.launchLane(ctx, plan)
}

// launchLane is [attempt.launch] for a browser.
func (a *attempt) launchLane(ctx context.Context, plan *lane.Plan) (*lane.Result, error) {
	a.fact.Launch = &study.Launch{Program: plan.Browser.Program, Passed: append([]string{"PATH"}, a.condition.Env...)}
	screenshots := &sessionFiles{Folders: []string{lane.ScreenshotFolder}, Opaque: true}
	var done lane.Result
	err := a.record(ctx, screenshots, false, func(ctx context.Context, rec *recording.Recording, _ func(error)) (*study.End, string) {
		limit := study.Duration(a.frozen.Caps.Seconds)
		ctx, cancel := context.WithTimeoutCause(ctx, limit, stopError{study.Capped, fmt.Sprint("the lane reached its limit of ", limit)})
		defer cancel()
		plan.Records = rec.Stdout
		plan.Browser.Stderr = rec.Stderr
		plan.Check = func(ctx context.Context, usage *contracts.Usage) error { return a.checkSpendNow(ctx, rec, usage) }
		var stopErr error
		done, stopErr = lane.Run(ctx, plan)
		end := &study.End{How: study.Exited, Reason: done.Reason, Time: now()}
		if stopped, ok := errors.AsType[stopError](stopErr); ok {
			end.How, end.Reason = stopped.how, stopped.reason
		} else if stopErr != nil {
			end.How, end.Reason = study.Cancelled, "its runner was interrupted"
		}
		end.Reason = a.sanitize(end.Reason)
		return end, ""
	})
	a.setVersion(done.Version)
	return &done, err
}

// checkSpendNow checks the caps on spend against all that has been recorded, so that no further request follows one that crossed a cap.
func (a *attempt) checkSpendNow(ctx context.Context, rec *recording.Recording, latest *contracts.Usage) error {
	if !a.frozen.Caps.OnSpend() {
		return nil
	}
	if !latest.Input.Known || !latest.Output.Known {
		return stopError{study.Broken, "the cap on spend could not be checked: a response did not give its tokens"}
	}
	if err := rec.Flush(ctx); err != nil {
		return err
	}
	stopReason, err := a.checkCaps(ctx)
	if err != nil && ctx.Err() == nil {
		return stopError{study.Broken, "the cap on spend could not be checked: " + err.Error()}
	}
	return cmp.Or(stopReason, context.Cause(ctx))
}

func (a *attempt) collectEvidence(w *world, l *study.Lane, done *lane.Result) {
	evidence := done.Evidence
	evidence.World = w.id
	a.fact.Lane = &evidence
	if w.catch != nil && l.Address != "" {
		evidence.Mails = w.catch.Digests(l.Address)
		if w.catch.Count() == 0 {
			a.Notice(fmt.Sprintf("The app of the lane %s sent no mail. If it should have, check that it reads the variables in comms.email.", l.ID))
		}
	}
	if !w.probed() || evidence.From == 0 || !a.fact.End.Finished() {
		return
	}
	var err error
	if evidence.Checkpoints, err = w.checkpointsSince(a.graceCtx, evidence.From); err != nil {
		a.Notice(fmt.Sprintf("After the lane %s, %s.", l.ID, a.sanitize(w.redact(err.Error()))))
	}
}
