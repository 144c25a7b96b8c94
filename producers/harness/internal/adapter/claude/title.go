package claude

import (
	"bytes"
	"encoding/binary"
	"slices"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
)

// titleTypes lists the records that give a session a title, the best last.
var titleTypes = []string{"summary", "ai-title", "custom-title"}

const (
	maxRecent = 256
	hashSize  = 4
)

// titleReader chooses a session's title: the latest of the best type.
type titleReader struct {
	// Rank is the index in titleTypes of the title so far.
	Rank int `json:",omitzero"`
	// Recent holds hashes of the uuids of the session's latest records. Claude Code also writes the summaries of other
	// sessions into a file, and only the uuid of the last record that a summary covers says whose it is.
	Recent []byte `json:",omitzero"`
}

func appendHash(hashes []byte, uuid string) []byte {
	return binary.BigEndian.AppendUint32(hashes, uint32(xxhash.Sum64String(uuid)))
}

func (t *titleReader) remember(uuid string) {
	t.Recent = appendHash(t.Recent[max(len(t.Recent)-(maxRecent-1)*hashSize, 0):], uuid)
}

func (t *titleReader) read(r *record, out *contracts.Output) {
	title := r.CustomTitle + r.ModelTitle
	if r.Type == "summary" && bytes.Contains(t.Recent, appendHash(nil, r.Leaf)) {
		title = r.Summary
	}
	rank := slices.Index(titleTypes, r.Type)
	if title != "" && rank >= t.Rank {
		t.Rank = rank
		out.Session(contracts.Session{Title: title})
	}
}
