package streams

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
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
	// Headers holds each distinct value of the messages' headers, except for the headers that place a message in its chain.
	Headers []string

	lacksStart bool
	subject    *subjectReader
	unread     []byte
	ended      bool
}

// subjectReader reads one subject's messages, and stays one message ahead.
type subjectReader struct {
	ctx   context.Context
	log   *Log
	chain Chain
	// next is nil at the subject's end. Data holds its bytes, and newGeneration is set if it starts a generation.
	next          *Message
	data          []byte
	newGeneration bool
	err           error
}

func (r *subjectReader) setNext(m *Message) {
	r.next = m
	if m != nil {
		r.data, r.newGeneration = r.chain.next(m, nil, m.Chained())
	}
}

// Generations yields each generation on the subjects that match a pattern, which must match no fact. A generation can be
// read only until the next is yielded.
func (l *Log) Generations(ctx context.Context, pattern string) iter.Seq2[*Generation, error] {
	return func(yield func(*Generation, error) bool) {
		// Subjects come in the order of their first messages, so the server mostly reads blocks that it has in memory.
		visited := map[uint64]bool{}
		for after := uint64(0); ; {
			for visited[after+1] {
				after++
				delete(visited, after)
			}
			first, err := l.next(ctx, pattern, after)
			if err != nil {
				yield(nil, err)
			}
			if first == nil {
				return
			}
			after = first.Position
			if visited[after] {
				continue
			}
			r := &subjectReader{ctx: ctx, log: l}
			r.setNext(first)
			for r.next != nil {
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
					visited[position] = true
				}
			}
		}
	}
}

// add adds the subject's next message to the generation, and reads the one after it.
func (g *Generation) add() {
	r, m := g.subject, g.subject.next
	if len(g.Positions) == 0 {
		_, offset, _ := m.parseTail()
		g.lacksStart = offset > 0
	}
	g.Tail = r.chain.Tail
	g.Positions = append(g.Positions, m.Position)
	g.unread = r.data
	for _, name := range slices.Sorted(maps.Keys(m.header)) {
		placesInChain := slices.Contains([]string{headerOffset, headerLength, headerSHA256, headerStat, headerMade}, name)
		if placesInChain || m.Chained() && strings.HasPrefix(name, "Nats-") {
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
	r.setNext(following)
	g.ended = r.next == nil || r.newGeneration
}

// recentHeaders limits how many values are searched for a duplicate, because each foreign message may bring a new value.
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

// Continue copies all of the generation's bytes to w, and returns a writer that appends to them. It returns
// nil if they do not match their hash. No bytes may have been read before.
func (g *Generation) Continue(w io.Writer) (*Writer, error) {
	digest := sha256.New()
	if _, err := io.Copy(io.MultiWriter(w, digest), g); err != nil {
		return nil, err
	}
	if hex.EncodeToString(digest.Sum(nil)) != g.Tail.SHA256 {
		return nil, nil
	}
	return &Writer{Tail: g.Tail, log: g.subject.log, digest: digest}, nil
}

// Finish skips the bytes that have not been read. It fails if any message could not be read.
func (g *Generation) Finish() error {
	for !g.ended {
		g.add()
	}
	g.unread = nil
	return g.subject.err
}
