package streams

import (
	"context"
	"errors"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
)

// consumeAll reads the log up to a position, and returns what stopped it sooner.
func consumeAll(t *testing.T, log *Log, end uint64) error {
	t.Helper()
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	c, err := log.Consume(ctx, "test", 0, false)
	check(t, err)
	defer c.Close()
	for range end {
		if _, err := c.Next(ctx); err != nil {
			return err
		}
	}
	return nil
}

func TestVerifyFindsAChangedMessage(t *testing.T) {
	t.Parallel()
	for words, change := range map[string]func(*nats.Msg){
		"its bytes do not match its hash":      func(m *nats.Msg) { m.Data = []byte("TWO\n") },
		"it starts at byte 9 of generation 1":  func(m *nats.Msg) { m.Header.Set(headerOffset, "9") },
		"its headers cannot be read":           func(m *nats.Msg) { m.Header.Set(headerLength, "-1") },
		"it cannot be decompressed":            func(m *nats.Msg) { m.Header.Set(headerCodec, codecS2) },
		`it has the unknown codec "shorthand"`: func(m *nats.Msg) { m.Header.Set(headerCodec, "shorthand") },
	} {
		t.Run(words, func(t *testing.T) {
			log := start(t, t.TempDir()).Log
			w := log.Begin(contracts.Tail{Subject: source, Path: "a.jsonl"})
			check(t, w.Append(t.Context(), []byte("one\n")))
			extendTail(&w.Tail, w.digest, []byte("two\n"))
			msg := newChainedMessage(w.Tail, []byte("two\n"), nil)
			change(msg)
			_, err := log.js.PublishMsg(t.Context(), msg)
			check(t, err)
			expectDamage(t, log, "a.jsonl: the message at position 2 breaks the chain: "+words)
		})
	}
}

func TestVerifyFindsARepeatedFact(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	check(t, Decide(t.Context(), log, counter, "k", increment))
	m, err := log.Get(t.Context(), 1)
	check(t, err)
	_, err = log.js.PublishMsg(t.Context(), &nats.Msg{Subject: m.Subject, Data: m.payload, Header: nats.Header{headerSHA256: m.header[headerSHA256]}})
	check(t, err)
	expectDamage(t, log, "the fact at position 2 breaks the chain")
}

func TestAMissingMessageIsNamed(t *testing.T) {
	t.Parallel()
	for position := uint64(1); position <= 3; position++ {
		words := describeLoss(position, position)
		t.Run(words, func(t *testing.T) {
			t.Parallel()
			dir := t.TempDir()
			s := start(t, dir)
			check(t, store(t.Context(), s.Log, []byte("abc"), 1))
			check(t, s.Log.stream.DeleteMsg(t.Context(), position))
			expectError(t, consumeAll(t, s.open(Operator), 3), words)
			expectDamage(t, s.Log, words)
			expectError(t, s.Log.Damage(), words)
			s.stop()
			if err := start(t, dir).Log.Damage(); !errors.Is(err, ErrDamaged) {
				t.Errorf("after a restart: %v", err)
			}
		})
	}
}

func expectDamage(t *testing.T, log *Log, words string) {
	t.Helper()
	v, err := log.Verify(t.Context(), nil)
	check(t, err)
	if !strings.Contains(strings.Join(v.Damage, "\n"), words) {
		t.Errorf("Verify found %q, want %q", v.Damage, words)
	}
}
