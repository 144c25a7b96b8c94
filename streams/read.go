package streams

import (
	"context"
	"errors"
	"iter"
)

// Get returns the message at a position that the log has reached.
func (l *Log) Get(ctx context.Context, position uint64) (*Message, error) {
	raw, err := l.store.At(ctx, position)
	if raw == nil && err == nil {
		return nil, DamageError(lost(position, position))
	}
	return fromRaw(raw), err
}

// On yields the messages whose subjects match a pattern. A publisher may use it.
func (l *Log) On(ctx context.Context, pattern string) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		for after := uint64(0); ; {
			m, err := l.next(ctx, pattern, after)
			if m == nil && err == nil || !yield(m, err) || err != nil {
				return
			}
			after = m.Position
		}
	}
}

// walk reads the log up to a position, and tells of each run of messages that is lost.
// It asks for one at a time, since a consumer can stall on what the server cannot read.
func (l *Log) walk(ctx context.Context, task string, end uint64, read func(*Message) error, missing func(from, to uint64) error) error {
	erased, err := l.erased(ctx)
	if err != nil {
		return err
	}
	var lostFrom uint64
	for position := uint64(1); position <= end+1; position++ {
		var m *Message
		if position <= end && !erased.has(position) {
			if m, err = l.Get(ctx, position); errors.Is(err, ErrDamaged) {
				if lostFrom == 0 {
					lostFrom = position
				}
				continue
			} else if err != nil {
				return err
			}
		}
		if lostFrom != 0 {
			if err := missing(lostFrom, position-1); err != nil {
				return err
			}
			lostFrom = 0
		}
		if m != nil {
			if err := read(m); err != nil {
				return err
			}
		}
		Report(ctx, Progress{Task: task, Done: min(position, end), Total: end})
	}
	return nil
}

// Contains reports whether the marked message is in the log, as it was.
func (l *Log) Contains(ctx context.Context, mark Mark) (bool, error) {
	if mark.Position == 0 {
		return true, nil
	}
	m, err := l.Get(ctx, mark.Position)
	if errors.Is(err, ErrDamaged) {
		return false, nil
	}
	return err == nil && m.Mark() == mark, err
}
