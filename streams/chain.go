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

// Chain checks each message of one subject against the messages before it. Its fields are its whole state, and may be saved between messages.
type Chain struct {
	// Tail counts the bytes that were read, whatever the headers claim. [Chain.Next] hashes them too.
	Tail contracts.Tail
	// Unchained is set once the generation has a foreign message.
	Unchained bool
	// Broken says which message of the generation first failed its check, and how.
	Broken string
	Digest []byte // the state of the running SHA-256, or nil if the last message's hash was trusted
}

// Next reads the subject's next message, and appends its bytes to buf. It reports whether the message starts a generation.
func (c *Chain) Next(m *Message, buf []byte) (data []byte, newGeneration bool) {
	return c.next(m, buf, false)
}

// NextTrusted is like Next, but does not check the hash of a chained message: hashing is a quarter of the work of reading
// a source, and the server has a checksum of its own. A later foreign message needs the running hash after all, and reread
// must then write the generation's bytes so far.
func (c *Chain) NextTrusted(m *Message, buf []byte, reread func(write func([]byte) error) error) (data []byte, newGeneration bool, err error) {
	if !m.Chained() && c.Digest == nil && c.Tail.Size > 0 {
		rehashed := Chain{}
		err := reread(func(piece []byte) error {
			rehashed.add(piece)
			return nil
		})
		if err != nil {
			return nil, false, err
		}
		c.Digest = rehashed.Digest
	}
	data, newGeneration = c.next(m, buf, m.Chained())
	return data, newGeneration, nil
}

func (c *Chain) next(m *Message, buf []byte, trust bool) (data []byte, newGeneration bool) {
	claimed, offset, headerErr := m.parseTail()
	chained := m.Chained() && headerErr == nil
	newGeneration = c.Tail.Position == 0 || chained && claimed.Generation > c.Tail.Generation
	if newGeneration {
		*c = Chain{Tail: contracts.Tail{Subject: m.Subject, Framing: contracts.FramingLines, Generation: 1}}
		if chained {
			c.Tail = claimed
			c.Tail.Size = 0
		}
	}
	data, problem := m.Bytes(buf)
	expected := c.Tail.Size
	if trust {
		c.Tail.Size = expected + int64(len(data))
		c.Tail.SHA256 = contracts.Clip(claimed.SHA256, 2*sha256.Size)
		c.Digest = nil
	} else {
		c.add(data)
	}
	c.Tail.Position = m.Position
	c.Tail.Stat = ""
	switch {
	case problem != nil:
	case !m.Chained():
		c.Unchained = true
	case headerErr != nil:
		problem = headerErr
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
	return data, newGeneration
}

// add extends the chain by some bytes, and hashes them.
func (c *Chain) add(data []byte) {
	digest := sha256.New()
	// Marshalling and unmarshalling fail only on a state that SHA-256 did not write.
	if c.Digest != nil {
		_ = digest.(encoding.BinaryUnmarshaler).UnmarshalBinary(c.Digest)
	}
	extendTail(&c.Tail, digest, data)
	c.Digest, _ = digest.(encoding.BinaryMarshaler).MarshalBinary()
}

func extendTail(tail *contracts.Tail, digest hash.Hash, data []byte) {
	digest.Write(data)
	tail.Size += int64(len(data))
	tail.SHA256 = hex.EncodeToString(digest.Sum(nil))
}
