package runner

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/streams"
)

// beat appends a heartbeat, or says that the runner has gone.
func (r *Runner) beat(ctx context.Context, gone bool) error {
	host, _ := os.Hostname()
	return r.node.Retry(ctx, func(log *streams.Log) error {
		return streams.Append(ctx, log, study.FactRunner, r.id, study.Runner{
			ID: r.id, Study: r.frozen.ID, Revision: r.frozen.Revision, Host: host, PID: os.Getpid(),
			Parallel: r.options.Parallel, Beat: now(), Seconds: r.options.Heartbeat.Seconds(), Gone: gone,
		})
	})
}

// Watch ends the attempts of runners that miss their heartbeats, until the context ends.
// A node runs it, so that they are found also when no other runner is left. The log's
// connection must be an operator's. Any number may watch at once.
//
// It compares no clocks. It adds up its own pauses while a runner's latest heartbeat stays
// the same, so the time in which the node was away, asleep or busy counts against nobody.
func Watch(ctx context.Context, log *streams.Log) error {
	heard := make(chan *nats.Msg, 1)
	sub, err := log.Conn().ChanSubscribe(heartbeats, heard)
	if err != nil {
		return err
	}
	defer func() { _ = sub.Unsubscribe() }()
	type silence struct {
		beat   contracts.Time
		length time.Duration
	}
	silent := map[string]silence{}
	for rest := time.Second; ; {
		latest, _ := log.Tail(ctx, heartbeats)
		all, err := streams.All(ctx, log.Conn(), query.Runners, struct{}{})
		before, rested := silent, rest
		silent, rest = map[string]silence{}, time.Second
		for _, p := range all {
			period := study.Duration(cmp.Or(p.Seconds, DefaultHeartbeat.Seconds()))
			rest = min(rest, max(period/2, 20*time.Millisecond))
			s, known := before[p.ID]
			if s.length += rested; !known || s.beat != p.Beat {
				s = silence{beat: p.Beat}
			}
			if silent[p.ID] = s; s.length > study.MissedBeats*period {
				_ = bury(ctx, log, p, errLost.reason) // if this fails, the runner is still listed next time
			}
		}
		if len(all) == 0 && err == nil {
			awaitHeartbeat(ctx, log, latest.Position, heard, time.Minute)
		}
		if !clock.Pause(ctx, rest) {
			return nil
		}
	}
}

var heartbeats = contracts.FactPattern(study.FactRunner)

// awaitHeartbeat returns once there may be one after a position. As it may not be heard, it also looks into
// the log now and then. To ask the views would hurry the projectors, which holds up the live events of a busy node.
func awaitHeartbeat(ctx context.Context, log *streams.Log, after uint64, heard <-chan *nats.Msg, every time.Duration) {
	for {
		select {
		case <-heard:
			return
		case <-ctx.Done():
			return
		case <-time.After(every):
		}
		if latest, err := log.Tail(ctx, heartbeats); err != nil || latest.Position != after {
			return
		}
	}
}

// bury records that a runner is dead and its attempts are interrupted, unless it has sent another heartbeat.
func bury(ctx context.Context, log *streams.Log, p *study.Presence, reason string) error {
	alive, beat := false, p.Beat
	err := streams.Decide(ctx, log, study.FactRunner, p.ID, func(m *streams.Message) (*study.Runner, error) {
		last, _ := streams.Fact(m, study.FactRunner)
		if alive, beat = !last.Gone && last.Beat != p.Beat, last.Beat; alive || last.Gone {
			return nil, nil
		}
		last.ID, last.Gone = p.ID, true
		return &last, nil
	})
	for _, held := range p.Holds {
		if err != nil || alive {
			break
		}
		var ended *study.Attempt
		err = decideOn(ctx, log, held.Run, func(last study.Attempt) *study.Attempt {
			if ended = nil; last.Binding == held.Binding && last.End == nil {
				// Its last sign of life, so that the wait is not charged to the study's time.
				last.End, ended = &study.End{How: study.Lost, Reason: reason, Time: max(beat, last.Started)}, &last
			}
			return ended
		})
		if err == nil && ended != nil {
			err = keepEnd(ctx, log, ended)
		}
	}
	return err
}
