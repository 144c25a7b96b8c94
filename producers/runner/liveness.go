package runner

import (
	"cmp"
	"context"
	"os"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/streams"
)

// sendHeartbeat appends a heartbeat. With gone set, it records that the runner has stopped.
func (r *Runner) sendHeartbeat(ctx context.Context, gone bool) error {
	host, _ := os.Hostname()
	return r.node.Retry(ctx, func(log *streams.Log) error {
		return streams.Append(ctx, log, study.FactRunner, r.id, study.Runner{
			ID: r.id, Study: r.frozen.ID, Revision: r.frozen.Revision, Host: host, PID: os.Getpid(),
			Parallel: r.options.Parallel, Beat: now(), Seconds: r.options.Heartbeat.Seconds(), Gone: gone,
		})
	})
}

// Watch ends the attempts of runners that miss their heartbeats, until the context ends. A node runs it, so that dead
// runners are detected even if no other runner is left. The log's connection must be an operator's. Any number of watchers
// may run at once. If a dead runner was one of the folder's, its last output is stored, and its files are removed.
//
// Watch compares no clocks. It adds up its own sleeps for as long as a runner's latest heartbeat stays the same, so time in
// which the node was down, suspended or busy does not count against a runner.
func Watch(ctx context.Context, log *streams.Log, folder *Folder) {
	type silence struct {
		lastHeartbeat contracts.Time
		length        time.Duration
	}
	silent := map[string]silence{}
	interval := time.Second
	for {
		all, _ := streams.All(ctx, log.Conn(), query.Runners, struct{}{}) // after an error, the counting starts again
		before, slept := silent, interval
		silent = map[string]silence{}
		interval = time.Second
		for _, p := range all {
			period := study.Duration(cmp.Or(p.Seconds, DefaultHeartbeat.Seconds()))
			interval = min(interval, max(period/2, 20*time.Millisecond))
			s, known := before[p.ID]
			s.length += slept
			if !known || s.lastHeartbeat != p.Beat {
				s = silence{lastHeartbeat: p.Beat}
			}
			silent[p.ID] = s
			if s.length > study.MissedBeats*period {
				_ = markDead(ctx, log, p, errLost.reason) // if this fails, the runner is still listed next time
				folder.recoverDeadRunners(ctx)
			}
		}
		if !clock.Pause(ctx, interval) {
			return
		}
	}
}

// markDead records that a runner is dead and ends its attempts as lost, unless the runner has sent another heartbeat meanwhile.
func markDead(ctx context.Context, log *streams.Log, p *study.Presence, reason string) error {
	alive := false
	lastHeartbeat := p.Beat
	err := streams.Decide(ctx, log, study.FactRunner, p.ID, func(m *streams.Message) (*study.Runner, error) {
		last, _ := streams.Fact(m, study.FactRunner)
		alive = !last.Gone && last.Beat != p.Beat
		lastHeartbeat = last.Beat
		if alive || last.Gone {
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
		err = updateRun(ctx, log, held.Run, func(last study.Attempt) *study.Attempt {
			ended = nil
			if last.Binding == held.Binding && last.End == nil {
				// The attempt ends at the last heartbeat, so that the wait does not count towards the study's time.
				last.End = &study.End{How: study.Lost, Reason: reason, Time: max(lastHeartbeat, last.Started)}
				ended = &last
			}
			return ended
		})
		if err == nil && ended != nil {
			err = storeEnd(ctx, log, ended)
		}
	}
	return err
}
