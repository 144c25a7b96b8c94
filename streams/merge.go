package streams

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
)

// CopyResult is what a copy from one log into another added.
type CopyResult struct {
	Messages int   `json:"messages"`
	Bytes    int64 `json:"bytes"` // decompressed
	Sources  int   `json:"sources"`
	Facts    int   `json:"facts"`
	// LeftOut says of each source that was not copied to its end why that is so.
	LeftOut []string `json:"leftOut"`
	// Gaps names the lost ranges of sources whose later bytes were copied all the same.
	Gaps []string `json:"gaps,omitempty"`
}

// merger appends to a log what it lacks of another's messages, which come in their
// order. It goes by content, so a repeat adds nothing, even if the same bytes reached
// the log in other pieces.
type merger struct {
	CopyResult
	into *Log
	// done is a position up to which messages are only read, and not looked for.
	done uint64
	// bridges, unless nil, reports whether a source goes on after a gap. It is given the source's tail after the gap.
	bridges  func(contracts.Tail) bool
	subjects map[string]*merging
	buf      []byte
}

// merging is how one subject stands in both logs.
type merging struct {
	chain Chain
	// seen counts the payloads of messages that have no place in a chain of bytes.
	seen map[uint64]int
	// theirs is nil until the other log has been asked.
	theirs *holding
	added  bool
	// abandoned is a generation that cannot go on.
	abandoned int
	// unplaced holds the end of each generation that does not continue what the other log has on the subject.
	unplaced map[int]contracts.Tail
	bridge   bridge
}

// holding is what the other log has of a subject.
type holding struct {
	tail contracts.Tail
	// hash and made are those of its last message, and payloads is nil until it is needed.
	hash     string
	made     int64
	payloads map[uint64]int
	// shared is set if it had a message before this copy.
	shared bool
}

func newMerger(into *Log) *merger { return &merger{into: into, subjects: map[string]*merging{}} }

func (g *merger) add(ctx context.Context, m *Message) error {
	s := g.subjects[m.Subject]
	if s == nil {
		s = &merging{}
		g.subjects[m.Subject] = s
	}
	if g.bridges != nil {
		m = g.closeGap(s, m)
	}
	before, fresh := s.chain, false
	if g.buf = g.buf[:0]; !m.IsFact() {
		if g.buf, fresh = s.chain.Next(m, g.buf); fresh {
			before = Chain{}
		}
	}
	whole := m.IsFact() || s.chain.Unchained
	if whole {
		if s.seen == nil {
			s.seen = map[uint64]int{}
		}
		s.seen[xxhash.Sum64(m.payload)]++
	} else if s.chain.Broken != "" && s.abandoned != s.chain.Tail.Generation {
		s.abandoned = s.chain.Tail.Generation
		g.leaveOut(s.chain.Tail, before.Tail.Size, "its chain breaks there")
	}
	if m.Position <= g.done || !whole && s.abandoned == s.chain.Tail.Generation {
		return nil
	}
	for {
		err := g.ask(ctx, s, m.Subject, whole)
		if err == nil && whole {
			err = g.addWhole(ctx, s, m)
		} else if err == nil {
			err = g.addBytes(ctx, s, m, before)
		}
		if !errors.Is(err, ErrConflict) {
			return err
		}
		s.theirs = nil
	}
}

func (g *merger) leaveOut(tail contracts.Tail, from int64, why string) {
	g.LeftOut = append(g.LeftOut, fmt.Sprintf("%s from byte %d of generation %d: %s", tail.Name(), from, tail.Generation, why))
}

