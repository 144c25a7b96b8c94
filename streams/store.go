package streams

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts/query"
)

// Store is where a [Log] reads its messages: from a server, or from the files of one.
// A read that finds no message returns nil.
type Store interface {
	At(ctx context.Context, position uint64) (*jetstream.RawStreamMsg, error)
	// Last returns the last message whose subject matches the pattern.
	Last(ctx context.Context, pattern string) (*jetstream.RawStreamMsg, error)
	// Next returns the first message after a position whose subject matches the pattern.
	Next(ctx context.Context, pattern string, after uint64) (*jetstream.RawStreamMsg, error)
	State(ctx context.Context) (query.LogState, error)
}

// OpenStore returns a read-only log, which has no connection. Faults lists the damage that
// was found in the store's files, which [Log.Verify] and [Log.WriteBackup] then report.
func OpenStore(store Store, id string, faults []string) *Log {
	return &Log{store: store, id: id, faults: faults}
}

// SourceName returns the name under which a report lists the source or the facts that a stored message belongs to.
func SourceName(raw *jetstream.RawStreamMsg) string {
	tail := tailOf(raw.Subject, fromRaw(raw))
	return tail.Name()
}

func fromRaw(raw *jetstream.RawStreamMsg) *Message {
	if raw == nil {
		return nil
	}
	return &Message{Position: raw.Sequence, Subject: raw.Subject, header: raw.Header, payload: raw.Data, arrived: raw.Time}
}

func (l *Log) last(ctx context.Context, pattern string) (*Message, error) {
	raw, err := l.store.Last(ctx, pattern)
	return fromRaw(raw), err
}

func (l *Log) next(ctx context.Context, pattern string, after uint64) (*Message, error) {
	raw, err := l.store.Next(ctx, pattern, after)
	return fromRaw(raw), err
}

// serverStore is a [Store] that reads from the log's server.
type serverStore struct{ log *Log }

func (s serverStore) get(ctx context.Context, send func(context.Context) (*jetstream.RawStreamMsg, error)) (*jetstream.RawStreamMsg, error) {
	raw, err := request(ctx, s.log.conn, send)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return nil, nil
	}
	return raw, err
}

func (s serverStore) At(ctx context.Context, position uint64) (*jetstream.RawStreamMsg, error) {
	return s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) { return s.log.stream.GetMsg(ctx, position) })
}

func (s serverStore) Last(ctx context.Context, pattern string) (*jetstream.RawStreamMsg, error) {
	return s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.log.stream.GetLastMsgForSubject(ctx, pattern)
	})
}

func (s serverStore) Next(ctx context.Context, pattern string, after uint64) (*jetstream.RawStreamMsg, error) {
	return s.get(ctx, func(ctx context.Context) (*jetstream.RawStreamMsg, error) {
		return s.log.stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject(pattern))
	})
}

func (s serverStore) State(ctx context.Context) (query.LogState, error) {
	stream, err := s.log.describe(ctx)
	replaced := err == nil && stream.CachedInfo().Config.Metadata[idKey] != s.log.id
	if replaced || errors.Is(err, jetstream.ErrStreamNotFound) {
		return query.LogState{}, fmt.Errorf("the log has been deleted or replaced: %w", ErrNoLog)
	} else if err != nil {
		return query.LogState{}, err
	}
	state := stream.CachedInfo().State
	return query.LogState{Format: Format, Position: state.LastSeq, Messages: state.Msgs, Bytes: state.Bytes, LastArrival: state.LastTime}, nil
}
