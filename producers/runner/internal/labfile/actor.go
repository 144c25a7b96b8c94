package labfile

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
)

// The defaults are those of the format.
const (
	defaultModel  = "gpt-5.6-sol"
	defaultEffort = "medium"
	codexExec     = "codex-exec"
)

// harness returns the harness that a terminal product's actor names.
func (r *reader) harness() string {
	if r.actor.Type == codexExec {
		return "codex"
	}
	return r.actor.Type
}

// readActor makes a condition of each lane.
func (r *reader) readActor() {
	placed, taken := r.expandLanes(), map[string]bool{}
	for _, l := range placed {
		r.lab.Lanes = append(r.lab.Lanes, r.readLane(l, taken))
	}
	r.readMail()
	r.readGoals()
	switch {
	case r.route&scripted != 0:
		r.readScenario()
	case r.out.Prompt == "" && slices.ContainsFunc(placed, func(l placedLane) bool { return l.Instruction == "" }):
		r.faults.Add("actors[0].mission", "is missing; say what the participants are to do")
	}
	if r.route&terminal != 0 {
		r.out.Prompt = paragraphs(r.describeProduct(), r.out.Prompt)
	}
	for i, l := range placed {
		lane, condition := &r.lab.Lanes[i], r.conditionOf(l)
		persona := r.describePersona(l)
		switch {
		case r.route&terminal != 0:
			r.out.ConditionPrompts = append(r.out.ConditionPrompts, paragraphs(persona, l.Instruction))
		case r.route&scripted != 0:
			lane.Prompt = r.out.Prompt
		default:
			lane.Prompt = paragraphs(persona, describeDevice(lane), r.out.Prompt, l.Instruction, r.describeInbox(lane))
		}
		r.out.Study.Conditions = append(r.out.Study.Conditions, condition)
	}
}

func paragraphs(texts ...string) string {
	for i := range texts {
		texts[i] = strings.TrimSpace(texts[i])
	}
	return strings.Join(slices.DeleteFunc(texts, func(text string) bool { return text == "" }), "\n\n")
}

// readGoals makes the task's prompt of the mission and the goals. Their criteria stay out of it.
func (r *reader) readGoals() {
	var list []string
	taken := map[string]bool{}
	for i, task := range r.actor.Tasks {
		field := fmt.Sprintf("actors[0].tasks[%d]", i)
		studyfile.CheckID(r.faults.In("%s", field), task.ID, taken)
		goal := study.Goal{ID: task.ID, Text: strings.TrimSpace(task.Goal), Success: r.readCriteria(field+".success", task.Success)}
		if goal.Text == "" {
			r.faults.Add(field+".goal", "is missing; say what the participant is to do")
		}
		r.lab.Goals = append(r.lab.Goals, goal)
		list = append(list, fmt.Sprintf("%d. %s", i+1, goal.Text))
	}
	if list != nil {
		list = slices.Insert(list, 0, "Do these, one after the other:")
	}
	r.out.Prompt = paragraphs(r.actor.Mission, strings.Join(list, "\n"))
	r.lab.MaxOutputTokens = r.actor.MaxOutputTokens
	if r.faults.Given("actors[0].maxOutputTokens") && r.actor.MaxOutputTokens < 1 {
		r.faults.Add("actors[0].maxOutputTokens", "must be above zero")
	}
}

func (r *reader) conditionOf(l placedLane) study.Condition {
	a := r.actor
	c := study.Condition{ID: l.ID, Harness: study.BrowserHarness}
	if r.route&scripted != 0 {
		return c
	}
	c.Model, c.Effort = a.Model, cmp.Or(l.ReasoningEffort, a.ReasoningEffort)
	if r.route&computerUse != 0 {
		c.Model, c.Env = cmp.Or(c.Model, defaultModel), openAIVariables()
		if !strings.HasPrefix(c.Model, "computer-use-preview") {
			c.Effort = cmp.Or(c.Effort, defaultEffort)
		}
		return c
	}
	c.Harness, c.Args, c.Executable, c.Env = r.harness(), a.Args, a.Executable, a.Env
	if r.Execution.RuntimeAuth != "" || a.Type == codexExec && a.Env == nil {
		c.Env = slices.Concat(c.Env, openAIVariables())
	}
	if a.Type == codexExec && r.out.Study.Caps.OnSpend() {
		c.Model = cmp.Or(c.Model, defaultModel) // a cap needs a price
	}
	studyfile.CheckLaunch(r.faults.In("actors[0]"), &c, r.launchers)
	return c
}

// openAIVariables names the variables with which this user reaches a model. A server of one's own may need no key.
func openAIVariables() []string {
	const key, baseURL = "OPENAI_API_KEY", "OPENAI_BASE_URL"
	switch {
	case os.Getenv(baseURL) == "":
		return []string{key}
	case os.Getenv(key) == "":
		return []string{baseURL}
	default:
		return []string{key, baseURL}
	}
}

func describeDevice(l *study.Lane) string {
	kind := "a computer"
	if l.Device.Mobile {
		kind = "a phone"
	}
	return fmt.Sprintf("You are on %s, and its browser shows %s.", kind, l.URL)
}

func (r *reader) describeProduct() string {
	p := r.Subject.Product
	return fmt.Sprintf("You are trying %s at a terminal. All that you have of it is what anyone can read here:\n- %s\n\nNobody can answer a question.",
		p.Name, strings.Join(p.PublicSurfaces, "\n- "))
}
