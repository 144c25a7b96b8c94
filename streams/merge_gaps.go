package streams

import (
	"fmt"

	"github.com/ebo/ebo/contracts"
)

// gapState is how far a generation with a gap has been read, in the offsets of the damaged log.
type gapState struct {
	generation int
	end        int64
}

// closeGap rewrites a message so that it continues the chain, if bytes before it are lost. One line of text replaces the
// lost bytes. That line is not a record, so the source shows as malformed there, and never as complete.
func (mg *merger) closeGap(s *subjectState, m *Message) *Message {
	if m.IsFact() || !m.Chained() {
		return m
	}
	claimed, offset, err := m.parseTail()
	chain := s.chain
	if claimed.Generation > chain.Tail.Generation {
		chain = Chain{}
	} else if claimed.Generation < chain.Tail.Generation || chain.Unchained || chain.Broken != "" {
		return m
	}
	end := chain.Tail.Size
	afterGap := s.gap.generation == claimed.Generation
	if afterGap {
		end = s.gap.end
	}
	if err != nil || claimed.Framing != contracts.FramingLines || offset < end {
		return m
	}
	// After a first gap, every later message of the generation needs a new offset and hash.
	if !afterGap && (offset == end || !mg.continuesAfterGap(claimed)) {
		return m
	}
	var data []byte
	if offset > end {
		data = fmt.Appendf(nil, "\n[ebo: %d bytes were lost here]\n", offset-end)
	}
	if data, err = m.Bytes(data); err != nil || len(data) > MaxMessage {
		return m
	}
	if offset > end {
		mg.Gaps = append(mg.Gaps, fmt.Sprintf("%s: bytes %d to %d of generation %d", claimed.Name(), end, offset, claimed.Generation))
	}
	s.gap = gapState{generation: claimed.Generation, end: claimed.Size}
	chain.add(data)
	// Without the file's size and time, the next import reads the file again.
	claimed.Size = chain.Tail.Size
	claimed.SHA256 = chain.Tail.SHA256
	claimed.Stat = ""
	msg := newChainedMessage(claimed, data, nil)
	setMade(msg, m.Made())
	return &Message{Position: m.Position, Subject: m.Subject, header: msg.Header, payload: msg.Data}
}
