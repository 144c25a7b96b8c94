package opencode

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// record is a row of the database, a whole export, or a line of a run's output.
type record struct {
	Table string    `json:"table"`
	Row   jsonl.Raw `json:"row"`

	Info     jsonl.Raw   `json:"info"`
	Messages []jsonl.Raw `json:"messages"`

	Type      string         `json:"type"`
	Timestamp contracts.Time `json:"timestamp"`
	SessionID string         `json:"sessionID"`
	Part      part           `json:"part"`
	Error     failure        `json:"error"`
}

// row is a message or a part in the database. Its data lacks the fields that are columns.
type row struct {
	ID        string         `json:"id"`
	SessionID string         `json:"session_id"`
	MessageID string         `json:"message_id"`
	Type      string         `json:"type"`
	Created   contracts.Time `json:"time_created"`
	Updated   contracts.Time `json:"time_updated"`
	Data      jsonl.Raw      `json:"data"`
}

func (r *row) data() jsonl.Raw {
	if r.Data.IsString() {
		return jsonl.Raw(r.Data.String()) // JSON of several lines
	}
	return r.Data
}

// session is a session's row, or the info of an export.
type session struct {
	ID         string    `json:"id"`
	Slug       string    `json:"slug"`
	Title      string    `json:"title"`
	Version    string    `json:"version"`
	Directory  string    `json:"directory"`
	Permission jsonl.Raw `json:"permission"`

	ParentColumn  string         `json:"parent_id"`
	ForkColumn    string         `json:"fork_session_id"`
	CreatedColumn contracts.Time `json:"time_created"`

	Parent string `json:"parentID"`
	Time   times  `json:"time"`
	Fork   struct {
		SessionID string `json:"sessionID"`
	} `json:"fork"`
	Location struct {
		Directory string `json:"directory"`
	} `json:"location"`
}

// times has the names of both versions. Parts of version 1 have a start and an end.
type times struct {
	Created   contracts.Time `json:"created"`
	Completed contracts.Time `json:"completed"`
	Start     contracts.Time `json:"start"`
	End       contracts.Time `json:"end"`
}

func (t times) began() contracts.Time { return cmp.Or(t.Start, t.Created) }
func (t times) ended() contracts.Time { return cmp.Or(t.End, t.Completed, t.began()) }

type message struct {
	ID     string  `json:"id"`
	Time   times   `json:"time"`
	Cost   float64 `json:"cost"`
	Tokens tokens  `json:"tokens"`
	Error  failure `json:"error"`
	// Summary is true for a compaction's response in version 1, and a compaction's text in version 2.
	Summary jsonl.Raw `json:"summary"`

	// These are of version 1.
	Role    string `json:"role"`
	ModelID string `json:"modelID"`

	// These are of version 2.
	Type  string `json:"type"`
	Model struct {
		ID string `json:"id"`
	} `json:"model"`
	Text    string `json:"text"`
	Content []part `json:"content"`
	Finish  string `json:"finish"`
	Command string `json:"command"`
	Status  string `json:"status"`
	Outcome string `json:"outcome"`
}

type part struct {
	ID        string `json:"id"`
	MessageID string `json:"messageID"`
	Type      string `json:"type"`
	Time      times  `json:"time"`

	Text      jsonl.Raw `json:"text"`
	Synthetic bool      `json:"synthetic"`
	Ignored   bool      `json:"ignored"`
	Metadata  struct {
		CompactionContinue bool `json:"compaction_continue"`
	} `json:"metadata"`

	// In version 2 the id of a tool's part is that of the call, and Name may be in place of Tool.
	CallID string    `json:"callID"`
	Tool   string    `json:"tool"`
	Name   string    `json:"name"`
	State  toolState `json:"state"`

	Reason string  `json:"reason"`
	Cost   float64 `json:"cost"`
	Tokens tokens  `json:"tokens"`
	Error  failure `json:"error"`

	Filename string `json:"filename"`
	Command  string `json:"command"`
	Prompt   string `json:"prompt"`
	Auto     bool   `json:"auto"`

	// updated is when the part's own row was last written, if it has one.
	updated contracts.Time
}

// revision orders the versions of a text by the time of its row, and then by its length, which takes the low 20 bits.
func (p *part) revision() int64 {
	const lengths = 1 << 20
	return p.updated.UTC().UnixMilli()*lengths + int64(min(len(p.Text), lengths-1))
}

// failure is an error: with a name and data in version 1, and with a type and a message in version 2.
type failure struct {
	Name string `json:"name"`
	Data struct {
		Message string `json:"message"`
	} `json:"data"`
	Type    string `json:"type"`
	Message string `json:"message"`
}

func (f failure) occurred() bool { return f != failure{} }
func (f failure) kind() string   { return cmp.Or(f.Name, f.Type) }
func (f failure) text() string   { return cmp.Or(f.Data.Message, f.Message, f.kind()) }
func (f failure) aborted() bool  { return f.kind() == "MessageAbortedError" || f.kind() == "aborted" }
