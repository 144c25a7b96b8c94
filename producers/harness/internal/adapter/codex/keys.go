package codex

import (
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
)

// keyGenerator generates keys for a rollout's events, so that they still count once after Codex has migrated the file. A
// migration rewrites every record, drops some, and may give all of them the same time. It keeps the ids of turns and
// the order within each turn, so an event is identified as the nth of its kind in its turn. Outside a turn, or in a
// turn whose id may recur, it is identified as the nth of its kind at its time.
type keyGenerator struct {
	Turn   string                 `json:",omitzero"`
	Time   contracts.Time         `json:",omitzero"`
	Counts map[contracts.Kind]int `json:",omitzero"`
}

// setTurn is called with a turn's id at its start, and with an empty id at its end.
func (k *keyGenerator) setTurn(turn string) {
	if !isUUID(turn) {
		turn = ""
	}
	if turn != k.Turn {
		*k = keyGenerator{Turn: turn}
	}
}

// keyTextLength is how many bytes of an event's text go into its key. The text distinguishes events whose turn or time
// recurs.
const keyTextLength = 64

// next returns the key of the next event, or "" if the event has neither a turn nor a time.
func (k *keyGenerator) next(e *contracts.Event, at contracts.Time) string {
	scope := k.Turn
	if scope == "" {
		if at == 0 {
			return ""
		}
		if at != k.Time {
			*k = keyGenerator{Time: at}
		}
		scope = strconv.FormatInt(int64(at), 10)
	}
	if k.Counts == nil {
		k.Counts = map[contracts.Kind]int{}
	}
	k.Counts[e.Kind]++
	detail := contracts.KnownID(e.Call)
	if detail == "" && e.Text != "" && e.Kind != contracts.KindOutcome {
		detail = strconv.FormatUint(xxhash.Sum64String(e.Text[:min(len(e.Text), keyTextLength)]), 16)
	}
	return scope + "/" + strconv.Itoa(k.Counts[e.Kind]) + "/" + detail
}
