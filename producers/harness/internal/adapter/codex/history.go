package codex

import (
	"time"

	"github.com/ebo/ebo/contracts"
)

// maxCopyGap is longer than any gap between copied records, which are written all at once, and shorter than the time that a
// person takes to write the next prompt.
const maxCopyGap = contracts.Time(time.Second / time.Microsecond)

// historyTracker finds the end of the records that a fork or a subagent copied from its parent. The copies have new
// timestamps, and are not marked.
type historyTracker struct {
	// FirstOwnOrdinal is an ordinal from which all records are the subagent's own. Earlier records may be its own too, because
	// Codex's migration of an older file sets this ordinal to the file's length.
	FirstOwnOrdinal int64 `json:",omitzero"`
	// MayCopy is set while copied records may still come, and Copying while the current records are copies.
	MayCopy bool `json:",omitzero"`
	Copying bool `json:",omitzero"`
	// LastCopyTime is the time of the latest copied record. It is only used until a turn has an id that can be compared with
	// the thread's.
	LastCopyTime contracts.Time `json:",omitzero"`
}

// newHistoryTracker starts from a thread's own header.
func newHistoryTracker(header *payload, at contracts.Time) historyTracker {
	h := historyTracker{FirstOwnOrdinal: header.HistoryStart, MayCopy: header.ForkOf != "" || header.HistoryStart > 0}
	// In a paginated file the copy need not begin with the parent's header.
	paginated := header.HistoryMode == "paginated" && header.HistoryBase == nil
	if header.ForkOf != "" && (paginated || h.FirstOwnOrdinal > 0) {
		h.startCopy(at)
	}
	return h
}

// startCopy is called where copied records begin, for example at the parent's header.
func (h *historyTracker) startCopy(at contracts.Time) {
	h.MayCopy, h.Copying, h.LastCopyTime = true, true, at
}

// startTurn decides whether a turn was copied. UUIDv7 ids sort by creation time, and a turn that is older than the
// thread belongs to the parent.
func (h *historyTracker) startTurn(turn, thread string) {
	if h.MayCopy && isUUIDv7(turn) && isUUIDv7(thread) {
		copied := turn < thread
		h.MayCopy, h.Copying, h.LastCopyTime = copied, copied, 0
	}
}

func isUUIDv7(id string) bool {
	const versionIndex = 14
	return isUUID(id) && id[versionIndex] == '7'
}

// beforeStart reports whether, according to the header, the record comes before the subagent's own records.
func (h *historyTracker) beforeStart(r *record) bool {
	return r.Ordinal.Known && r.Ordinal.N < h.FirstOwnOrdinal
}

// copied reports whether the next record was copied from the parent.
func (h *historyTracker) copied(r *record) bool {
	reachedOwnRecords := h.FirstOwnOrdinal > 0 && r.Ordinal.Known && !h.beforeStart(r)
	afterGap := h.LastCopyTime != 0 && r.Timestamp-h.LastCopyTime > maxCopyGap
	switch {
	case reachedOwnRecords || afterGap:
		*h = historyTracker{FirstOwnOrdinal: h.FirstOwnOrdinal}
	case h.LastCopyTime != 0:
		h.LastCopyTime = max(h.LastCopyTime, r.Timestamp)
	}
	return h.Copying
}
