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
	log  *Log
	turn *semaphore.Weighted
}

// NewEraser returns an eraser of a log.
func NewEraser(log *Log) *Eraser { return &Eraser{log: log, turn: semaphore.NewWeighted(1)} }

// Finish returns once the log has no message that an erasure names.
func (e *Eraser) Finish(ctx context.Context) error {
	if err := e.turn.Acquire(ctx, 1); err != nil {
		return err
	}
	defer e.turn.Release(1)
	for {
		pending, err := e.log.pending(ctx)
		if err != nil || len(pending) == 0 {
			return err
		}
		subjects, err := e.log.remove(ctx, pending)
		if err != nil {
			return err
		}
		remnants, err := e.log.remnants(ctx, subjects)
		if err != nil || len(remnants) == 0 {
			return err
		}
		if _, err := e.log.Erase(ctx, contracts.Erasure{Time: contracts.TimeOf(time.Now()), Positions: remnants}, nil); err != nil {
			return err
		}
	}
}

// PendingErasure counts the messages that an erasure names, and that the log still has.
func (l *Log) PendingErasure(ctx context.Context) (int, error) {
	pending, err := l.pending(ctx)
	return len(pending), err
}

// pending returns the positions of those messages.
func (l *Log) pending(ctx context.Context) (positions []uint64, err error) {
	erased, err := l.erased(ctx)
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
	return l.present(ctx, erased.positions)
}

// present returns those of some positions at which the log has a message.
func (l *Log) present(ctx context.Context, positions []uint64) (found []uint64, err error) {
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

// remove overwrites messages, as a plain delete would leave their bytes on disk. It returns the subjects of the sources among them.
func (l *Log) remove(ctx context.Context, positions []uint64) ([]string, error) {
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
			// Another worker, or an earlier try, may have been first.
			if _, gone := l.Get(ctx, position); errors.Is(gone, ErrDamaged) {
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

// remnants returns the positions of what writers added to generations while those were being erased.
func (l *Log) remnants(ctx context.Context, subjects []string) (positions []uint64, err error) {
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
