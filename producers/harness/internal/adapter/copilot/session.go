package copilot

import (
	"cmp"
	"regexp"

	"github.com/ebo/ebo/contracts"
)

// readHeader starts a session. A publisher may have joined several into one file.
func (r *recordReader) readHeader() {
	d := &r.Data
	*r.normalizer = normalizer{Channel: channelSession, Started: r.Time, IDFromPath: r.IDFromPath}
	id := cmp.Or(contracts.KnownSessionID(d.SessionID), r.IDFromPath, r.out.ContentKey())
	r.out.Session(contracts.Session{ID: id, Channel: channelSession, Version: d.Version})
	// A fork's header has the id of its parent's.
	r.startProcess(id)
}

// startProcess reads what a header and a resume have in common.
func (r *recordReader) startProcess(key string) {
	at := &r.Data.Context
	r.out.Session(contracts.Session{Dir: at.Dir, Branch: at.Branch, Remote: at.remote()})
	r.selectModel(r.Data.SelectedModel)
	r.emit(contracts.Event{Kind: contracts.KindStart, Key: key})
}

func (r *recordReader) beginWithoutHeader() {
	r.Channel = channelStream
	if r.IDFromPath != "" {
		r.Channel = channelSession
	}
	r.out.Session(contracts.Session{ID: r.IDFromPath, Channel: r.Channel})
}

// nameStream names the session of the program's output after its first event, which is the prompt. The output has the
// session's real id only in its last record, and not at all if it was interrupted.
func (r *recordReader) nameStream() {
	if r.Channel == channelStream && r.Alias == "" {
		r.Alias = cmp.Or(contracts.KnownSessionID(r.ID), r.out.ContentKey())
		r.out.Session(contracts.Session{ID: r.Alias})
	}
}

// claimStream joins to a session's file the output that starts with the current prompt.
func (r *recordReader) claimStream() {
	if r.Channel == channelSession && r.Alias == "" && r.Time >= r.Started {
		r.Alias = r.ID
		r.out.Session(contracts.Session{Alias: r.Alias})
	}
}

// endStream joins the output to the session that its last record names. The output of another run may follow.
func (r *recordReader) endStream() {
	if id := contracts.KnownSessionID(r.SessionID); id != "" && r.Channel == channelStream {
		r.out.Session(contracts.Session{ID: id, Alias: r.Alias})
		r.Alias = id
		// A session without an event would not be stored.
		r.emitNotice("exit", "the program has ended")
	}
	*r.normalizer = normalizer{Channel: r.Channel, IDFromPath: r.IDFromPath}
}

func (r *recordReader) selectModel(model string) {
	if model != "" && model != "auto" && r.agent() == "" {
		r.Model = model
		r.out.Session(contracts.Session{Model: model})
	}
}

// forkedFrom captures the parent's id in the notice that ends a fork's copied history.
var forkedFrom = regexp.MustCompile(`(?s)^Forked from .*?([0-9a-f]{8}(?:-[0-9a-f]{4}){3}-[0-9a-f]{12})`)

// readSessionEvent reads the events that say how the session is set up.
func (r *recordReader) readSessionEvent() {
	d := &r.Data
	switch r.Type {
	case "session.resume":
		r.Shells, r.Alias = nil, ""
		r.startProcess("")
	case "session.context_changed":
		r.out.Session(contracts.Session{Branch: d.Branch})
	case "session.title_changed":
		r.out.Session(contracts.Session{Title: d.Title})
	case "session.model_change", "session.auto_mode_resolved":
		r.selectModel(cmp.Or(d.NewModel, d.ChosenModel))
	case "session.mode_changed":
		r.emitNotice("mode", d.NewMode)
	case "session.truncation":
		r.emitNotice("truncation", "the oldest messages were dropped from the context")
	case "session.context_cleared":
		r.emitNotice("clear", "the context was cleared")
	case "session.warning":
		r.emitNotice(cmp.Or(d.WarningType, "warning"), d.Message)
	case "session.info":
		if parent := forkedFrom.FindStringSubmatch(d.Message); parent != nil && d.InfoType == "fork" {
			r.out.Session(contracts.Session{ForkOf: parent[1]})
			r.endCopiedHistory()
		}
		if !r.Ephemeral {
			r.emitNotice(cmp.Or(d.InfoType, "info"), d.Message)
		}
	}
}
