package insights

import (
	"cmp"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
	"github.com/ebo/ebo/projectors/internal/pattern"
	"github.com/ebo/ebo/projectors/internal/shell"
)

// Detector reads the events of one attempt, in order.
type Detector struct {
	dir           string
	summary       Summary
	tallyIndex    map[Topic]int
	talliesOfKind map[string]int
	agents        map[string]*agent
	// calls holds the calls that have no result yet, by the id of their event.
	calls map[string]*call
	// unanswered holds the refusals and interruptions to which the person's next prompt may be the explanation.
	unanswered []*occurrence
}

// agent is the state of the main agent or of one subagent.
type agent struct {
	latestCall *call
	// refused says that the latest call was refused, and that the agent has done nothing since.
	refused  bool
	failures []*failure
	context  contextState
	// read holds the hashes of the paths that it has read since its context was last compacted.
	read map[uint64]bool
}

// call holds what later events need of a call.
type call struct {
	diagnosis.Call
	tool     string
	evidence contracts.Evidence
	// order is that of the call's event.
	order int
	// wasRead says that the agent had read the call's path before.
	wasRead bool
	// request is its request for permission, if it made one.
	request *occurrence
}

// NewDetector returns a detector for an attempt that worked in a folder.
func NewDetector(dir string) *Detector {
	return &Detector{
		dir: slashed(dir), tallyIndex: map[Topic]int{}, talliesOfKind: map[string]int{}, agents: map[string]*agent{}, calls: map[string]*call{},
	}
}

// Add reads the next event. For a response, cost is its estimate.
func (d *Detector) Add(e *contracts.Event, cost prices.Estimate) {
	a := d.agents[e.Agent]
	if a == nil {
		a = &agent{read: map[uint64]bool{}}
		d.agents[e.Agent] = a
	}
	switch e.Kind {
	case contracts.KindCall:
		d.addCall(a, e)
	case contracts.KindResult:
		d.addResult(a, e)
	case contracts.KindPermissionRequest:
		d.addRequest(e)
	case contracts.KindResponse:
		priceFailures(a, cost)
		d.addResponse(&a.context, e, cost)
	case contracts.KindCompaction:
		d.dropContext(&a.context)
		clear(a.read)
	case contracts.KindOutcome:
		d.addOutcome(a, e)
	case contracts.KindPrompt:
		a.context.results = nil // the next request grows by the prompt too
		d.addPrompt(a, e)
	}
}

// Finish returns the summary of the events that were read.
func (d *Detector) Finish() Summary {
	for _, id := range slices.Sorted(maps.Keys(d.calls)) {
		if request := d.calls[id].request; request != nil {
			d.count(request)
		}
	}
	for _, id := range slices.Sorted(maps.Keys(d.agents)) {
		d.closeFailures(d.agents[id], 0)
		d.dropContext(&d.agents[id].context)
	}
	d.closeUnanswered()
	return d.summary
}

func (d *Detector) addCall(a *agent, e *contracts.Event) {
	c := &call{Call: diagnosis.Call{Action: e.Action, Command: e.Command, Path: e.Path}, tool: e.Tool, order: e.Order}
	if c.Path == "" && len(e.Changes) > 0 {
		c.Path = e.Changes[0].Path
	}
	c.Path = d.relative(c.Path)
	c.wasRead = a.read[xxhash.Sum64String(c.Path)]
	if c.Action == contracts.ActionRead && len(a.read) < maxPaths {
		a.read[xxhash.Sum64String(c.Path)] = true
	}
	description := cmp.Or(e.Command, e.Tool+" "+cmp.Or(c.Path, e.Name, e.Text))
	c.evidence = contracts.Evidence{Event: e.ID, Excerpt: description, Cite: e.Cite}
	if len(d.calls) == maxWaiting {
		d.forgetOldestCall()
	}
	d.calls[e.ID], a.latestCall, a.refused = c, c, false
	if e.Agent == "" {
		// The agent went on by itself, so the next prompt is about something else.
		d.closeUnanswered()
	}
}

func (d *Detector) forgetOldestCall() {
	oldest := slices.MinFunc(slices.Collect(maps.Values(d.calls)), func(x, y *call) int { return cmp.Compare(x.order, y.order) })
	if oldest.request != nil {
		d.count(oldest.request)
	}
	delete(d.calls, oldest.evidence.Event)
}

func (d *Detector) addResult(a *agent, e *contracts.Event) {
	c := d.calls[e.Parent]
	if c == nil {
		c = &call{Call: diagnosis.Call{Action: e.Action}, tool: e.Tool, order: e.Order}
	}
	if e.Status != "" { // else the call goes on, and has a later result
		delete(d.calls, e.Parent)
		d.closeRequest(c, e)
	}
	if e.Status == contracts.StatusDenied {
		d.addRefusal(a, c, e)
		return
	}
	a.context.addResult(c, e)
	d.addFailures(a, c, e)
}

// cited returns the call as evidence.
func (c *call) cited(role string) contracts.Evidence {
	evidence := c.evidence
	evidence.Role, evidence.Excerpt = role, excerpt(evidence.Excerpt)
	return evidence
}

// program returns the main program of a shell call, and that with its subcommand. For any other call both are the tool.
func (c *call) program() (name, withSubcommand string) {
	commands := shell.Parse(c.Command)
	if len(commands) == 0 {
		name = cmp.Or(c.tool, "an unnamed tool")
		return name, name
	}
	main := commands[max(slices.IndexFunc(commands, func(c shell.Command) bool { return c.MayFail() && c.Name != "cd" }), 0)]
	if len(main.Args) > 1 && subcommand.In(main.Args[1]) && !main.IsPredicate() {
		return main.Name, main.Name + " " + main.Args[1]
	}
	return main.Name, main.Name
}

var subcommand = pattern.New(`^[a-z][a-z:-]{1,19}$`)

// activity names what a call does, in the words that are the same for every harness where there are such.
func (c *call) activity() string {
	switch c.Action {
	case contracts.ActionEdit:
		return "edits"
	case contracts.ActionRead, contracts.ActionSearch:
		return "reads and searches"
	case contracts.ActionDelegate:
		return "subagents"
	}
	_, name := c.program()
	return "`" + name + "`"
}

func slashed(name string) string { return strings.ReplaceAll(name, `\`, "/") }

// relative returns a path as it is in every clone of the project: from the attempt's folder if it lies in that.
func (d *Detector) relative(name string) string {
	if name == "" {
		return ""
	}
	name = path.Clean(slashed(name))
	if d.dir == "" {
		return name
	}
	return strings.TrimPrefix(name, d.dir+"/")
}
