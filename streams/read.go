package streams

import (
	"context"
	"errors"
	"fmt"
	"iter"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts/query"
)

// messageStore is where a log's messages are read from. A read that finds none returns nil.
type messageStore interface {
	at(ctx context.Context, position uint64) (*Message, error)
	// last returns the last message whose subject matches, and next the first after a position.
	last(ctx context.Context, pattern string) (*Message, error)
	next(ctx context.Context, pattern string, after uint64) (*Message, error)
	state(ctx context.Context) (query.LogState, error)
}

// serverStore is a [messageStore] that asks the log's server.
type serverStore struct{ log *Log }

func (s serverStore) get(ctx context.Context, send func(context.Context) (*jetstream.RawStreamMsg, error)) (*Message, error) {
	raw, err := request(ctx, s.log.conn, send)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	if err != nil {
		return nil, err
	}
	return &Message{Position: raw.Sequence, Subject: raw.Subject, header: raw.Header, payload: raw.Data, arrived: raw.Time}, nil
}

func (s serverStore) at(ctx context.Context, position uint64) (*Message, error) {
	return s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) { return s.log.stream.GetMsg(ctx, position) })
}

func (s serverStore) last(ctx context.Context, pattern string) (*Message, error) {
	return s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.log.stream.GetLastMsgForSubject(ctx, pattern)
	})
}

func (s serverStore) next(ctx context.Context, pattern string, after uint64) (*Message, error) {
	return s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.log.stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(pattern))
	})
}

func (s serverStore) state(ctx context.Context) (query.LogState, error) {
	stream, err := s.log.describe(ctx)
	if errors.Is(err, jetstream.ErrStreamNotFound) || err == nil && stream.CachedInfo().Config.Metadata[idKey] != s.log.id {
		return query.LogState{}, fmt.Errorf("the log has been deleted or replaced: %w", ErrNoLog)
	} else if err != nil {
		return query.LogState{}, err
	}
	state := stream.CachedInfo().State
	return query.LogState{Format: Format, Position: state.LastSeq, Messages: state.Msgs, Bytes: state.Bytes, LastArrival: state.LastTime}, nil
}

// Get returns the message at a position that the log has reached.
func (l *Log) Get(ctx context.Context, position uint64) (*Message, error) {
	m, err := l.at(ctx, position)
	if m == nil && err == nil {
		return nil, damage(lost(position, position))
	}
	return m, err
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

// Holds reports whether the marked message is in the log, as it was.
func (l *Log) Holds(ctx context.Context, mark Mark) (bool, error) {
	if mark.Position == 0 {
		return true, nil
	}
	m, err := l.Get(ctx, mark.Position)
	if errors.Is(err, ErrDamaged) {
		return false, nil
	}
	return err == nil && m.Mark() == mark, err
}
