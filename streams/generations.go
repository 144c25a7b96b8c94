package streams

import (
	"context"
	"io"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// Generation reads the bytes of one generation of a source or a blob.
// Its fields cover the messages that have been read so far.
type Generation struct {
	Tail      contracts.Tail
	Positions []uint64
	// Headers holds each distinct value of the messages' headers, but for those that place a message in its chain.
	Headers []string

	lacksStart bool
	subject    *subjectReader
	unread     []byte
	ended      bool
}

// subjectReader reads one subject's messages, one ahead.
type subjectReader struct {
	ctx   context.Context
	log   *Log
	chain Chain
	// next is nil at the end. It has the bytes data, and is fresh if it starts a generation.
	next  *Message
	data  []byte
	fresh bool
	err   error
}

func (r *subjectReader) take(m *Message) {
	r.next = m
	if m != nil {
		r.data, r.fresh = r.chain.next(m, nil, m.Chained())
	}
}

// Generations yields each generation on the subjects that match a pattern, which must match no fact.
// One can be read until the next is yielded.
func (l *Log) Generations(ctx context.Context, pattern string) iter.Seq2[*Generation, error] {
	return func(yield func(*Generation, error) bool) {
		// Subjects come in the order of their first messages, so the server mostly reads blocks that it has in memory.
		read := map[uint64]bool{}
		for after := uint64(0); ; {
			for read[after+1] {
				after++
				delete(read, after)
			}
			first, err := l.next(ctx, pattern, after)
			if err != nil {
				yield(nil, err)
			}
			if first == nil {
				return
			}
			after = first.Position
			if read[after] {
				continue
			}
			r := &subjectReader{ctx: ctx, log: l}
			for r.take(first); r.next != nil; {
				g := &Generation{subject: r}
				g.add()
				if !yield(g, nil) {
					return
				}
				if err := g.Finish(); err != nil {
					yield(nil, err)
					return
				}
				for _, position := range g.Positions {
					read[position] = true
				}
			}
		}
	}
}

// add makes the subject's next message a part of the generation.
func (g *Generation) add() {
	r, m := g.subject, g.subject.next
	if len(g.Positions) == 0 {
		_, offset, _ := m.tail()
		g.lacksStart = offset > 0
	}
	g.Tail, g.Positions, g.unread = r.chain.Tail, append(g.Positions, m.Position), r.data
	for _, name := range slices.Sorted(maps.Keys(m.header)) {
		if slices.Contains([]string{headerOffset, headerLength, headerSHA256, headerStat, headerMade}, name) || m.Chained() && strings.HasPrefix(name, "Nats-") {
			continue
		}
		for _, value := range m.header[name] {
			if !slices.Contains(g.Headers[max(len(g.Headers)-recentHeaders, 0):], value) {
				g.Headers = append(g.Headers, value)
			}
		}
	}
	var following *Message
	following, r.err = r.log.next(r.ctx, m.Subject, m.Position)
	r.take(following)
	g.ended = r.next == nil || r.fresh
}

// recentHeaders is how many values are searched for a repeat, as each foreign message may bring a new one.
const recentHeaders = 32

func (g *Generation) Read(p []byte) (int, error) {
	for len(g.unread) == 0 {
		if g.subject.err != nil {
			return 0, g.subject.err
		} else if g.ended {
			return 0, io.EOF
		}
		g.add()
	}
	n := copy(p, g.unread)
	g.unread = g.unread[n:]
	return n, nil
}

// Finish passes over the bytes that have not been read. It fails if any message could not be read.
func (g *Generation) Finish() error {
	for !g.ended {
		g.add()
	}
	g.unread = nil
	return g.subject.err
}
