package observations

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// Cell is the share of an attempt's observations that belongs to one [Place].
type Cell struct {
	Place
	Values map[string]contracts.Observation
}

// Place holds the values by which a report can divide an attempt. An unknown value is empty.
type Place struct {
	// Quarter is the start of a quarter of an hour, which lies within one day in every time zone.
	Quarter contracts.Time
	// Model is the model that answered, or that made the call.
	Model string
	// Subagent is the type of the subagent that acted, and empty for the main agent.
	Subagent            string
	Tool, Server, Skill string
}

const quarter = 15 * 60 * 1_000_000

// location is an event, and its place as far as that is known when the event is read. Until [locator.resolve] has completed the
// place, Subagent holds the agent's id, and Model may be empty.
type location struct {
	Place
	event string
	turn  int
}

// locator finds the place of each of an attempt's events.
type locator struct {
	row  *contracts.Attempt
	time contracts.Time
	// These are keyed by agent, and hold the agent's first model, its latest model and its type.
	first, latest, types map[string]string
}

func (l *locator) update(e *contracts.Event) {
	l.time = cmp.Or(e.Time, l.time)
	if e.Kind == contracts.KindResponse && e.Model != "" {
		l.first[e.Agent] = cmp.Or(l.first[e.Agent], e.Model)
		l.latest[e.Agent] = e.Model
	}
	if e.Kind == contracts.KindSpawn && e.Name != "" {
		l.types[e.Child] = e.Name
	}
}

func (l *locator) at(e *contracts.Event) location {
	p := location{event: e.ID, turn: e.Turn, Place: Place{Quarter: l.time - l.time%quarter, Model: cmp.Or(e.Model, l.latest[e.Agent]), Subagent: e.Agent}}
	if e.Kind == contracts.KindCall {
		p.Tool = cmp.Or(e.Tool, "unnamed")
		p.Server = e.Server
		if e.Action == contracts.ActionSkill {
			p.Skill = e.Name
		}
	}
	return p
}

// resolve completes a place, once all events have been read.
func (l *locator) resolve(p Place) Place {
	p.Quarter = cmp.Or(p.Quarter, l.row.Started-l.row.Started%quarter)
	p.Model = cmp.Or(p.Model, l.first[p.Subagent])
	if p.Model == "" && l.row.Model != nil {
		p.Model = *l.row.Model
	}
	if p.Subagent != "" {
		p.Subagent = cmp.Or(l.types[p.Subagent], "unnamed")
	}
	return p
}
