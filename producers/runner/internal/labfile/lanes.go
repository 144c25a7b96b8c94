package labfile

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
)

const maxLanes = 16

var devices = map[string]study.Device{
	"desktop": {Width: 1440, Height: 950}, "wide": {Width: 1920, Height: 1080}, "tablet": {Width: 820, Height: 1180},
	"mobile": {Width: 414, Height: 896, Mobile: true}, "small-mobile": {Width: 360, Height: 740, Mobile: true},
	"narrow-mobile": {Width: 320, Height: 700, Mobile: true},
}

// placedLane is a lane with the field that it came from.
type placedLane struct {
	lane
	field string
}

// expandLanes returns the lanes that the actor's count, roster or list stands for.
func (r *reader) expandLanes() (lanes []placedLane) {
	a, faults := r.actor, r.faults.In("actors[0]")
	given := slices.DeleteFunc([]string{"lanes", "roster", "count"}, func(field string) bool { return !faults.Given(field) })
	switch {
	case len(given) > 1:
		faults.Add(given[1], "cannot be given together with %s", given[0])
	case faults.Given("laneFocus") && (a.Lanes != nil || a.Roster != nil):
		faults.Add("laneFocus", "cannot be given together with %s; give each lane an instruction", given[0])
	case r.route&scripted != 0 && a.Count > 2:
		faults.Add("count", "must be 1 for a desktop, or 2 for a desktop and a phone; for more, give lanes")
	}
	for i, l := range a.Lanes {
		l.ID = cmp.Or(l.ID, fmt.Sprintf("lane-%02d", i+1))
		lanes = append(lanes, placedLane{l, fmt.Sprintf("actors[0].lanes[%d]", i)})
	}
	for i, g := range a.Roster {
		field := fmt.Sprintf("actors[0].roster[%d]", i)
		if g.Count < 1 || g.ID == "" {
			r.faults.Add(field, "needs an id, and a count of at least 1")
		}
		for n := range min(g.Count, maxLanes+1) {
			l := g.lane
			l.ID = fmt.Sprintf("%s-%02d", g.ID, n+1)
			lanes = append(lanes, placedLane{l, field})
		}
	}
	count := a.Count
	if len(given) == 0 {
		count = 1
	}
	for n := range min(count, maxLanes+1) {
		l := lane{ID: fmt.Sprintf("lane-%02d", n+1), Instruction: a.LaneFocus.Instruction}
		if r.route&scripted != 0 && n < 2 {
			l.ID = []string{"desktop", "mobile"}[n]
			l.Device = []string{"", "mobile"}[n]
		}
		lanes = append(lanes, placedLane{l, "actors[0]"})
	}
	if len(lanes) == 0 || len(lanes) > maxLanes {
		faults.Add(given[0], "a lab has from 1 to %d lanes", maxLanes)
	}
	return lanes[:min(len(lanes), maxLanes)]
}

var unusedLaneFields = []fieldRule{
	{"instruction reasoningEffort", computerUse | terminal, "a scripted actor asks no model"},
	{"device", web, "it is for a web app"},
	{"host", 0, "ebo passes nothing from one lane to another"},
}

var refusedLaneFields = []fieldRule{
	{"stopWhen", computerUse, "is only for the actor openai-computer-use"},
	{"target", appURL, "is only for the source app-url"},
	{"entry", web, "is only for a web app"},
}

func (r *reader) readLane(l placedLane, taken map[string]bool) study.Lane {
	studyfile.CheckID(r.faults.In("%s", l.field), l.ID, taken)
	if l.field != "actors[0]" {
		r.checkRules(l.field+".", refusedLaneFields, unusedLaneFields)
	}
	out := study.Lane{ID: l.ID, Persona: cmp.Or(l.Persona, r.actor.Persona)}
	out.Labels = map[string]string{"persona": out.Persona, "actor_type": l.ActorType, "surface": l.Surface, "case_group": l.CaseGroup}
	if r.route&web != 0 {
		out.Device, out.URL = r.deviceOf(l), r.startOf(l)
		out.Labels["device"] = out.Device.Name
	}
	maps.DeleteFunc(out.Labels, func(_, value string) bool { return value == "" })
	if l.StopWhen != nil {
		out.StopWhen = r.readCriteria(l.field+".stopWhen", l.StopWhen)
	} else {
		out.StopWhen = r.readCriteria("actors[0].stopWhen", r.actor.StopWhen)
	}
	return out
}

func (r *reader) deviceOf(l placedLane) study.Device {
	desktop := r.Execution.Desktop
	if size := desktop.Resolution; size != nil && l.Device == "" {
		if len(size) != 2 || slices.Min(size) < 200 || slices.Max(size) > 4000 {
			r.faults.Add("execution.desktop.resolution", "must be a width and a height, each from 200 to 4000")
			return study.Device{}
		}
		return study.Device{Name: fmt.Sprintf("%dx%d", size[0], size[1]), Width: size[0], Height: size[1]}
	}
	field, name := l.field+".device", l.Device
	if name == "" {
		field, name = "execution.desktop.device", cmp.Or(desktop.Device, "desktop")
	} else if desktop.Resolution != nil && l.field != "actors[0]" {
		r.faults.Add(field, "cannot be given together with execution.desktop.resolution")
	}
	device, known := devices[name]
	if !known {
		r.faults.Add(field, "must be one of %s", strings.Join(slices.Sorted(maps.Keys(devices)), ", "))
	}
	device.Name = name
	return device
}

// startOf returns the address at which a lane starts.
func (r *reader) startOf(l placedLane) string {
	app := parseWebURL(r.lab.App.URL)
	switch {
	case l.Target != "" && (l.Entry != "" || r.route&shared != 0):
		r.faults.Add(l.field+".target", "cannot be given with an entry, or in a shared world, where all lanes use one app")
	case l.Target != "":
		r.checkTarget(l.field+".target", l.Target)
		return l.Target
	case l.Entry != "" && app != nil:
		entry, err := app.Parse(l.Entry)
		if err == nil && entry.Scheme == app.Scheme && entry.Host == app.Host {
			return entry.String()
		}
		r.faults.Add(l.field+".entry", "must be a path in the app, such as /inbox")
	}
	return r.lab.App.URL
}

func (r *reader) readCriteria(field string, given *criteria) (all []study.Criterion) {
	if given == nil {
		return nil
	}
	if len(given.Any) == 0 {
		r.faults.Add(field+".any", "must list at least one criterion")
	}
	for i, c := range given.Any {
		faults := r.faults.In("%s.any[%d]", field, i)
		criterion := study.Criterion{URLIncludes: c.URLIncludes, URLPathEquals: c.URLPathEquals, TextIncludes: c.TextIncludes}
		switch {
		case c.AppStatePathEquals != nil:
			faults.Add("appStatePathEquals", "ebo sees a page's address and text, and not the app's state")
		case criterion == study.Criterion{}:
			faults.Add("", "needs urlIncludes, urlPathEquals or textIncludes")
		case c.URLPathEquals != "" && !strings.HasPrefix(c.URLPathEquals, "/"):
			faults.Add("urlPathEquals", "must start with /")
		}
		all = append(all, criterion)
	}
	return all
}
