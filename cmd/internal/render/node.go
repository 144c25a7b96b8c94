package render

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts/query"
)

// Status writes the state of the node, the log, and the projectors or the cluster's workers.
func (p *Printer) Status(s query.NodeStatus) {
	p.Say("%s", p.bold(statusAnswer(s)))
	if s.PID != 0 {
		p.Say("ebo %s runs as process %d on %s", Line(s.Version), s.PID, Line(s.Data))
	}
	p.Say("The log has %s in %s (format %d).\n", Count(s.Log.Messages, "message"), Size(s.Log.Bytes), s.Log.Format)
	if s.Erasing {
		p.Say("An erasure is pending: what it names may still be on disk. The node is finishing it.\n")
	}
	if s.Replaying() {
		p.Say("A replay is building new views. The present ones answer until it has ended.\n")
	}
	if len(s.Workers) > 0 {
		p.workers(s.Workers)
		return
	}
	g := grid{headers: []string{"projector", "version", ">position", ">lag", "state"}}
	for _, projector := range s.Projectors {
		state := "current"
		if projector.Lag > 0 {
			state = "catching up"
		}
		if projector.Replay != nil {
			state += fmt.Sprintf("; replay at %d%%", projector.Replay.Percent())
		}
		g.add(Line(projector.Name), Line(projector.Version), fmt.Sprint(projector.Position), fmt.Sprint(projector.Lag), cmp.Or(Line(projector.Error), state))
	}
	p.table(&g)
}

// statusAnswer says whether the figures reflect all that was stored.
func statusAnswer(s query.NodeStatus) string {
	all := slices.Clone(s.Projectors)
	for _, w := range s.Workers {
		all = append(all, w.Projectors...)
	}
	switch {
	case s.Damage != "":
		return "The log is damaged."
	case len(all) == 0:
		return "Nothing is computing figures from the log."
	case slices.ContainsFunc(all, func(p query.ProjectorStatus) bool { return p.Error != "" }):
		return "Some figures are no longer being computed."
	case slices.ContainsFunc(all, func(p query.ProjectorStatus) bool { return p.Lag > 0 }):
		return "The figures are catching up with the log."
	}
	return "All figures are up to date."
}

func (p *Printer) workers(all []query.ClusterWorker) {
	g := grid{headers: []string{"worker", "host", ">process", "version", ">lag", "state"}}
	for _, w := range all {
		state := "catching up"
		if w.Current {
			state = "current"
		}
		if w.Announcing {
			state += ", announcing"
		}
		if w.Replaying() {
			state += ", replaying"
		}
		var lag uint64
		for _, projector := range w.Projectors {
			state = cmp.Or(Line(projector.Error), state)
			lag = max(lag, projector.Lag)
		}
		g.add(Line(w.ID), Line(w.Host), fmt.Sprint(w.PID), Line(w.Version), fmt.Sprint(lag), state)
	}
	p.table(&g)
}

// ReplayResult writes the outcome of a replay for one view.
func (p *Printer) ReplayResult(r query.Replayed, check bool) {
	outcome := "rebuilt"
	if r.Differences > 0 {
		outcome = fmt.Sprintf("differs from a rebuild at %s, the first being %s,", Count(r.Differences, "key"), Line(r.FirstKey))
	} else if check {
		outcome = "equals a rebuild"
	}
	outcome += fmt.Sprint(" up to position ", r.Position)
	if r.Worker != "" {
		outcome += " on worker " + Line(r.Worker)
	}
	p.Say("%-12s  %s", Line(r.View), outcome)
}
