package codex

import (
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
)

// keys names a rollout's events so that they count once after Codex has migrated the file.
// That rewrites every record, drops some, and may give them all one time. It keeps the ids of
// turns and the order within each, so an event is the nth of its kind in its turn. Outside
// a turn, or in one whose id may recur, it is the nth at its time.
type keys struct {
	Turn   string                 `json:",omitzero"`
	Time   contracts.Time         `json:",omitzero"`
	Counts map[contracts.Kind]int `json:",omitzero"`
}

// enter is called at the start of a turn, and with no id at its end.
func (k *keys) enter(turn string) {
	if !isUUID(turn) {
		turn = ""
	}
	if turn != k.Turn {
		*k = keys{Turn: turn}
	}
}

// keyText is how much of an event's text goes into its key, to keep apart events whose place recurs.
const keyText = 64

// next returns the key of the next event, or nothing for one that has neither a turn nor a time.
func (k *keys) next(e *contracts.Event, at contracts.Time) string {
	place := k.Turn
	if place == "" {
		if at == 0 {
			return ""
		}
		if at != k.Time {
			*k = keys{Time: at}
		}
		place = strconv.FormatInt(int64(at), 10)
	}
	if k.Counts == nil {
		k.Counts = map[contracts.Kind]int{}
	}
	k.Counts[e.Kind]++
	what := e.Call
	if what == "" && e.Text != "" && e.Kind != contracts.KindOutcome {
		what = strconv.FormatUint(xxhash.Sum64String(e.Text[:min(len(e.Text), keyText)]), 16)
	}
	return place + "/" + strconv.Itoa(k.Counts[e.Kind]) + "/" + what
}