// ask learns what the other log has of a subject.
func (g *merger) ask(ctx context.Context, s *merging, subject string, payloads bool) error {
	if s.theirs == nil {
		last, err := g.into.last(ctx, subject)
		if err != nil {
			return err
		}
		s.theirs = &holding{tail: tailOf(subject, last)}
		if last != nil {
			s.theirs.hash, s.theirs.made, s.theirs.shared = last.Hash(), last.Made(), true
		}
	}
	if !payloads || s.theirs.payloads != nil {
		return nil
	}
	if s.theirs.payloads = map[uint64]int{}; s.theirs.tail.Position == 0 {
		return nil
	}
	for m, err := range g.into.On(ctx, subject) {
		if err != nil {
			return err
		}
		s.theirs.payloads[xxhash.Sum64(m.payload)]++
	}
	return nil
}

// addWhole copies a fact or a foreign message, unless the other log has it as often.
func (g *merger) addWhole(ctx context.Context, s *merging, m *Message) error {
	sum := xxhash.Sum64(m.payload)
	if s.theirs.payloads[sum] >= s.seen[sum] {
		return nil
	}
	msg := m.again()
	if m.IsFact() && m.Chained() {
		msg.Header.Set(headerSHA256, FactHash(s.theirs.hash, m.payload))
	}
	err := g.append(ctx, s, msg, m.Made(), len(g.buf))
	if err == nil {
		s.theirs.payloads[sum]++
	}
	return err
}

// addBytes copies what a chained message has beyond the other log's end of its source.
func (g *merger) addBytes(ctx context.Context, s *merging, m *Message, before Chain) error {
	ours, theirs, msg, data := s.chain.Tail, s.theirs.tail, m.again(), g.buf
	starts := ours.Generation > theirs.Generation && before.Tail.Size == 0
	if !starts {
		held := theirs.Size - before.Tail.Size
		continues := ours.Generation == theirs.Generation && held >= 0 && held <= int64(len(data))
		if continues {
			before.add(data[:held])
			continues = before.Tail.SHA256 == theirs.SHA256
		}
		if !continues {
			if s.unplaced == nil {
				s.unplaced = map[int]contracts.Tail{}
			}
			s.unplaced[ours.Generation] = ours
			return nil
		}
		delete(s.unplaced, ours.Generation)
		data = data[held:]
		// The labels of the later import hold.
		outdated := m.Made() < s.theirs.made
		if len(data) == 0 && (outdated || ours.Stat == theirs.Stat && maps.Equal(ours.Labels, theirs.Labels)) {
			return nil
		}
		if outdated && len(theirs.Labels) > 0 {
			ours.Labels = theirs.Labels
		}
		if held > 0 || outdated {
			msg = chained(ours, data, nil)
		}
	}
	err := g.append(ctx, s, msg, max(m.Made(), s.theirs.made), len(data))
	if err == nil {
		ours.Position = s.theirs.tail.Position
		s.theirs.tail = ours
	}
	return err
}

func (g *merger) append(ctx context.Context, s *merging, msg *nats.Msg, made int64, size int) error {
	hash := msg.Header.Get(headerSHA256)
	setMade(msg, made)
	position, err := g.into.append(ctx, msg, s.theirs.tail.Position)
	if err != nil {
		return err
	}
	s.theirs.tail.Position, s.theirs.hash, s.theirs.made = position, hash, made
	g.Messages, g.Bytes = g.Messages+1, g.Bytes+int64(size)
	if strings.HasPrefix(msg.Subject, contracts.FactSubjects) {
		g.Facts++
	} else if !s.added {
		g.Sources, s.added = g.Sources+1, true
	}
	return nil
}

// again returns the message as it can be published once more. NATS's own headers
// were conditions of the first time.
func (m *Message) again() *nats.Msg {
	msg := &nats.Msg{Subject: m.Subject, Data: m.payload, Header: nats.Header{}}
	for name, values := range m.header {
		if !strings.HasPrefix(name, "Nats-") {
			msg.Header[name] = values
		}
	}
	setMade(msg, m.Made())
	return msg
}

func setMade(msg *nats.Msg, made int64) {
	if made > 0 {
		msg.Header.Set(headerMade, strconv.FormatInt(made, 10))
	}
}
