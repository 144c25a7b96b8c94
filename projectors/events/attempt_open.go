package events

import (
	"cmp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
)

// Attempt is one attempt that is open for reading.
type Attempt struct {
	// Row has all that the sources say of the attempt. Its times, title, model, state
	// and qualification are complete once Events has been read to its end.
	Row contracts.Attempt
	// Capabilities has the best support that any of the attempt's channels gives for each capability.
	Capabilities contracts.Capabilities
	// Dir is the main agent's working directory.
	Dir string
	// Imported is set for an attempt that came from a bundle. Its row is complete from the start.
	Imported *export.Imported

	view store.Reader
	// parts holds the attempt's parts, best first. counted leaves out those that another part has replaced.
	parts, counted []*openPart
}

// Open returns the attempt with exactly this id, or nil if there is none. The package's documentation explains its steps.
func (ev *Events) Open(views worker.Views, id string) *Attempt {
	view := views[Name]
	root, known := sessions.Get(view, id)
	if !known {
		return nil
	}
	// A session with a parent is an attempt only if it is the root of a cycle.
	if root.Parent != "" && rootOf(view, id) != id {
		return nil
	}
	a := &Attempt{view: view, Row: contracts.Attempt{ID: id, Harness: root.Harness, Session: root.NativeID}}
	for _, sessionID := range withDescendants(view, id) {
		a.parts = append(a.parts, ev.openParts(view, sessionID, id)...)
	}
	if !slices.ContainsFunc(a.parts, (*openPart).makesAttempt) {
		return a.openImported()
	}
	slices.SortFunc(a.parts, compareParts)
	a.dropUnvouchedGenerations()
	a.markCopies()
	a.combineGenerations()
	for _, p := range a.parts {
		if p.replacedBy == nil {
			p.order = len(a.counted)
			a.counted = append(a.counted, p)
		}
	}
	a.dropSharedInheritedEvents()
	a.chooseChannels()
	a.describe()
	return a
}

// openParts opens the parts of one session of an attempt. It leaves out an inherited part that does not count.
func (ev *Events) openParts(view store.Reader, sessionID, attemptID string) (opened []*openPart) {
	agent := ""
	for key, stored := range parts.Scan(view, sessionID) {
		if stored.AliasOnly {
			continue
		}
		p := newOpenPart(view, key, stored)
		if p.Inherited && !p.inheritedHistoryCounts(view) {
			continue
		}
		adapter, adapterRank := ev.adapter(p.source.Harness)
		p.channel = adapter.Harness().Channel(p.Session.Channel)
		p.rank = adapterRank<<8 + adapter.Harness().Rank(p.Session.Channel)
		if sessionID != attemptID && p.Session.Parent != "" {
			agent = contracts.Clip(p.Session.ID, 512)
		}
		opened = append(opened, p)
	}
	for _, p := range opened {
		// The events that a subagent has inherited are the work of its parent.
		if agent != "" && !p.Inherited {
			p.agent = agent
			p.Groups = p.Groups.forSubagents()
		}
	}
	return opened
}

// makesAttempt reports whether the part is reason enough to show its attempt: it has events, or its source cannot be read.
func (p *openPart) makesAttempt() bool {
	unreadable := p.Retained == nil && p.source.brokenReason() != ""
	return p.EventCount > 0 || unreadable
}

// compareParts puts the best part first. The order decides which of two equal copies counts, and orders events that have no times.
func compareParts(x, y *openPart) int {
	// A source's name is its path, or its subject if it was published without a path.
	xName, yName := x.source.name(), y.source.name()
	return cmp.Or(
		cmp.Compare(x.rank, y.rank),
		compareBool(x.agent != "", y.agent != ""),
		cmp.Compare(len(xName), len(yName)), // so that "9" comes before "10"
		strings.Compare(xName, yName),
		strings.Compare(x.sessionID, y.sessionID),
		compareBool(y.Inherited, x.Inherited),       // inherited history first
		cmp.Compare(y.generation(), x.generation()), // the newest first
		cmp.Compare(x.Digest, y.Digest),
		strings.Compare(x.sourceID, y.sourceID), // last, because it differs between data folders
	)
}
