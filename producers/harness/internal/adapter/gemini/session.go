package gemini

import (
	"cmp"
	"path"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

type normalizer struct {
	path string

	Session session `json:",omitzero"`
	Stream  stream  `json:",omitzero"`
}

// session is what is remembered of a session file.
type session struct {
	ID string `json:",omitzero"`
	// ProjectHash is kept until the folder that it stands for is known.
	ProjectHash string `json:",omitzero"`
	IsSubagent  bool   `json:",omitzero"`
	// Agent is set for a subagent whose file has the id of its parent's session.
	Agent string `json:",omitzero"`
	// HasContext is set once the message that opens the model's context was seen. Older versions do not record it.
	HasContext bool `json:",omitzero"`
	// Turn is the key of the latest prompt, and Typed the hash of its text.
	Turn  string `json:",omitzero"`
	Typed uint64 `json:",omitzero"`
	// Ended is set while the turn's latest outcome says that it is completed.
	Ended bool `json:",omitzero"`
	// CopiedAt is the time of the latest message, while the history is being written again under new ids.
	CopiedAt contracts.Time `json:",omitzero"`
	// Waiting holds the latest response's calls that have no result yet.
	Waiting []waitingCall `json:",omitzero"`
}

func (n *normalizer) Normalize(value []byte, out *contracts.Output) error {
	var r record
	if err := jsonl.Decode(value, &r); err != nil {
		return err
	}
	s := &n.Session
	switch {
	case r.Set != nil:
		s.readUpdate(r.Set, out)
	case r.Patch != nil:
		// A patch and a rewind change what the model sees from now on. What they drop has still happened.
		out.Type("$patch")
		s.CopiedAt = 0
	case r.RewindTo != "":
		out.Type("$rewindTo")
		s.CopiedAt = 0
	case r.ID != "":
		s.readMessage(&r.message, out)
	case r.Type != "":
		n.Stream.read(&r, out)
	case r.SessionID != "" || r.Messages != nil:
		n.readHeader(&r.metadata, out)
	case r.Stats != nil || r.Error != nil:
		readJSONOutput(&r, out)
	}
	return nil
}

func (n *normalizer) readHeader(header *metadata, out *contracts.Output) {
	s := &n.Session
	if header.SessionID != s.ID {
		*s = session{ID: header.SessionID, ProjectHash: header.ProjectHash, IsSubagent: header.Kind == "subagent"}
	}
	described := contracts.Session{ID: s.ID, Channel: channelSession}
	switch folder := path.Dir(n.path); {
	case !s.IsSubagent:
		described.Title = header.Summary
	case path.Base(path.Dir(folder)) == "chats":
		described.Parent = path.Base(folder)
	case strings.HasPrefix(path.Base(n.path), "session-"):
		s.Agent = "subagent-" + strconv.FormatInt(int64(header.Started), 36)
	}
	out.Session(described)
	if len(header.Messages) == 0 {
		out.Type("header")
	}
	s.readMessages(header.Messages, out)
}

func (s *session) readUpdate(update *metadata, out *contracts.Output) {
	if !s.IsSubagent {
		out.Session(contracts.Session{Title: update.Summary})
	}
	if s.Turn == "" && len(update.Messages) > 0 {
		// Nothing came before, so this may be the only record of these messages.
		s.readMessages(update.Messages, out)
	} else {
		out.Type("$set")
		for _, raw := range update.Messages {
			if m := jsonl.As[message](raw); m.Type == "user" {
				s.reader(&m, out).readSnapshot(partsOf(m.Content))
			}
		}
	}
	if update.Messages != nil {
		s.CopiedAt = 0
	}
}

func (s *session) readMessages(list []jsonl.Raw, out *contracts.Output) {
	for _, raw := range list {
		if m := jsonl.As[message](raw); raw.IsObject() {
			out.Element(raw)
			s.readMessage(&m, out)
		}
	}
}

// messageReader turns one message into events.
type messageReader struct {
	*session
	m   *message
	out *contracts.Output
	// key is the same each time that the message is written. The id alone recurs in other sessions, and a publisher may have replaced it.
	key string
}

func (s *session) reader(m *message, out *contracts.Output) messageReader {
	r := messageReader{session: s, m: m, out: out, key: m.ID}
	if m.Time != 0 {
		r.key = contracts.KnownID(m.ID) + "@" + strconv.FormatInt(int64(m.Time), 36)
	}
	return r
}

func (s *session) readMessage(m *message, out *contracts.Output) {
	out.Type(m.Type)
	switch r := s.reader(m, out); m.Type {
	case "user":
		r.readUser()
	case "gemini":
		r.readResponse()
	case "info", "warning", "error":
		r.readNotice()
	}
}

func (r messageReader) emit(e contracts.Event) {
	e.Agent, e.NativeID = r.Agent, r.m.ID
	e.Time, e.Key = cmp.Or(e.Time, r.m.Time), cmp.Or(e.Key, r.key)
	r.out.Emit(e)
}

// endTurn emits an outcome that replaces the turn's earlier ones. A response is written before its calls are, so each one with
// a text seems at first to end the turn.
func (r messageReader) endTurn(outcome contracts.Event) {
	if r.IsSubagent {
		return
	}
	r.Ended = outcome.State == contracts.StateCompleted
	outcome.Kind, outcome.Key = contracts.KindOutcome, r.Turn
	outcome.Revision = 2 * int64(r.m.Time)
	if !r.Ended {
		outcome.Revision++
	}
	r.emit(outcome)
}

// readNotice reads what the terminal showed beside the conversation.
func (r messageReader) readNotice() {
	text := strings.TrimSpace(textOf(partsOf(r.m.Content)))
	outcome := outcomeOf(text)
	if outcome.Cause == contracts.CauseInfrastructure {
		r.emit(contracts.Event{Kind: contracts.KindProviderError, Text: text})
	}
	switch {
	case outcome.State != "":
		r.endTurn(outcome)
	case text != "" && r.Turn != "": // notices alone make no attempt
		r.emit(contracts.Event{Kind: contracts.KindNotice, Name: r.m.Type, Text: text})
	}
}
