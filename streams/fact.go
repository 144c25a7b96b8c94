package streams

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"fmt"
	"iter"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

// IsFact reports whether the message is on a fact's subject.
func (m *Message) IsFact() bool { return strings.HasPrefix(m.Subject, contracts.FactSubjects) }

func (m *Message) isFactOf(kind fact.AnyKind) bool {
	return strings.HasPrefix(m.Subject, contracts.FactSubjects+string(kind.Name())+".")
}

// Kind returns the kind and the key that a fact's subject names.
func (m *Message) Kind() (kind fact.AnyKind, key string) {
	name, key, _ := strings.Cut(strings.TrimPrefix(m.Subject, contracts.FactSubjects), ".")
	return fact.Lookup(fact.Name(name)), key
}

// Envelope decodes a fact, and leaves its data as raw JSON. It reports false if the message is not a well-formed fact.
func (m *Message) Envelope() (envelope contracts.Fact, ok bool) {
	ok = m.IsFact() && json.Unmarshal(m.payload, &envelope) == nil
	return envelope, ok
}

// Fact decodes the message's data as a T, if the message is a fact of this kind. It reports false for a malformed fact
// too, as any publisher can send one.
func Fact[T any](m *Message, kind fact.Kind[T]) (data T, ok bool) {
	if m == nil || !m.isFactOf(kind) {
		return data, false
	}
	envelope, ok := m.Envelope()
	ok = ok && json.Unmarshal(envelope.Data, &data) == nil
	return data, ok
}

// LastFact returns the latest message of a kind and key, or nil.
func (l *Log) LastFact(ctx context.Context, kind fact.AnyKind, key string) (*Message, error) {
	return l.last(ctx, contracts.FactSubject(kind, key))
}

// Facts yields the messages of a kind and key that follow the one at a position, or all of them if after is 0. It ends
// with [ErrBrokenChain] at a fact that does not continue the hash chain. A publisher may use it.
func (l *Log) Facts(ctx context.Context, kind fact.AnyKind, key string, after uint64) iter.Seq2[*Message, error] {
	return func(yield func(*Message, error) bool) {
		previous := ""
		for at := max(after, 1) - 1; ; {
			m, err := l.next(ctx, contracts.FactSubject(kind, key), at)
			if m != nil && m.Position != after {
				_, err = l.PreviousHash(ctx, m, previous)
			}
			if err != nil {
				yield(nil, err)
				return
			}
			if m == nil {
				return
			}
			// The fact at after is read only for its hash.
			if m.Position != after && !yield(m, nil) {
				return
			}
			at, previous = m.Position, m.Hash()
		}
	}
}

// PreviousHash returns the hash that a fact is chained to. That is before, the hash of the preceding fact in the log, or
// else the hash of an erased fact between the two.
func (l *Log) PreviousHash(ctx context.Context, m *Message, before string) (string, error) {
	if m.Hash() == FactHash(before, m.payload) {
		return before, nil
	}
	erased, err := l.readErasures(ctx)
	if err != nil {
		return "", err
	}
	link := erased.linkOf(m)
	if link == "" {
		return "", fmt.Errorf("the fact at position %d %w", m.Position, ErrBrokenChain)
	}
	return link, nil
}

// ErrBrokenChain says that a fact was changed, or was not appended by ebo, or that the one before it is lost.
var ErrBrokenChain = errors.New("does not continue the hash chain")

// Hash returns the message's link in the chain of its subject.
func (m *Message) Hash() string { return m.header.Get(headerSHA256) }

// Decide appends a fact with optimistic concurrency. It calls next with the latest fact of the kind and key, or with nil
// if there is none, and appends the result unless that is nil. If another writer appends first, it calls next again, so
// only one writer makes each transition.
func Decide[T any](ctx context.Context, l *Log, kind fact.Kind[T], key string, next func(last *Message) (*T, error)) error {
	return DecideAsOf(ctx, l, kind, key, 0, next)
}

// DecideAsOf is like [Decide], for a fact that was first stored earlier and in another log. The fact takes effect as of
// that time, if it is known: see [Message.Made].
func DecideAsOf[T any](ctx context.Context, l *Log, kind fact.Kind[T], key string, made contracts.Time, next func(last *Message) (*T, error)) error {
	for {
		last, err := l.LastFact(ctx, kind, key)
		if err != nil {
			return err
		}
		data, err := next(last)
		if err != nil || data == nil {
			return err
		}
		if err := l.appendFact(ctx, contracts.Fact{Kind: kind.Name(), Key: key}, data, made, last); !errors.Is(err, ErrConflict) {
			return err
		}
	}
}

// Append appends a fact, whatever came before it.
func Append[T any](ctx context.Context, l *Log, kind fact.Kind[T], key string, data T) error {
	return Decide(ctx, l, kind, key, func(*Message) (*T, error) { return &data, nil })
}

func (l *Log) appendFact(ctx context.Context, envelope contracts.Fact, data any, made contracts.Time, last *Message) (err error) {
	envelope.ID = contracts.NewID()
	envelope.Time = contracts.TimeOf(time.Now())
	if envelope.Data, err = json.Marshal(data, json.Deterministic(true)); err != nil {
		return fmt.Errorf("encode a %s fact: %w", envelope.Kind, err)
	}
	msg := nats.NewMsg(contracts.FactSubject(fact.Lookup(envelope.Kind), envelope.Key))
	if msg.Data, err = json.Marshal(envelope); err != nil {
		return err
	}
	if last == nil {
		last = &Message{}
	}
	msg.Header.Set(headerSHA256, FactHash(last.header.Get(headerSHA256), msg.Data))
	setMade(msg, made.UTC().UnixNano())
	_, err = l.append(ctx, msg, last.Position)
	return err
}

// FactHash chains a fact to the hash of the one before it on its subject.
func FactHash(previous string, payload []byte) string {
	sum := sha256.Sum256(append([]byte(previous), payload...))
	return hex.EncodeToString(sum[:])
}
