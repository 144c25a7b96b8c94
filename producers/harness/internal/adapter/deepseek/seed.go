package deepseek

import "github.com/ebo/ebo/contracts"

// seed tells which of a log's first events a fork or a subagent copied from its parent.
//
// Up to format 1 the header says how many. Later it only says that there are some, and
// they end at the last session/end-seed that is marked as inherited. An earlier mark is
// an ancestor's, copied with the rest. Copies keep their times, so what follows a mark
// is still a copy if it is older than the session.
type seed struct {
	Length int64 `json:",omitzero"`
	// Open is set while copies may still come, and Marked once a mark has come.
	Open    bool           `json:",omitzero"`
	Marked  bool           `json:",omitzero"`
	Created contracts.Time `json:",omitzero"`
	// Began is set once the session has started a turn of its own.
	Began bool `json:",omitzero"`
}

func seedOf(header *record) seed {
	if header.SeedLength > 0 || !header.IsSeeded {
		return seed{Length: header.SeedLength}
	}
	return seed{Open: true, Created: header.CreatedAt}
}

// copied reports whether the next event is the parent's.
func (s *seed) copied(e *event) bool {
	if s.Marked && (e.Time == 0 || e.Time >= s.Created) {
		s.Open = false
	}
	if s.Marked && !s.Open && e.Type == "turn/start" {
		s.Began = true
	}
	return s.Open || e.Seq.Known && e.Seq.N < s.Length
}

// mark reads a session/end-seed. One that is not marked as inherited only says that the session was opened again.
func (s *seed) mark(e *event, out *contracts.Output) {
	if !e.Data.Inherited {
		return
	}
	if s.Began {
		out.Gap("copied turns are not older than the fork, and count as its own")
	}
	s.Marked = s.Marked || s.Open
}
