package deepseek

import "github.com/ebo/ebo/contracts"

// seedTracker finds the events at the start of a log that a fork or a subagent copied from its parent. The harness calls them
// the seed.
//
// Up to format 1, the header gives their number. In later formats it only says that there are some, and they end at the
// last session/end-seed that is marked as inherited. An earlier end marker belongs to an ancestor, and was copied with
// the rest. Copies keep their times, so an event after a marker is still a copy if it is older than the session.
type seedTracker struct {
	Length int64 `json:",omitzero"`
	// MayCopy is set while copied events may still come, and SawEndMarker once an end marker has come.
	MayCopy      bool           `json:",omitzero"`
	SawEndMarker bool           `json:",omitzero"`
	Created      contracts.Time `json:",omitzero"`
	// HasOwnTurn is set once the session has started a turn of its own.
	HasOwnTurn bool `json:",omitzero"`
}

func newSeedTracker(header *record) seedTracker {
	if header.SeedLength > 0 || !header.IsSeeded {
		return seedTracker{Length: header.SeedLength}
	}
	return seedTracker{MayCopy: true, Created: header.CreatedAt}
}

// copied reports whether the next event was copied from the parent.
func (s *seedTracker) copied(e *event) bool {
	if s.SawEndMarker && (e.Time == 0 || e.Time >= s.Created) {
		s.MayCopy = false
	}
	if s.SawEndMarker && !s.MayCopy && e.Type == "turn/start" {
		s.HasOwnTurn = true
	}
	return s.MayCopy || e.Seq.Known && e.Seq.N < s.Length
}

// readEndMarker reads a session/end-seed. If that is not marked as inherited, it only says that the session was reopened.
func (s *seedTracker) readEndMarker(e *event, out *contracts.Output) {
	if !e.Data.Inherited {
		return
	}
	if s.HasOwnTurn {
		out.Gap("copied turns are not older than the fork, and count as its own")
	}
	s.SawEndMarker = s.SawEndMarker || s.MayCopy
}
