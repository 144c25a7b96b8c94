package claude

import (
	"cmp"
	"fmt"

	"github.com/ebo/ebo/contracts"
)

// response is what is remembered of a model response, which is written as one
// record for each of its blocks, each with the usage as it then stood.
type response struct {
	ID, Key, Model string
	Usage          contracts.Usage
	// Revision is that of the last events that were emitted for it, and Prompts the size of their prompts.
	Revision, Prompts int64
	Blocks            int64
	// Open is set while a record with the same id is part of this response,
	// whatever its input counts.
	Open bool
	// Uncounted is set while a gateway holds the counts back, which it may do until
	// after the response's first calls have run.
	Uncounted bool
}

func (r *reading) latest() *response {
	if r.agent != "" {
		return &r.Side
	}
	return &r.Main
}

// respond counts the response that a message is part of.
func (r *reading) respond(m *message) *response {
	last, tokens := r.latest(), m.Usage.tokens()
	if r.stream {
		// A stream's count is from the start of the response.
		tokens.Output = contracts.Count{}
	}
	sameInput := tokens.Context().N > 0 && tokens.Context() == last.Usage.Context()
	if last.Key == "" || m.ID != last.ID || !last.Open && !sameInput {
		if r.agent == "" && m.Model != last.Model {
			r.out.Session(contracts.Session{Model: m.Model})
		}
		*last = response{ID: m.ID, Key: r.responseKey(m.ID, tokens), Model: m.Model}
	}
	tokens.NotFinal = tokens.Output.Known && !m.hasFinalCount(last)
	r.revise(last, tokens, m.Usage.passes())
	last.Blocks++
	last.Open, last.Uncounted = true, m.StopReason == "" && size(last.Usage) == 0
	return last
}

const (
	// maxOpeningCount is above nearly all output counts that the API gives as a response starts. Most are below 30.
	maxOpeningCount = 100
	// maxBytesPerToken is three times what prose or code takes.
	maxBytesPerToken = 12
)

// hasFinalCount reports whether a record has the output count from the end of its response, and not that from its start.
// The end also brings the stop reason and the count of server tools, though many versions keep only one of them, or neither.
func (m *message) hasFinalCount(earlier *response) bool {
	if m.StopReason != "" {
		return true
	}
	count := m.Usage.Output.N
	rose := earlier.Blocks > 0 && count > earlier.Usage.Output.N
	if !rose && m.Usage.ServerTools == nil && count <= maxOpeningCount {
		return false
	}
	written := 0
	for i := range m.Content {
		written += len(m.Content[i].Text) + len(m.Content[i].Input)
	}
	return int64(written) <= count*maxBytesPerToken
}

// revise emits a response unless it adds nothing to the last one that was emitted. Where the
// provider ran several passes for it, each is a response with a prompt and a model of its own.
func (r *reading) revise(last *response, tokens contracts.Usage, passes []pass) {
	revision := 4 * size(tokens)
	if len(passes) > 0 {
		revision += 2
	}
	if !tokens.NotFinal {
		revision++
	}
	if revision <= last.Revision && last.Blocks > 0 {
		return
	}
	if len(passes) == 0 {
		passes = []pass{{tokens: tokens}}
	}
	r.Prompts -= last.Prompts
	last.Usage, last.Revision, last.Prompts = tokens, revision, 0
	for i, p := range passes {
		key := last.Key
		if i > 0 {
			key = fmt.Sprintf("%s/pass/%d", key, i)
		}
		r.emit(contracts.Event{Kind: contracts.KindResponse, Model: cmp.Or(p.model, last.Model), Usage: p.tokens, Key: key, Revision: revision})
		last.Prompts += p.tokens.Context().N
	}
	r.Prompts += last.Prompts
}

func size(u contracts.Usage) int64 { return u.Context().N + u.Output.N }

// responseKey identifies a response in all sessions. The request's id is no part
// of it: a side question's file repeats a response under a new one.
func (r *reading) responseKey(id string, tokens contracts.Usage) string {
	// A gateway drops the request's id, and may give every response the same message id.
	direct := cmp.Or(r.RequestID, r.StreamRequest) != ""
	switch {
	case direct && unique(id):
		return id
	case !direct && !unique(id) && r.UUID != "":
		return r.UUID
	default:
		return fmt.Sprintf("%s/%d/%d/%d", id, tokens.Input.N, tokens.CacheRead.N, tokens.CacheWrite.N)
	}
}

// partial reads the one thing that only a stream's deltas have: a response's final
// output count, which a killed process would otherwise take with it.
func (r *reading) partial() {
	switch last := r.latest(); {
	case r.Event.Type == "message_start":
		// Until one of its blocks arrives, a delta is not the last response's.
		last.Key = ""
	case r.Event.Type == "message_delta" && last.Key != "":
		tokens := r.Event.Usage.tokens()
		if tokens.Context().N <= last.Usage.Context().N {
			tokens = last.Usage
			tokens.Output = r.Event.Usage.Output
		}
		r.revise(last, tokens, r.Event.Usage.passes())
	}
}
