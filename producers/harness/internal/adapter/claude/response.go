package claude

import (
	"cmp"
	"fmt"

	"github.com/ebo/ebo/contracts"
)

// response is the state of a model response. Claude Code writes one record for each block of a response, and each
// record has the usage up to that point.
type response struct {
	ID, Key, Model string
	Usage          contracts.Usage
	// Revision is the revision of the events that were last emitted for the response.
	Revision int64
	// PromptTokens is the sum of the prompt tokens of those events.
	PromptTokens int64
	Blocks       int64
	// Open is set while any record with the same id is part of this response, even if its input counts differ.
	Open bool
	// AwaitingCounts is set while a gateway has not sent the token counts yet. They may come only after the response's first
	// calls have run.
	AwaitingCounts bool
}

func (r *recordReader) latestResponse() *response {
	if r.agent != "" {
		return &r.Subagent
	}
	return &r.Main
}

// trackResponse updates the response that a message is part of, or starts a new one, and emits its usage.
func (r *recordReader) trackResponse(m *message) *response {
	last := r.latestResponse()
	tokens := m.Usage.tokens()
	if r.isStream {
		// A stream only has the output count from the start of the response.
		tokens.Output = contracts.Count{}
	}
	sameInput := tokens.Context().N > 0 && tokens.Context() == last.Usage.Context()
	stillOpen := last.Open && !contracts.IsPlaceholder(m.ID)
	sameResponse := last.Key != "" && m.ID == last.ID && (stillOpen || sameInput)
	if !sameResponse {
		if r.agent == "" && m.Model != last.Model {
			r.out.Session(contracts.Session{Model: m.Model})
		}
		*last = response{ID: m.ID, Key: r.responseKey(m.ID, tokens), Model: m.Model}
	}
	tokens.NotFinal = tokens.Output.Known && !m.hasFinalCount(last)
	r.emitResponse(last, tokens, m.Usage.passes())
	last.Blocks++
	last.Open = true
	last.AwaitingCounts = m.StopReason == "" && totalTokens(last.Usage) == 0
	return last
}

const (
	// maxInitialCount is above nearly all output counts that the API reports at the start of a response. Most are below
	// 30.
	maxInitialCount = 100
	// maxBytesPerToken is three times the usual size of a token in prose or code.
	maxBytesPerToken = 12
)

// hasFinalCount reports whether a record has the output count from the end of its response, and not the count from its
// start. The end of a response also brings the stop reason and the count of server tools, but many versions keep only
// one of them, or neither.
func (m *message) hasFinalCount(earlier *response) bool {
	if m.StopReason != "" {
		return true
	}
	count := m.Usage.Output.N
	increased := earlier.Blocks > 0 && count > earlier.Usage.Output.N
	if !increased && m.Usage.ServerTools == nil && count <= maxInitialCount {
		return false
	}
	written := 0
	for i := range m.Content {
		written += len(m.Content[i].Text) + len(m.Content[i].Input)
	}
	return int64(written) <= count*maxBytesPerToken
}

// emitResponse emits a response event, unless it would add nothing to the previous revision. If the provider ran several
// passes for the response, each pass becomes a response event with its own prompt and model.
func (r *recordReader) emitResponse(last *response, tokens contracts.Usage, passes []pass) {
	// Revisions are ordered by the number of tokens, then by whether they list passes, then by whether they are final.
	revision := 4 * totalTokens(tokens)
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
	r.PromptTokens -= last.PromptTokens
	last.Usage = tokens
	last.Revision = revision
	last.PromptTokens = 0
	for i, p := range passes {
		key := last.Key
		if i > 0 {
			key = fmt.Sprintf("%s/pass/%d", key, i)
		}
		r.emit(contracts.Event{Kind: contracts.KindResponse, Model: cmp.Or(p.model, last.Model), Usage: p.tokens, Key: key, Revision: revision})
		last.PromptTokens += p.tokens.Context().N
	}
	r.PromptTokens += last.PromptTokens
}

func totalTokens(u contracts.Usage) int64 { return u.Context().N + u.Output.N }

// responseKey returns a key for a response that is unique across all sessions. It leaves out the request id, because
// the file of a side question repeats a response under a new request id.
func (r *recordReader) responseKey(id string, tokens contracts.Usage) string {
	// A gateway drops the request's id, and may give every response the same message id.
	requestID := cmp.Or(r.RequestID, r.StreamRequest)
	hasRequestID := requestID != ""
	if contracts.IsPlaceholder(id) {
		// The records of one response must still share a key.
		id, hasRequestID = contracts.KnownID(requestID), true
	}
	switch {
	case hasRequestID && isUniqueID(id):
		return id
	case !hasRequestID && !isUniqueID(id) && r.UUID != "":
		return r.UUID
	default:
		return fmt.Sprintf("%s/%d/%d/%d", id, tokens.Input.N, tokens.CacheRead.N, tokens.CacheWrite.N)
	}
}

// readStreamEvent reads a stream's deltas for the one thing that only they have: a response's final output count. Without it,
// the count would be lost if the process were killed.
func (r *recordReader) readStreamEvent() {
	switch last := r.latestResponse(); {
	case r.Event.Type == "message_start":
		// A new response starts. Until one of its blocks arrives, a delta must not be added to the previous response.
		last.Key = ""
	case r.Event.Type == "message_delta" && last.Key != "":
		tokens := r.Event.Usage.tokens()
		if tokens.Context().N <= last.Usage.Context().N {
			tokens = last.Usage
			tokens.Output = r.Event.Usage.Output
		}
		r.emitResponse(last, tokens, r.Event.Usage.passes())
	}
}
