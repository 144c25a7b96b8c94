package codex

import (
	"time"

	"github.com/ebo/ebo/contracts"
)

// pause is longer than any gap between the records of a copy, which are written
// at once, and shorter than a person takes to ask the next thing.
const pause = contracts.Time(time.Second / time.Microsecond)

// history tells where the records end that a fork or a subagent copied from its
// parent. The copies have new times, and no mark of their own.
type history struct {
	// Start is an ordinal from which all records are the subagent's own. Earlier ones
	// may be too, as Codex's migration of an older file sets it to that file's length.
	Start int64 `json:",omitzero"`
	// Open is set while copies may still come, and Copying while they do.
	Open    bool `json:",omitzero"`
	Copying bool `json:",omitzero"`
	// Last is the time of the latest copy, for as long as no turn has had an id to go by.
	Last contracts.Time `json:",omitzero"`
}

// historyOf reads a thread's own header.
func historyOf(header *payload, at contracts.Time) history {
	h := history{Start: header.HistoryStart, Open: header.ForkOf != "" || header.HistoryStart > 0}
	// In a paginated file the copy need not begin with the parent's header.
	paginated := header.HistoryMode == "paginated" && header.HistoryBase == nil
	if header.ForkOf != "" && (paginated || h.Start > 0) {
		h.startCopy(at)
	}
	return h
}

// startCopy is called where a copy begins, as it does at the parent's header.
func (h *history) startCopy(at contracts.Time) {
	h.Open, h.Copying, h.Last = true, true, at
}

// startTurn compares two ids that sort by the time they were made: a turn that
// is older than the thread is its parent's.
func (h *history) startTurn(turn, thread string) {
	const version = 14
	if h.Open && isUUID(turn) && isUUID(thread) && turn[version] == '7' && thread[version] == '7' {
		h.Open, h.Copying, h.Last = turn < thread, turn < thread, 0
	}
}

// beforeStart reports whether the header says that the record comes before the subagent's own.
func (h *history) beforeStart(r *record) bool { return r.Ordinal.Known && r.Ordinal.N < h.Start }

// copied reports whether the next record is the parent's.
func (h *history) copied(r *record) bool {
	switch {
	case h.Start > 0 && r.Ordinal.Known && !h.beforeStart(r), h.Last != 0 && r.Timestamp-h.Last > pause:
		*h = history{Start: h.Start}
	case h.Last != 0:
		h.Last = max(h.Last, r.Timestamp)
	}
	return h.Copying
}
