package streams

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/nats-io/nats.go/jetstream"
	"golang.org/x/sync/semaphore"

	"github.com/ebo/ebo/contracts"
)

// Eraser removes the messages that erasures name. Its log must be open as an operator.
// It is safe for concurrent use, and any number may work on one log.
type Eraser struct {
	log     *Log
	running *semaphore.Weighted
}

// NewEraser returns an eraser of a log.
func NewEraser(log *Log) *Eraser { return &Eraser{log: log, running: semaphore.NewWeighted(1)} }

// Finish removes messages until the log has none that an erasure names.
func (e *Eraser) Finish(ctx context.Context) error {
	if err := e.running.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.running.Release(1)
	for {
		pending, err := e.log.pendingPositions(ctx)
		if err != nil || len(pending) == 0 {
			return err
		}
		subjects, err := e.log.overwrite(ctx, pending)
		if err != nil {
			return err
		}
		late, err := e.log.lateAppends(ctx, subjects)
		if err != nil || len(late) == 0 {
			return err
		}
		if _, err := e.log.Erase(ctx, contracts.Erasure{Time: contracts.TimeOf(time.Now()), Positions: late}, nil); err != nil {
			return err
		}
	}
}

// PendingErasure counts the messages that an erasure names, and that the log still has.
func (l *Log) PendingErasure(ctx context.Context) (int, error) {
	pending, err := l.pendingPositions(ctx)
	return len(pending), err
}

// pendingPositions returns the positions of the messages that [Log.PendingErasure] counts.
func (l *Log) pendingPositions(ctx context.Context) (positions []uint64, err error) {
	erased, err := l.readErasures(ctx)
	if err != nil || len(erased.positions) == 0 {
		return nil, err
	}
	state, err := l.State(ctx)
	if err != nil {
		return nil, err
	}
	if state.Messages+uint64(len(erased.positions)) == state.Position && l.Damage() == nil {
		return nil, nil
	}
	return l.stillStored(ctx, erased.positions)
}

// stillStored returns those of the positions at which the log has a message.
func (l *Log) stillStored(ctx context.Context, positions []uint64) (found []uint64, err error) {
	for _, position := range positions {
		switch _, err := l.Get(ctx, position); {
		case err == nil:
			found = append(found, position)
		case !errors.Is(err, ErrDamaged):
			return nil, err
		}
	}
	return found, nil
}

// overwrite deletes messages securely, as a plain delete would leave their bytes on disk. It returns the subjects of the sources among them.
func (l *Log) overwrite(ctx context.Context, positions []uint64) ([]string, error) {
	subjects := map[string]bool{}
	for i, position := range positions {
		m, err := l.Get(ctx, position)
		if errors.Is(err, ErrDamaged) {
			continue
		} else if err != nil {
			return nil, err
		}
		if !m.IsFact() {
			subjects[m.Subject] = true
		}
		_, err = request(ctx, l.conn, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, l.stream.SecureDeleteMsg(ctx, position)
		})
		if errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			// Another worker, or an earlier try, may have deleted it already.
			if _, readErr := l.Get(ctx, position); errors.Is(readErr, ErrDamaged) {
				err = nil
			}
		}
		if err != nil {
			return nil, fmt.Errorf("erase the message at position %d: %w", position, err)
		}
		Report(ctx, Progress{Task: "erasing", Done: uint64(i + 1), Total: uint64(len(positions))})
	}
	return slices.Sorted(maps.Keys(subjects)), nil
}

// lateAppends returns the positions of the messages that writers added to generations while those were being erased.
func (l *Log) lateAppends(ctx context.Context, subjects []string) (positions []uint64, err error) {
	for _, subject := range subjects {
		for g, err := range l.Generations(ctx, subject) {
			if err == nil {
				err = g.Finish()
			}
			if err != nil {
				return nil, err
			}
			if g.lacksStart {
				positions = append(positions, g.Positions...)
			}
		}
	}
	return positions, nil
}
