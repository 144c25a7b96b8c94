package streams

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/klauspost/compress/s2"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
)

// The headers of a chained message. Free text in them is URL-encoded.
const (
	headerCodec      = "Ebo-Codec"
	headerFraming    = "Ebo-Framing"
	headerPath       = "Ebo-Path"
	headerGeneration = "Ebo-Generation"
	headerOffset     = "Ebo-Offset"
	headerLength     = "Ebo-Length"
	headerSHA256     = "Ebo-Sha256"
	headerStat       = "Ebo-Stat"
	headerLabels     = "Ebo-Labels"
	headerBinding    = "Ebo-Attempt"
	// headerMade is on a copy of any message: when the original was stored, in nanoseconds since 1970.
	headerMade = "Ebo-Made"

	// codecS2 is one block of S2, which has no checksum: the chain covers the bytes.
	codecS2 = "s2"
	// minCompressSize is the size below which compression gains too little.
	minCompressSize = 256
)

// Message is one message of the log.
type Message struct {
	Position uint64
	Subject  string
	header   nats.Header
	payload  []byte
	arrived  time.Time
}

// Mark identifies a message by position and content, because a log that has lost its end reuses positions.
type Mark struct {
	Position uint64 `json:"position"`
	Hash     uint64 `json:"hash,string"`
}

// Mark returns the message's mark.
func (m *Message) Mark() Mark {
	return Mark{Position: m.Position, Hash: xxhash.Sum64(m.payload) ^ xxhash.Sum64String(m.Subject+m.header.Get(headerSHA256))}
}

// Made returns when the message was first stored in any log, in nanoseconds since 1970. Facts take effect in that order.
// Within one log it is the order of their positions, whatever the clocks of their writers say.
func (m *Message) Made() int64 {
	var arrived int64
	if !m.arrived.IsZero() {
		arrived = m.arrived.UnixNano()
	}
	made, err := strconv.ParseUint(m.header.Get(headerMade), 10, 63)
	if err != nil {
		return arrived
	}
	// A copy from a log whose clock is ahead must not outrank facts that are appended later.
	if arrived != 0 {
		return min(int64(made), arrived)
	}
	return int64(made)
}

// Chained reports whether the message has ebo's headers. A message without them is called foreign.
func (m *Message) Chained() bool { return m.header.Get(headerSHA256) != "" }

// Size returns how many bytes the message claims to have once it is decompressed.
func (m *Message) Size() int {
	if m.header.Get(headerCodec) != codecS2 {
		return len(m.payload)
	}
	size, _ := s2.DecodedLen(m.payload) // [Message.Bytes] reports the error
	return min(size, MaxMessage)
}

// Bytes appends the message's bytes, decompressed, to buf.
func (m *Message) Bytes(buf []byte) ([]byte, error) {
	switch codec := m.header.Get(headerCodec); codec {
	case "":
		return append(buf, m.payload...), nil
	case codecS2:
		size, err := s2.DecodedLen(m.payload)
		if size > MaxMessage {
			return buf, fmt.Errorf("it cannot be decompressed: %d bytes are more than a message holds", size)
		}
		buf = slices.Grow(buf, size)
		if err == nil {
			_, err = s2.Decode(buf[len(buf):], m.payload)
		}
		if err != nil {
			return buf, fmt.Errorf("it cannot be decompressed: %w", err)
		}
		return buf[:len(buf)+size], nil
	default:
		return buf, fmt.Errorf("it has the unknown codec %.20q", codec)
	}
}

// parseTail parses a chained message's headers. It also returns the offset of the message's first byte.
func (m *Message) parseTail() (tail contracts.Tail, offset int64, err error) {
	generation, err1 := strconv.ParseUint(m.header.Get(headerGeneration), 10, 31)
	start, err2 := strconv.ParseUint(m.header.Get(headerOffset), 10, 62)
	length, err3 := strconv.ParseUint(m.header.Get(headerLength), 10, 31)
	path, err4 := url.PathUnescape(m.header.Get(headerPath))
	labels, err5 := url.ParseQuery(m.header.Get(headerLabels))
	binding, err6 := url.PathUnescape(m.header.Get(headerBinding))
	if errors.Join(err1, err2, err3, err4, err5, err6) != nil {
		return tail, 0, errors.New("its headers cannot be read")
	}
	tail = contracts.Tail{
		Subject: m.Subject, Position: m.Position, Path: path, Generation: int(generation), Size: int64(start + length),
		Framing: cmp.Or(contracts.Framing(m.header.Get(headerFraming)), contracts.FramingLines),
		SHA256:  m.header.Get(headerSHA256), Stat: m.header.Get(headerStat),
	}
	tail.Binding.Harness, tail.Binding.Session, _ = strings.Cut(binding, "/")
	if len(labels) > 0 {
		tail.Labels = map[string]string{}
		for key := range labels {
			tail.Labels[key] = labels.Get(key)
		}
	}
	return tail, int64(start), nil
}

// newChainedMessage returns the message that appends data to a source, which then ends at tail. Scratch is a buffer for compression.
func newChainedMessage(tail contracts.Tail, data, scratch []byte) *nats.Msg {
	msg := &nats.Msg{Subject: tail.Subject, Data: data, Header: nats.Header{}}
	set := func(name, value string) {
		if value != "" {
			msg.Header.Set(name, value)
		}
	}
	if len(data) >= minCompressSize {
		//nolint:staticcheck // S2 is part of the log's format, so its successor cannot replace it.
		if packed := s2.Encode(scratch, data); len(packed) < len(data) {
			msg.Data = packed
			set(headerCodec, codecS2)
		}
	}
	labels := url.Values{}
	for key, value := range tail.Labels {
		labels.Set(key, value)
	}
	set(headerFraming, string(tail.Framing))
	set(headerPath, escape(tail.Path))
	set(headerGeneration, strconv.Itoa(tail.Generation))
	set(headerOffset, strconv.FormatInt(tail.Size-int64(len(data)), 10))
	set(headerLength, strconv.Itoa(len(data)))
	set(headerSHA256, tail.SHA256)
	set(headerStat, tail.Stat)
	set(headerLabels, labels.Encode())
	if tail.Binding != (contracts.Binding{}) {
		set(headerBinding, escape(tail.Binding.Harness+"/"+tail.Binding.Session))
	}
	return msg
}

func escape(path string) string { return strings.ReplaceAll(url.PathEscape(path), "%2F", "/") }
