package deepseek

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// chunk is a piece of a response. Up to format 1 each is an event, and later
// they lie inside the event that ends their request.
type chunk struct {
	Type   string `json:"type"`
	Usage  *usage `json:"usage"`
	Reason reason `json:"reason"`
}

// stream is what the chunks of one request have shown. It counts only if no
// message comes of it, as the request failed or was cancelled.
type stream struct {
	// Place is that of the first chunk to show that the model had begun to answer.
	Place string `json:",omitzero"`
	Began bool   `json:",omitzero"`
	Usage *usage `json:",omitzero"`
}

// attempt reads a request that left no message.
func (r reading) attempt() {
	type timedChunk struct {
		Time  contracts.Time `json:"time"`
		Chunk chunk          `json:"chunk"`
	}
	for _, c := range jsonl.As[[]timedChunk](r.Data.Stream) {
		r.addChunk(c.Chunk, c.Time)
	}
	r.endStream()
}

func (r reading) addChunk(c chunk, at contracts.Time) {
	switch {
	case c.Type == "block-start" || c.Type == "usage":
		key := keyOf(r.session, "")
		s := r.Streams.get(key)
		if !s.Began {
			s.Place, s.Began = r.place(at), true
		}
		if c.Usage != nil {
			s.Usage = c.Usage
		}
		r.Streams.put(key, s)
	case c.Reason.Kind == "error":
		r.endStream()
		failure := c.Reason.Failure
		r.emitAs(r.place(at), contracts.Event{Kind: contracts.KindProviderError, Name: failure.Code, Text: failure.Message})
	}
}

// endStream counts a response that began and left no message. Its tokens are
// unknown if it broke off before its usage.
func (r reading) endStream() {
	key := keyOf(r.session, "")
	if s, began := r.Streams.take(key); began {
		r.emitAs(s.Place, contracts.Event{Kind: contracts.KindResponse, Model: r.Models.get(key), Usage: s.Usage.tokens()})
	}
}
