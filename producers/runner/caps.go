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

// enforceCaps brings a running harness's own files into the log, and returns why the harness
// has to be stopped, or nil when the context ends.
func (a *attempt) enforceCaps(ctx context.Context, sessions *sessions) error {
	// A cap that cannot be checked for this long no longer holds, so the attempt ends.
	const blind = time.Minute
	caps, period := a.frozen.Caps, time.Second
	if caps.OnSpend() || caps.TotalSeconds != nil {
		period /= 5
	}
	for rest, confirmed := period, time.Now(); clock.Pause(ctx, rest); {
		began := time.Now()
		check, cancel := context.WithTimeout(ctx, blind)
		// The files come first: some harnesses show their tokens nowhere else until they end.
		_ = a.collect(check, sessions, a.dir) // they are collected again at the end
		stopped, err := a.overCap(check)
		if stopped == nil && began.Sub(confirmed) > a.options.Heartbeat {
			stopped, confirmed = a.disowned(check), began
		}
		if cancel(); stopped != nil {
			return stopped
		}
		if err != nil && caps.OnSpend() && ctx.Err() == nil {
			return halt{study.Broken, "the cap on spend could not be checked: " + err.Error()}
		}
		rest = min(max(period, 4*time.Since(began)), 10*period)
	}
	return nil
}

// overCap returns the cap that the attempt has crossed. That on its time is the process's own.
func (a *attempt) overCap(ctx context.Context) (stopped, err error) {
	if a.frozen.Caps.OnSpend() {
		result, err := ask(ctx, a.node, query.StudyResult, a.account.ID())
		if err != nil {
			return nil, err
		}
		if crossed := a.overOwnCap(result); crossed != "" {
			return halt{study.Capped, crossed}, nil
		}
		if len(result.Unpriced) > 0 {
			return halt{study.Broken, "the cap on spend could not be checked: " + noPrice(result)}, nil
		}
	}
	reason, err := a.crossed(ctx)
	if reason != "" {
		return halt{study.Exhausted, reason}, nil
	}
	return nil, err
}

func (a *attempt) overOwnCap(result *study.Result) string {
	if spend, limit := result.Cost.Value, a.frozen.Caps.USD; spend != nil && limit != nil && *spend > *limit {
		return fmt.Sprintf("its estimated spend of $%.4f crossed the cap of $%v", *spend, *limit)
	}
	return ""
}

func noPrice(result *study.Result) string {
	return fmt.Sprintf("it used the model %.100q, which has no price; add one with 'ebo prices set FILE'", result.Unpriced[0])
}

// reviewSpend keeps this runner from starting further attempts if a cap on spend did not
// hold for one that has ended, as it would not for them either.
func (a *attempt) reviewSpend(result *study.Result, outcome study.Outcome) {
	if !a.frozen.Caps.OnSpend() {
		return
	}
	// A harness that failed may not have come as far as a request.
	worked := outcome.State == contracts.StateCompleted || a.account.End.How == study.Capped
	var problem string
	switch {
	case len(result.Unpriced) > 0:
		problem = noPrice(result)
	case result.Cost.Value == nil && worked:
		problem = "its records do not show what it spent"
	case a.condition.launcher.Program().LateTokens && a.overOwnCap(result) != "":
		problem = a.overOwnCap(result) + " before its harness reported any"
	case a.account.End.How == study.Exited && a.overOwnCap(result) != "":
		a.Notice(fmt.Sprintf("%s ended before it could be stopped: %s.", a.account.ID(), a.overOwnCap(result)))
	case result.Cost.Lacking > 0 && result.Cost.Value != nil && a.account.End.How == study.Exited:
		a.Notice(fmt.Sprintf("%s may have passed a cap on spend, which counts only the $%.4f that it is known to have cost: %s.",
			a.account.ID(), *result.Cost.Value, result.Cost.Reason))
	}
	if problem == "" {
		return
	}
	reason := a.reason(fmt.Sprintf("the cap on spend did not hold for the attempt %s: %s", a.account.ID(), problem))
	if a.uncapped.CompareAndSwap(nil, &reason) {
		a.Notice("No further attempt starts, as " + reason + ". Running the study again goes on with the rest.")
	}
}

// disowned returns errLost if the attempt has been ended by whoever took its runner for dead.
func (a *attempt) disowned(ctx context.Context) (stopped error) {
	_ = a.node.Retry(ctx, func(log *streams.Log) error {
		m, err := log.LastFact(ctx, study.FactRun, a.account.Key())
		if last, ok := streams.Fact(m, study.FactRun); ok && (last.Binding != a.account.Binding || last.End != nil) {
			stopped = errLost
		}
		return err
	})
	return stopped
}

// bounded holds a harness's records to the cap on output, also where they come from a server.
// It bounds their number too: reading costs the node time by the line, and a flood of short
// ones would hold up every view for many minutes, at each replay again.
type bounded struct {
	io.Writer
	caps         study.Caps
	stop         func(error)
	bytes, lines int64
}

func (b *bounded) Write(data []byte) (int, error) {
	b.bytes, b.lines = b.bytes+int64(len(data)), b.lines+int64(bytes.Count(data, []byte("\n")))
	crossed := ""
	if b.bytes > b.caps.OutputBytes {
		crossed = humanize.IBytes(uint64(b.caps.OutputBytes))
	} else if b.lines > b.caps.OutputLines() {
		crossed = humanize.Comma(b.caps.OutputLines()) + " lines"
	}
	if crossed != "" {
		b.stop(halt{study.Capped, "the harness wrote more than " + crossed})
		// No byte is dropped, so a harness that does not end at once has to be held up instead.
		time.Sleep(20 * time.Millisecond)
	}
	return b.Writer.Write(data)
}
