package streams

import (
	"fmt"

	"github.com/ebo/ebo/contracts"
)

// bridge is how far a generation with a gap has been read, in the offsets of the damaged log.
type bridge struct {
	generation int
	end        int64
}

// closeGap returns the message so that it continues the chain, if bytes before it are lost. A line
// stands for those. It is no record, so the source shows as malformed there, and never as complete.
func (g *merger) closeGap(s *merging, m *Message) *Message {
	if m.IsFact() || !m.Chained() {
		return m
	}
	claimed, offset, err := m.tail()
	chain := s.chain
	if claimed.Generation > chain.Tail.Generation {
		chain = Chain{}
	} else if claimed.Generation < chain.Tail.Generation || chain.Unchained || chain.Broken != "" {
		return m
	}
	end, bridged := chain.Tail.Size, s.bridge.generation == claimed.Generation
	if bridged {
		end = s.bridge.end
	}
	if err != nil || claimed.Framing != contracts.FramingLines || offset < end || !bridged && (offset == end || !g.bridges(claimed)) {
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
		g.Gaps = append(g.Gaps, fmt.Sprintf("%s: bytes %d to %d of generation %d", claimed.Name(), end, offset, claimed.Generation))
	}
	s.bridge = bridge{generation: claimed.Generation, end: claimed.Size}
	chain.add(data)
	// Without the file's size and time, the next import reads the file again.
	claimed.Size, claimed.SHA256, claimed.Stat = chain.Tail.Size, chain.Tail.SHA256, ""
	msg := chained(claimed, data, nil)
	setMade(msg, m.Made())
	return &Message{Position: m.Position, Subject: m.Subject, header: msg.Header, payload: msg.Data}
}
