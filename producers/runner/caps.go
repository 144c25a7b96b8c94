package runner

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/streams"
)

// enforceCaps periodically imports a running harness's session files and checks the caps. It returns the reason why the
// harness has to be stopped, or nil when the context ends.
func (a *attempt) enforceCaps(ctx context.Context, sessions *sessionFiles) error {
	// If a cap on spend cannot be checked within this time, it cannot be enforced, so the attempt ends.
	const checkTimeout = time.Minute
	caps, period := a.frozen.Caps, time.Second
	if caps.OnSpend() || caps.TotalSeconds != nil {
		period /= 5
	}
	delay := period
	ownershipChecked := time.Now()
	for clock.Pause(ctx, delay) {
		began := time.Now()
		checkCtx, cancel := context.WithTimeout(ctx, checkTimeout)
		// The files come first: some harnesses show their tokens nowhere else until they end.
		_ = a.folder.importSessionFiles(checkCtx, sessions, a.dir) // they are imported again at the end
		stopReason, err := a.checkCaps(checkCtx)
		if stopReason == nil && began.Sub(ownershipChecked) > a.options.Heartbeat {
			stopReason = a.checkOwnership(checkCtx)
			ownershipChecked = began
		}
		cancel()
		if stopReason != nil {
			return stopReason
		}
		if err != nil && caps.OnSpend() && ctx.Err() == nil {
			return stopError{study.Broken, "the cap on spend could not be checked: " + err.Error()}
		}
		delay = min(max(period, 4*time.Since(began)), 10*period)
	}
	return nil
}

// checkCaps returns the reason to stop if the attempt or the study has exceeded a cap. The cap on an attempt's time is not
// checked here, because it is the process's timeout.
func (a *attempt) checkCaps(ctx context.Context) (stopReason, err error) {
	if a.frozen.Caps.OnSpend() {
		result, err := ask(ctx, a.node, query.StudyResult, a.fact.ID())
		if err != nil {
			return nil, err
		}
		if exceeded := a.exceededAttemptCap(result); exceeded != "" {
			return stopError{study.Capped, exceeded}, nil
		}
		if len(result.Unpriced) > 0 {
			return stopError{study.Broken, "the cap on spend could not be checked: " + noPriceReason(result)}, nil
		}
	}
	reason, err := a.exceededStudyCap(ctx)
	if reason != "" {
		return stopError{study.Exhausted, reason}, nil
	}
	return nil, err
}

func (a *attempt) exceededAttemptCap(result *study.Result) string {
	spend, limit := result.Cost.Value, a.frozen.Caps.USD
	if spend != nil && limit != nil && *spend > *limit {
		return fmt.Sprintf("its estimated spend of $%.4f crossed the cap of $%v", *spend, *limit)
	}
	return ""
}

func noPriceReason(result *study.Result) string {
	return fmt.Sprintf("it used the model %.100q, which has no price; add one with 'ebo prices set FILE'", result.Unpriced[0])
}

// checkFinalSpend stops this runner from starting further attempts if a cap on spend could not be enforced for the attempt
// that has just ended, since it would fail for them too.
func (a *attempt) checkFinalSpend(result *study.Result, outcome study.Outcome) {
	if !a.frozen.Caps.OnSpend() {
		return
	}
	// A harness that failed may not have made any request.
	didWork := outcome.State == contracts.StateCompleted || a.fact.End.How == study.Capped
	var problem string
	switch {
	case len(result.Unpriced) > 0:
		problem = noPriceReason(result)
	case result.Cost.Value == nil && didWork:
		problem = "its records do not show what it spent"
	case a.condition.launcher != nil && a.condition.launcher.Program().LateTokens && a.exceededAttemptCap(result) != "":
		problem = a.exceededAttemptCap(result) + " before its harness reported any"
	case a.fact.End.How == study.Exited && a.exceededAttemptCap(result) != "":
		a.Notice(fmt.Sprintf("%s ended before it could be stopped: %s.", a.fact.ID(), a.exceededAttemptCap(result)))
	case result.Cost.Lacking > 0 && result.Cost.Value != nil && a.fact.End.How == study.Exited:
		a.Notice(fmt.Sprintf("%s may have passed a cap on spend, which counts only the $%.4f that it is known to have cost: %s.",
			a.fact.ID(), *result.Cost.Value, result.Cost.Reason))
	}
	if problem == "" {
		return
	}
	reason := a.sanitize(fmt.Sprintf("the cap on spend did not hold for the attempt %s: %s", a.fact.ID(), problem))
	if a.capFailure.CompareAndSwap(nil, &reason) {
		a.Notice("No further attempt starts, as " + reason + ". Running the study again goes on with the rest.")
	}
}

// checkOwnership returns errLost if another process has marked this runner as dead and ended the attempt.
func (a *attempt) checkOwnership(ctx context.Context) (stopReason error) {
	_ = a.node.Retry(ctx, func(log *streams.Log) error {
		m, err := log.LastFact(ctx, study.FactRun, a.fact.Key())
		if last, ok := streams.Fact(m, study.FactRun); ok && (last.Binding != a.fact.Binding || last.End != nil) {
			stopReason = errLost
		}
		return err
	})
	return stopReason
}

// cappedWriter enforces the cap on output for a harness's records, also when they come from a server. It limits the number
// of lines too: the node's work grows with each line, so a flood of short ones would delay every view for many minutes, and
// again at each replay.
type cappedWriter struct {
	io.Writer
	caps         study.Caps
	stop         func(error)
	bytes, lines int64
}

func (w *cappedWriter) Write(data []byte) (int, error) {
	w.bytes += int64(len(data))
	w.lines += int64(bytes.Count(data, []byte("\n")))
	exceeded := ""
	if w.bytes > w.caps.OutputBytes {
		exceeded = humanize.IBytes(uint64(w.caps.OutputBytes))
	} else if w.lines > w.caps.OutputLines() {
		exceeded = humanize.Comma(w.caps.OutputLines()) + " lines"
	}
	if exceeded != "" {
		w.stop(stopError{study.Capped, "the harness wrote more than " + exceeded})
		// No byte is dropped, so apply backpressure to a harness that does not end at once.
		time.Sleep(20 * time.Millisecond)
	}
	return w.Writer.Write(data)
}
