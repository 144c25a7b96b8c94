package streams

import (
	"context"
	"errors"
	"iter"

	"github.com/nats-io/nats.go/jetstream"
)

// Get returns the message at a position that the log has reached. It fails with [ErrDamaged] if there is none.
func (l *Log) Get(ctx context.Context, position uint64) (*Message, error) {
	raw, err := l.store.At(ctx, position)
	if raw == nil && err == nil {
		return nil, DamageError(describeLoss(position, position))
	}
	return fromRaw(raw), err
}

// UseFiles gives [Log.Reread] a way to read the files of the log's server, which returns nil where it
// does not find a message. It must be called before the log is used.
func (l *Log) UseFiles(read func(position uint64, buffer *[]byte) *jetstream.RawStreamMsg) {
	l.readFile = read
}

// Reread is like [Log.Get] for a message that a current view cites. It is quicker in the process that has the server's files.
// The message may lie in the buffer, and is valid until that is used again.
func (l *Log) Reread(ctx context.Context, position uint64, buffer *[]byte) (*Message, error) {
	if l.readFile != nil {
		if raw := l.readFile(position, buffer); raw != nil {
			return fromRaw(raw), ctx.Err()
		}
	}
	return l.Get(ctx, position)
}

// On yields the messages whose subjects match a pattern. A publisher may use it.
func (l *Log) On(ctx context.Context, pattern string) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		for after := uint64(0); ; {
			m, err := l.next(ctx, pattern, after)
			if err != nil {
				yield(nil, err)
				return
			}
			if m == nil || !yield(m, nil) {
				return
			}
			after = m.Position
		}
	}
}

// walk passes each message up to the position end to read, and each range of lost messages to missing. It requests one
// message at a time, because a consumer can stall on a message that the server cannot read.
func (l *Log) walk(ctx context.Context, task string, end uint64, read func(*Message) error, missing func(from, to uint64) error) error {
	erased, err := l.readErasures(ctx)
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

// Contains reports whether the log still has the marked message, unchanged.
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
