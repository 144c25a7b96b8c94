package deepseek

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// chunk is a piece of a response. Up to format 1 each chunk is an event. In later formats the chunks are inside the
// event that ends their request.
type chunk struct {
	Type   string    `json:"type"`
	Usage  *usage    `json:"usage"`
	Reason endReason `json:"reason"`
}

// partialResponse is what the chunks of one request have shown so far. It counts only if the request ends without a message,
// because it failed or was cancelled.
type partialResponse struct {
	// KeyPrefix is the key prefix of the first chunk that shows that the model began to answer.
	KeyPrefix string `json:",omitzero"`
	Started   bool   `json:",omitzero"`
	Usage     *usage `json:",omitzero"`
}

// readFailedRequest reads an assistant/attempt, which is a request that left no message.
func (r eventReader) readFailedRequest() {
	type timedChunk struct {
		Time  contracts.Time `json:"time"`
		Chunk chunk          `json:"chunk"`
	}
	for _, c := range jsonl.As[[]timedChunk](r.Data.Stream) {
		r.addChunk(c.Chunk, c.Time)
	}
	r.endPartialResponse()
}

func (r eventReader) addChunk(c chunk, at contracts.Time) {
	switch {
	case c.Type == "block-start" || c.Type == "usage":
		key := keyOf(r.session, "")
		s := r.Responses.Get(key)
		if !s.Started {
			s.KeyPrefix = r.keyPrefix(at)
			s.Started = true
		}
		if c.Usage != nil {
			s.Usage = c.Usage
		}
		r.Responses.Put(key, s)
	case c.Reason.Kind == "error":
		r.endPartialResponse()
		failure := c.Reason.Failure
		r.emitWithPrefix(r.keyPrefix(at), contracts.Event{Kind: contracts.KindProviderError, Name: failure.Code, Text: failure.Message})
	}
}

// endPartialResponse emits a response that began and left no message. Its tokens are unknown if it ended before its usage
// arrived.
func (r eventReader) endPartialResponse() {
	key := keyOf(r.session, "")
	if s, began := r.Responses.Take(key); began {
		r.emitWithPrefix(s.KeyPrefix, contracts.Event{Kind: contracts.KindResponse, Model: r.Models.Get(key), Usage: s.Usage.tokens()})
	}
}
