package streams

import (
	"crypto/sha256"
	"encoding"
	"encoding/hex"
	"errors"
	"fmt"
	"hash"

	"github.com/ebo/ebo/contracts"
)

// Chain follows one subject's messages, and checks each against those before it.
// Its fields are its whole state, and may be saved between messages.
type Chain struct {
	// Tail counts the bytes that were read, whatever the headers claim. [Chain.Next] hashes them too.
	Tail contracts.Tail
	// Unchained is set once the generation has a foreign message.
	Unchained bool
	// Broken says which message of the generation first failed its check, and how.
	Broken string
	Digest []byte // the state of the running SHA-256, unless the last message was skimmed
}

// Next reads the subject's next message, and appends its bytes to buf. It reports
// whether they start a generation.
func (c *Chain) Next(m *Message, buf []byte) (data []byte, fresh bool) { return c.next(m, buf, false) }

// NextTrusted is like Next, but takes a chained message's hash on trust: hashing is a quarter of the
// work of reading a source, and the server checks a sum of its own. If a message then needs hashing
// after all, reread must pass on the generation's bytes so far.
func (c *Chain) NextTrusted(m *Message, buf []byte, reread func(write func([]byte) error) error) (data []byte, fresh bool, err error) {
	if !m.Chained() && c.Digest == nil && c.Tail.Size > 0 {
		whole := Chain{}
		if err := reread(func(piece []byte) error { whole.add(piece); return nil }); err != nil {
			return nil, false, err
		}
		c.Digest = whole.Digest
	}
	data, fresh = c.next(m, buf, m.Chained())
	return data, fresh, nil
}

func (c *Chain) next(m *Message, buf []byte, trust bool) (data []byte, fresh bool) {
	claimed, offset, unreadable := m.tail()
	chained := m.Chained() && unreadable == nil
	if fresh = c.Tail.Position == 0 || chained && claimed.Generation > c.Tail.Generation; fresh {
		*c = Chain{Tail: contracts.Tail{Subject: m.Subject, Framing: contracts.FramingLines, Generation: 1}}
		if chained {
			c.Tail, c.Tail.Size = claimed, 0
		}
	}
	data, problem := m.Bytes(buf)
	expected := c.Tail.Size
	if trust {
		c.Tail.Size, c.Tail.SHA256, c.Digest = expected+int64(len(data)), contracts.Clip(claimed.SHA256, 2*sha256.Size), nil
	} else {
		c.add(data)
	}
	c.Tail.Position, c.Tail.Stat = m.Position, ""
	switch {
	case problem != nil:
	case !m.Chained():
		c.Unchained = true
	case unreadable != nil:
		problem = unreadable
	case claimed.Generation != c.Tail.Generation || offset != expected:
		problem = fmt.Errorf("it starts at byte %d of generation %d, not at byte %d of generation %d", offset, claimed.Generation, expected, c.Tail.Generation)
	case claimed.SHA256 != c.Tail.SHA256 || claimed.Size != c.Tail.Size:
		problem = errors.New("its bytes do not match its hash")
	default:
		c.Tail.Stat, c.Tail.Labels = claimed.Stat, claimed.Labels
	}
	if problem != nil && c.Broken == "" {
		c.Broken = fmt.Sprintf("the message at position %d breaks the chain: %v", m.Position, problem)
	}
	return data, fresh
}

func (c *Chain) add(data []byte) {
	digest := sha256.New()
	// Both directions only fail on a state that SHA-256 did not write.
	if c.Digest != nil {
		_ = digest.(encoding.BinaryUnmarshaler).UnmarshalBinary(c.Digest)
	}
	extend(&c.Tail, digest, data)
	c.Digest, _ = digest.(encoding.BinaryMarshaler).MarshalBinary()
}

func extend(tail *contracts.Tail, digest hash.Hash, data []byte) {
	digest.Write(data)
	tail.Size += int64(len(data))
	tail.SHA256 = hex.EncodeToString(digest.Sum(nil))
}
