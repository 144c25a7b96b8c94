package insights

import (
	"cmp"
	"path"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/insights/diagnosis"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// addRequest notes a request for permission. It is counted with its call's result, which says whether it was refused.
func (d *Detector) addRequest(e *contracts.Event) {
	c := d.calls[e.Parent]
	asked := call{Call: diagnosis.Call{Command: e.Command}, tool: e.Tool}
	if c != nil && e.Command == "" {
		asked = *c
	}
	program, withSubcommand := asked.program()
	o := newOccurrence(Topic{Kind: query.InsightPermission, Key: program, Name: variablesSetFor(program, asked.Command) + withSubcommand}, e)
	o.cite(evidenceOf(e, "asked for", cmp.Or(asked.Command, asked.evidence.Excerpt, program)))
	if e.Reason != "" {
		o.cite(evidenceOf(e, "reason", e.Reason))
		o.Rank = 1
	}
	switch {
	case c == nil:
		d.count(o)
	case c.request == nil:
		c.request = o
	}
}

var assignment = pattern.New(`^([A-Z][A-Z0-9_]*)=`)

// variablesSetFor returns the variables that a command line sets for a program, without their values, as in "CACHE=… ". They
// often show what a request is for, where its stated reason does not.
func variablesSetFor(program, line string) (variables string) {
	for word := range strings.FieldsSeq(contracts.Clip(line, maxCommands*maxCommandBytes)) {
		match := assignment.Find(word)
		switch {
		case match != nil && !strings.HasSuffix(word, ";"):
			variables += match[1] + "=… "
		case path.Base(word) == program:
			return variables
		default:
			variables = ""
		}
	}
	return ""
}

func (d *Detector) closeRequest(c *call, result *contracts.Event) {
	if c.request == nil {
		return
	}
	if result.Status == contracts.StatusDenied {
		c.request.Refused = 1
	}
	d.count(c.request)
}

func (d *Detector) addRefusal(a *agent, c *call, e *contracts.Event) {
	a.refused = true
	o := newOccurrence(Topic{Kind: query.InsightRefusal, Key: string(e.DeniedBy), Name: c.activity()}, e)
	o.cite(c.cited("refused"))
	if e.Reason == "" {
		o.cite(evidenceOf(e, "answer", e.Text))
	} else {
		o.cite(evidenceOf(e, "reason", e.Reason))
		o.Explained, o.Rank = 1, 2
	}
	if e.Reason == "" && e.DeniedBy != contracts.DeniedByHook && e.DeniedBy != contracts.DeniedByPolicy {
		d.awaitPrompt(o)
		return
	}
	d.count(o)
}

func (d *Detector) addOutcome(a *agent, e *contracts.Event) {
	if e.State != contracts.StateInterrupted {
		return
	}
	o := newOccurrence(Topic{Kind: query.InsightInterruption, Name: "none yet"}, e)
	o.unconfirmed = true
	if a.latestCall != nil {
		o.Name = a.latestCall.activity()
		o.cite(a.latestCall.cited("last call"))
	}
	if a.refused {
		o.Refused = 1
		o.Rank = -0.5 // the refusals have such examples
	}
	o.cite(evidenceOf(e, "stopped", e.Text))
	d.awaitPrompt(o)
}

// ConfirmInterruption says that an outcome was a person's interruption. The observation that counts them decides that, by the
// next prompt or call.
func (d *Detector) ConfirmInterruption(event string) {
	for _, o := range d.unanswered {
		o.unconfirmed = o.unconfirmed && o.Event != event
	}
}

func (d *Detector) awaitPrompt(o *occurrence) {
	if len(d.unanswered) == maxWaiting {
		d.closeUnanswered()
	}
	d.unanswered = append(d.unanswered, o)
}

// addPrompt gives the latest refusals and interruptions what the person said next, in place of the harness's words for them.
func (d *Detector) addPrompt(a *agent, e *contracts.Event) {
	a.latestCall, a.refused = nil, false
	if e.Agent != "" {
		return
	}
	for _, o := range d.unanswered {
		o.Evidence = o.Evidence[:max(len(o.Evidence)-1, 0)]
		o.cite(evidenceOf(e, "then said", e.Text))
		o.Rank++
	}
	d.closeUnanswered()
}

func (d *Detector) closeUnanswered() {
	for _, o := range d.unanswered {
		if !o.unconfirmed {
			d.count(o)
		}
	}
	d.unanswered = nil
}
