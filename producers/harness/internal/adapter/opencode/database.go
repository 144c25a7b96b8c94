package opencode

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

var _ contracts.DatabaseReader = adapter{}

// Version 1 has the tables session, message and part. Version 2 has session_v2 and session_message, and copies
// the sessions of version 1 into them. Version 1 has a session_message too, which holds no conversation.
var recordTables = []string{"session", "message", "part", "session_v2", "session_message"}

// Tables adds the table that counts each session's changes. Those of accounts, credentials and shares are never read.
func (adapter) Tables() []string { return append(slices.Clone(recordTables), "event_sequence") }

func hasVersion1(db contracts.Database) bool {
	return db.Has("session", "id", "directory", "time_updated") && db.Has("message", "session_id", "data") && db.Has("part", "message_id", "data")
}

func hasVersion2(db contracts.Database) bool {
	return db.Has("session_v2", "id", "directory", "time_updated") && db.Has("session_message", "seq", "data")
}

// A session's own time_updated does not follow its messages, and no index covers theirs. So a
// version also has the session's count of changes, which older databases lack, and its latest rows.
const (
	changeCount = `(SELECT seq FROM event_sequence WHERE aggregate_id = s.id)`
	latestRows1 = `json_array(
		(SELECT id || time_updated FROM message WHERE session_id = s.id ORDER BY time_created DESC, id DESC LIMIT 1),
		(SELECT id || time_updated FROM part WHERE session_id = s.id ORDER BY rowid DESC LIMIT 1))`
	latestRows2 = `(SELECT id || time_updated FROM session_message WHERE session_id = s.id ORDER BY seq DESC LIMIT 1)`
)

type listedSession struct {
	ID      string    `json:"id"`
	Parent  string    `json:"parent_id"`
	Updated int64     `json:"time_updated"`
	Version jsonl.Raw `json:"changes"`
}

func (adapter) Sessions(db contracts.Database) ([]contracts.DatabaseSession, error) {
	var queries []string
	list := func(table, latestRows string) {
		count := "NULL"
		if db.Has("event_sequence", "aggregate_id", "seq") {
			count = changeCount
		}
		queries = append(queries, "SELECT id, parent_id, time_updated, json_array(time_updated, "+count+", "+latestRows+") AS changes FROM "+table+" s")
	}
	if hasVersion1(db) {
		list("session", latestRows1)
	}
	if hasVersion2(db) {
		list("session_v2", latestRows2)
	}
	if queries == nil {
		return nil, contracts.ErrOtherDatabase
	}
	byID, updated := map[string]contracts.DatabaseSession{}, map[string]int64{}
	for row, err := range db.Query(strings.Join(queries, " UNION ALL ")) {
		if err != nil {
			return nil, err
		}
		s := jsonl.As[listedSession](row)
		byID[s.ID] = contracts.DatabaseSession{ID: s.ID, Parent: s.Parent, Version: byID[s.ID].Version + string(s.Version)}
		updated[s.ID] = max(updated[s.ID], s.Updated)
	}
	return slices.SortedFunc(maps.Values(byID), func(x, y contracts.DatabaseSession) int {
		return cmp.Or(cmp.Compare(updated[y.ID], updated[x.ID]), strings.Compare(x.ID, y.ID))
	}), nil
}

// notCopied leaves out what version 2 has made of the messages of version 1, which keeps their times, and mostly their ids.
const notCopied = ` AND NOT EXISTS (SELECT 1 FROM message WHERE id = m.id)
	AND NOT EXISTS (SELECT 1 FROM message WHERE session_id = m.session_id AND time_created = m.time_created)`

// Records yields each row as {"table":…,"row":{…}}: the session's, and then its messages in order.
func (adapter) Records(db contracts.Database, sessionID string) iter.Seq2[[]byte, error] {
	return func(yield func([]byte, error) bool) {
		w := rowWriter{db: db, yield: yield}
		messages := "SELECT * FROM session_message m WHERE session_id = ?"
		if hasVersion1(db) {
			w.writeAll("session", "SELECT * FROM session WHERE id = ?", sessionID)
			w.writeMessages(sessionID)
			messages += notCopied
		}
		if hasVersion2(db) {
			w.writeAll("session_v2", "SELECT * FROM session_v2 WHERE id = ?", sessionID)
			w.writeAll("session_message", messages+" AND EXISTS (SELECT 1 FROM session_v2 WHERE id = m.session_id) ORDER BY seq", sessionID)
		}
	}
}

// rowWriter yields rows until there is an error or no more are wanted.
type rowWriter struct {
	db      contracts.Database
	yield   func([]byte, error) bool
	record  []byte
	stopped bool
}

func (w *rowWriter) write(table string, row jsonl.Raw, err error) {
	if w.stopped {
		return
	}
	w.record = append(append(w.record[:0], `{"table":"`...), table...)
	w.record = append(append(append(w.record, `","row":`...), row...), '}')
	w.stopped = !w.yield(w.record, err) || err != nil
}

func (w *rowWriter) writeAll(table, query, id string) {
	for row, err := range w.db.Query(query, id) {
		w.write(table, row, err)
		if w.stopped {
			return
		}
	}
}

// writeMessages writes each message before its parts, unless it has an error, which came after them.
func (w *rowWriter) writeMessages(sessionID string) {
	const parts = "SELECT * FROM part WHERE message_id = ? ORDER BY id"
	for raw, err := range w.db.Query("SELECT * FROM message WHERE session_id = ? ORDER BY time_created, id", sessionID) {
		r := jsonl.As[row](raw)
		if jsonl.As[message](r.data()).Error.occurred() {
			w.writeAll("part", parts, r.ID)
			w.write("message", raw, err)
		} else {
			w.write("message", raw, err)
			w.writeAll("part", parts, r.ID)
		}
		if w.stopped {
			return
		}
	}
}
