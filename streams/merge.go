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

// CopyResult counts what a copy from one log into another has added.
type CopyResult struct {
	Messages int   `json:"messages"`
	Bytes    int64 `json:"bytes"` // decompressed
	Sources  int   `json:"sources"`
	Facts    int   `json:"facts"`
	// LeftOut gives the reason for each source that was not copied to its end.
	LeftOut []string `json:"leftOut"`
	// Gaps names the lost ranges of the sources whose later bytes were still copied.
	Gaps []string `json:"gaps,omitempty"`
}

// merger takes the messages of one log in order, and appends to a target log what the target lacks of them. It compares
// content, so repeating a copy adds nothing, even if the same bytes reached the target in other chunks.
type merger struct {
	CopyResult
	into *Log
	// copiedUpTo is the position up to which the target is known to have everything. Those messages are only read, to follow their chains.
	copiedUpTo uint64
	// continuesAfterGap, unless nil, reports whether a source is copied beyond a gap. It is given the source's tail after the gap.
	continuesAfterGap func(contracts.Tail) bool
	subjects          map[string]*subjectState
	buf               []byte
}

// subjectState is the state of one subject in both logs.
type subjectState struct {
	chain Chain
	// seen counts, by hash, the payloads of facts and foreign messages, which have no place in a chain of bytes.
	seen map[uint64]int
	// target is nil until the target log has been read.
	target *targetState
	added  bool
	// abandoned is the number of a generation whose chain is broken, so that the rest of it is not copied.
	abandoned int
	// unplaced holds the end of each generation that does not continue what the target has on the subject.
	unplaced map[int]contracts.Tail
	gap      gapState
}

// targetState is what the target log has on a subject.
type targetState struct {
	tail contracts.Tail
	// hash and made describe its last message.
	hash string
	made int64
	// payloads counts its messages by the hash of their payloads. It is nil until it is needed.
	payloads map[uint64]int
	// existed is set if the subject had a message before this copy.
	existed bool
}

func newMerger(into *Log) *merger { return &merger{into: into, subjects: map[string]*subjectState{}} }

func (mg *merger) add(ctx context.Context, m *Message) error {
	s := mg.subjects[m.Subject]
	if s == nil {
		s = &subjectState{}
		mg.subjects[m.Subject] = s
	}
	if mg.continuesAfterGap != nil {
		m = mg.closeGap(s, m)
	}
	before := s.chain
	newGeneration := false
	mg.buf = mg.buf[:0]
	if !m.IsFact() {
		mg.buf, newGeneration = s.chain.Next(m, mg.buf)
		if newGeneration {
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
		mg.leaveOut(s.chain.Tail, before.Tail.Size, "its chain breaks there")
	}
	abandoned := !whole && s.abandoned == s.chain.Tail.Generation
	if m.Position <= mg.copiedUpTo || abandoned {
		return nil
	}
	for {
		err := mg.readTarget(ctx, s, m.Subject, whole)
		if err == nil && whole {
			err = mg.addWhole(ctx, s, m)
		} else if err == nil {
			err = mg.addBytes(ctx, s, m, before)
		}
		if !errors.Is(err, ErrConflict) {
			return err
		}
		s.target = nil
	}
}

func (mg *merger) leaveOut(tail contracts.Tail, from int64, reason string) {
	mg.LeftOut = append(mg.LeftOut, fmt.Sprintf("%s from byte %d of generation %d: %s", tail.Name(), from, tail.Generation, reason))
}

// readTarget reads what the target log has on a subject, unless that is known already.
func (mg *merger) readTarget(ctx context.Context, s *subjectState, subject string, payloads bool) error {
	if s.target == nil {
		last, err := mg.into.last(ctx, subject)
		if err != nil {
			return err
		}
		s.target = &targetState{tail: tailOf(subject, last)}
		if last != nil {
			s.target.hash = last.Hash()
			s.target.made = last.Made()
			s.target.existed = true
		}
	}
	if !payloads || s.target.payloads != nil {
		return nil
	}
	s.target.payloads = map[uint64]int{}
	if s.target.tail.Position == 0 {
		return nil
	}
	for m, err := range mg.into.On(ctx, subject) {
		if err != nil {
			return err
		}
		s.target.payloads[xxhash.Sum64(m.payload)]++
	}
	return nil
}

// addWhole copies a fact or a foreign message, unless the target already has as many with that payload.
func (mg *merger) addWhole(ctx context.Context, s *subjectState, m *Message) error {
	sum := xxhash.Sum64(m.payload)
	if s.target.payloads[sum] >= s.seen[sum] {
		return nil
	}
	msg := m.forRepublish()
	if m.IsFact() && m.Chained() {
		msg.Header.Set(headerSHA256, FactHash(s.target.hash, m.payload))
	}
	err := mg.append(ctx, s, msg, m.Made(), len(mg.buf))
	if err == nil {
		s.target.payloads[sum]++
	}
	return err
}

// addBytes copies the bytes of a chained message that lie beyond the end of its source in the target.
func (mg *merger) addBytes(ctx context.Context, s *subjectState, m *Message, before Chain) error {
	source := s.chain.Tail
	target := s.target.tail
	msg := m.forRepublish()
	data := mg.buf
	starts := source.Generation > target.Generation && before.Tail.Size == 0
	if !starts {
		overlap := target.Size - before.Tail.Size
		continues := source.Generation == target.Generation && overlap >= 0 && overlap <= int64(len(data))
		if continues {
			before.add(data[:overlap])
			continues = before.Tail.SHA256 == target.SHA256
		}
		if !continues {
			if s.unplaced == nil {
				s.unplaced = map[int]contracts.Tail{}
			}
			s.unplaced[source.Generation] = source
			return nil
		}
		delete(s.unplaced, source.Generation)
		data = data[overlap:]
		// The labels of the later import take precedence.
		outdated := m.Made() < s.target.made
		sameHeaders := source.Stat == target.Stat && maps.Equal(source.Labels, target.Labels)
		if len(data) == 0 && (outdated || sameHeaders) {
			return nil
		}
		if outdated && len(target.Labels) > 0 {
			source.Labels = target.Labels
		}
		if overlap > 0 || outdated {
			msg = newChainedMessage(source, data, nil)
		}
	}
	err := mg.append(ctx, s, msg, max(m.Made(), s.target.made), len(data))
	if err == nil {
		source.Position = s.target.tail.Position
		s.target.tail = source
	}
	return err
}

func (mg *merger) append(ctx context.Context, s *subjectState, msg *nats.Msg, made int64, size int) error {
	hash := msg.Header.Get(headerSHA256)
	setMade(msg, made)
	position, err := mg.into.append(ctx, msg, s.target.tail.Position)
	if err != nil {
		return err
	}
	s.target.tail.Position = position
	s.target.hash = hash
	s.target.made = made
	mg.Messages++
	mg.Bytes += int64(size)
	if strings.HasPrefix(msg.Subject, contracts.FactSubjects) {
		mg.Facts++
	} else if !s.added {
		mg.Sources++
		s.added = true
	}
	return nil
}

// forRepublish returns the message in a form that can be published again. NATS's own headers are dropped, because they
// were conditions of the first append.
func (m *Message) forRepublish() *nats.Msg {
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
