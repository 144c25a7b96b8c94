package evidence

import (
	"slices"

	"github.com/ebo/ebo/contracts"
)

// group is a class of steps. Each group has a share of a package, so that none crowds out another.
type group int

const (
	prompts group = iota
	replies
	// notable steps failed, changed a file or ran a check, or are neither a call nor a message.
	notable
	routine
	groupCount
)

var shares = [groupCount]int{prompts: 2, replies: 2, notable: 4, routine: 2}

// step is the unit that is kept or left out: a message, or a call with its result and effects.
type step struct {
	group   group
	entries []*Entry
}

func (s *step) size() (total int) {
	for _, entry := range s.entries {
		total += entry.size
	}
	return total
}

// selection keeps all entries if they fit. If not, it shortens them, and then leaves out steps.
type selection struct {
	room        int
	steps       []*step
	calls       map[string]*step
	bytes, seen int
	shortened   bool
	dropped     map[contracts.Kind]int
}

func newSelection(room int) *selection {
	return &selection{room: room, calls: map[string]*step{}, dropped: map[contracts.Kind]int{}}
}

// limit is how many bytes an entry may take.
func (s *selection) limit(entry *Entry) int {
	const shortMessage, shortOther = 4000, 700
	switch {
	case !s.shortened:
		return s.room
	case entry.Kind == contracts.KindPrompt || entry.Kind == contracts.KindReply:
		return min(shortMessage, s.room/6)
	}
	return min(shortOther, s.room/12)
}

func (s *selection) add(entry *Entry) {
	s.seen++
	entry.order = s.seen
	entry.shrink(s.limit(entry))
	st := s.calls[entry.Call]
	// The effects of a call that changed hundreds of files continue in steps of their own.
	const maxEntries = 6
	if st == nil || len(st.entries) >= maxEntries {
		st = &step{group: routine}
		s.steps = append(s.steps, st)
	}
	switch entry.Kind {
	case contracts.KindPrompt:
		if entry.Subagent == 0 {
			st.group = prompts
		}
	case contracts.KindReply:
		if entry.Subagent == 0 {
			st.group = replies
		}
	case contracts.KindCall:
		s.calls[entry.ID] = st
	case contracts.KindResult:
		if contracts.Status(entry.Status).Failure() {
			st.group = notable
		}
	default:
		st.group = notable
	}
	st.entries = append(st.entries, entry)
	s.bytes += entry.size
	if !s.shortened && s.bytes > s.room {
		s.shorten()
	}
	if s.bytes > 8*s.room {
		s.trim(4 * s.room)
	}
}

func (s *selection) shorten() {
	s.shortened = true
	s.bytes = 0
	for _, st := range s.steps {
		for _, entry := range st.entries {
			entry.shrink(s.limit(entry))
		}
		s.bytes += st.size()
	}
}

// trim keeps the steps that fit into room. The groups take turns in proportion to their shares. Each group
// offers its steps from both ends inward: two from the end for each one from the start.
func (s *selection) trim(room int) {
	var waiting [groupCount][]*step
	var used, taken [groupCount]int
	for _, st := range s.steps {
		waiting[st.group] = append(waiting[st.group], st)
	}
	kept := map[*step]bool{}
	s.bytes = 0
	for {
		// The next group is the one that has used the least of its share.
		next := groupCount
		for g := range groupCount {
			if len(waiting[g]) > 0 && (next == groupCount || used[g]*shares[next] < used[next]*shares[g]) {
				next = g
			}
		}
		if next == groupCount {
			break
		}
		// The first prompt is offered before the last, as it sets the task.
		fromStart := next == prompts && taken[next]%3 == 0 || next != prompts && taken[next]%3 == 1
		queue := waiting[next]
		var st *step
		if fromStart {
			st, waiting[next] = queue[0], queue[1:]
		} else {
			st, waiting[next] = queue[len(queue)-1], queue[:len(queue)-1]
		}
		size := st.size()
		if s.bytes+size > room {
			waiting[next] = nil
			continue
		}
		kept[st] = true
		s.bytes += size
		used[next] += size
		taken[next]++
	}
	s.steps = slices.DeleteFunc(s.steps, func(st *step) bool {
		if !kept[st] {
			delete(s.calls, st.entries[0].ID)
			for _, entry := range st.entries {
				s.dropped[entry.Kind]++
			}
		}
		return !kept[st]
	})
}

func (s *selection) finish() (entries []*Entry) {
	s.trim(s.room)
	for _, st := range s.steps {
		entries = append(entries, st.entries...)
	}
	return entries
}
