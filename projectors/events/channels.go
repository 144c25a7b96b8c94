package events

import (
	"cmp"
	"maps"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// A session that is both captured and followed arrives twice. Its output counts until its transcript
// has events of the same kind, and a tail must not then repeat what it has given from the output.

// maxOutranked is for how many attempts a bookmark remembers such events.
const maxOutranked = 32

// arrival is the position at which a part first had all of some groups.
type arrival struct {
	Groups   groups
	Position uint64
}

// groupsAt returns the groups that the part had at a position.
func (s *strand) groupsAt(position uint64) (then groups) {
	if s.loaded != nil || s.Retained != nil {
		return s.Groups
	}
	for _, a := range s.Arrivals {
		if a.Position <= position {
			then = a.Groups
		}
	}
	if s.agent != "" {
		return then.delegated()
	}
	return then
}

// outranked stands for events that counted before a better channel took their place, and that it has not yet repeated.
type outranked map[uint64]int

// outrankedSince adds the events that counted at a position, and whose channel no longer does.
func (a *Attempt) outrankedSince(position uint64, given outranked) {
	if len(a.counted) == 0 || a.counted[0].rank == a.counted[len(a.counted)-1].rank {
		return
	}
	then := a.authority(func(s *strand) groups { return s.groupsAt(position) })
	for i, s := range a.counted {
		if lost := then[i].counts &^ s.counts; lost != 0 {
			a.addOutranked(s, lost, position, given)
		}
	}
}

// addOutranked adds a part's events of some groups up to a position, and those that are derived from them.
func (a *Attempt) addOutranked(s *strand, lost groups, position uint64, given outranked) {
	q, calls := a.newSequencer(), map[string]uint64{}
	q.yield = func(e *contracts.Event) bool {
		sum := acrossChannels(e)
		switch e.Kind {
		case contracts.KindCall:
			calls[e.ID] = sum
		case contracts.KindResult:
			sum = resultOf(calls[e.Parent])
		}
		given[sum]++
		return true
	}
	for _, r := range s.records(a.view) {
		for _, e := range r.events {
			e.Agent = cmp.Or(e.Agent, s.agent)
			if e.Position <= position && lost.has(groupOf(&e.Event)) {
				q.add(s, &e.Event)
			}
		}
	}
}

// acrossChannels hashes what two channels say alike of one event. Their ids and times differ.
func acrossChannels(e *contracts.Event) uint64 {
	texts := []string{string(e.Kind), string(e.Action), e.Command, string(e.State)}
	if e.Kind == contracts.KindPrompt || e.Kind == contracts.KindReply {
		texts = append(texts, e.Text)
	}
	return hashOf(texts, uint64(groupOf(e)))
}

func resultOf(call uint64) uint64 { return hashOf(nil, call) }

func (given outranked) take(sum uint64) bool {
	if given[sum] == 0 {
		return false
	}
	if given[sum]--; given[sum] == 0 {
		delete(given, sum)
	}
	return true
}

// repeats reports whether a newly arrived event is one of them, which it then no longer holds.
func (given outranked) repeats(e *contracts.Event) bool {
	switch {
	case len(given) == 0:
		return false
	case e.Kind == contracts.KindResult:
		return given.take(hashOf([]string{e.Parent}))
	case e.Kind != contracts.KindCall:
		return given.take(acrossChannels(e))
	}
	sum := acrossChannels(e)
	if given[sum] == 0 {
		// Telemetry may lack a call's arguments.
		bare := *e
		bare.Command = ""
		sum = acrossChannels(&bare)
	}
	if !given.take(sum) {
		return false
	}
	if given.take(resultOf(sum)) {
		given[hashOf([]string{e.ID})]++
	}
	return true
}

// remember keeps an attempt's outranked events in a bookmark, in place of those of the attempt that changed least recently.
func (given outranked) remember(in *query.Bookmark, attempt string) {
	in.Outranked = slices.DeleteFunc(in.Outranked, func(o query.Outranked) bool { return o.Attempt == attempt })
	if len(given) > 0 {
		in.Outranked = append(in.Outranked[max(len(in.Outranked)+1-maxOutranked, 0):], query.Outranked{Attempt: attempt, Hashes: given})
	}
}

func outrankedIn(bookmark *query.Bookmark, attempt string) outranked {
	given := outranked{}
	for _, o := range bookmark.Outranked {
		if o.Attempt == attempt {
			maps.Copy(given, o.Hashes)
		}
	}
	return given
}
