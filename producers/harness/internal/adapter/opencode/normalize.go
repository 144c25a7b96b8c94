package opencode

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

type normalizer struct {
	SessionID, Version string
	// Agent is set for a subagent whose parent's id has been replaced.
	Agent string
	// Created is when the session was. A fork copies messages with their times, so
	// what is older is inherited. Copying is set while the latest message is.
	Created contracts.Time
	Copying bool
	// Unattended is set if 'opencode run' began the session, which refuses what it would have to ask about.
	Unattended bool
	// Failed is the time of the latest error in a run's output.
	Failed    contracts.Time
	User      userMessage
	Assistant assistantMessage
}

// reader turns one record into events.
//
// The events have no native ids. A fork of version 1 gives its copies new ids and does not name its
// origin, so they are matched with the originals by their content, of which those ids would be a part.
type reader struct {
	*normalizer
	out     *contracts.Output
	channel string
	// written is when the record was, for an event that has no better time.
	written contracts.Time
}

func (n *normalizer) Normalize(data []byte, out *contracts.Output) error {
	var rec record
	if err := jsonl.Decode(data, &rec); err != nil {
		return err
	}
	r := &reader{normalizer: n, out: out}
	switch {
	case slices.Contains(recordTables, rec.Table):
		r.channel = channelDatabase
		r.readRow(rec.Table, rec.Row)
	case rec.Info.IsObject() && rec.Messages != nil:
		r.channel = channelExport
		r.readExport(rec.Info, rec.Messages)
	case slices.Contains(runTypes, rec.Type):
		r.channel = channelRun
		r.readRunLine(&rec)
	default:
		out.Type(cmp.Or(rec.Type, rec.Table))
	}
	return nil
}

func (r *reader) readRow(table string, raw jsonl.Raw) {
	if table == "session" || table == "session_v2" {
		r.readSession(raw)
		return
	}
	row := jsonl.As[row](raw)
	r.enter(contracts.Session{ID: row.SessionID})
	r.written = row.Created
	if table == "part" {
		p := jsonl.As[part](row.data())
		p.ID, p.MessageID, p.updated = row.ID, row.MessageID, row.Updated
		r.readPart(&p)
		return
	}
	m := jsonl.As[message](row.data())
	m.ID, m.Type, m.Time.Created = row.ID, row.Type, cmp.Or(m.Time.Created, row.Created)
	r.readMessage(&m)
}

// readExport goes by position where a publisher has replaced an id.
func (r *reader) readExport(info jsonl.Raw, messages []jsonl.Raw) {
	r.out.Element(info)
	r.readSession(info)
	for i, raw := range messages {
		if !raw.IsObject() {
			continue
		}
		// A message of version 2 has its parts inside.
		entry := jsonl.As[struct {
			Info  jsonl.Raw   `json:"info"`
			Parts []jsonl.Raw `json:"parts"`
		}](raw)
		if entry.Info.IsObject() {
			raw = entry.Info
		}
		m := jsonl.As[message](raw)
		m.ID = cmp.Or(contracts.KnownID(m.ID), fmt.Sprintf("%d-%d", i, m.Time.Created))
		r.written = m.Time.ended()
		if m.Error.occurred() {
			r.begin(&m)
			r.readExportedParts(m.ID, entry.Parts)
		}
		r.out.Element(raw)
		r.readMessage(&m)
		if !m.Error.occurred() {
			r.readExportedParts(m.ID, entry.Parts)
		}
	}
}

func (r *reader) readExportedParts(messageID string, parts []jsonl.Raw) {
	numbers := partNumbers{}
	for _, raw := range parts {
		if raw.IsObject() {
			p := jsonl.As[part](raw)
			numbers.name(&p, messageID)
			r.out.Element(raw)
			r.readPart(&p)
		}
	}
}

func (r *reader) readRunLine(line *record) {
	r.out.Type(line.Type)
	r.enter(contracts.Session{ID: line.SessionID})
	r.written, r.Unattended = line.Timestamp, true
	p := &line.Part
	switch {
	case line.Type == "error":
		r.Failed = line.Timestamp
		r.emitFailure(fmt.Sprint("error-", line.Timestamp), line.Error, line.Timestamp)
	case line.Type == "step_start" && line.Timestamp != 0 && line.Timestamp <= r.Failed:
		// Version 2 prints the start of a failed step after its error.
	default:
		p.ID = cmp.Or(contracts.KnownID(p.ID), r.out.ContentKey())
		if contracts.KnownID(p.MessageID) == "" && line.Type == "step_start" {
			p.MessageID = p.ID
		}
		p.MessageID = cmp.Or(contracts.KnownID(p.MessageID), r.Assistant.ID, p.ID)
		r.readPart(p)
	}
}

// defaultTitle and the time are a session's title until it gets a real one.
const defaultTitle = "New session - "

func (r *reader) readSession(raw jsonl.Raw) {
	r.out.Type("session")
	s := jsonl.As[session](raw)
	created, parent := cmp.Or(s.CreatedColumn, s.Time.Created), cmp.Or(s.ParentColumn, s.Parent)
	id := contracts.KnownSessionID(s.ID)
	if id == "" && created != 0 {
		// Unlike the content, these are the same in a later export of the session.
		id = fmt.Sprintf("%s-%d", cmp.Or(s.Slug, "session"), created/1000)
	}
	if strings.HasPrefix(s.Title, defaultTitle) || strings.HasPrefix(s.Title, "Child session - ") {
		s.Title = ""
	}
	r.enter(contracts.Session{
		ID: id, Parent: parent, ForkOf: cmp.Or(s.ForkColumn, s.Fork.SessionID),
		Dir: cmp.Or(s.Directory, s.Location.Directory), Title: s.Title, Version: s.Version,
	})
	r.Created, r.Version = created, contracts.Clip(s.Version, 64)
	r.Unattended = bytes.Contains(s.Permission, []byte("plan_enter"))
	if parent != "" && contracts.KnownSessionID(parent) == "" {
		r.Agent = cmp.Or(id, parent)
	}
}

// enter names the record's session, and forgets what was known of another.
func (r *reader) enter(s contracts.Session) {
	if id := contracts.KnownSessionID(s.ID); id != "" && id != r.SessionID {
		*r.normalizer = normalizer{SessionID: id}
	}
	s.Channel = r.channel
	r.out.Session(s)
}

func (r *reader) emit(e contracts.Event) {
	e.Agent = r.Agent
	e.Inherited = e.Time != 0 && e.Time < r.Created || e.Time == 0 && r.Copying
	if !e.Inherited {
		e.Time = cmp.Or(e.Time, r.written)
	}
	r.out.Emit(e)
}
