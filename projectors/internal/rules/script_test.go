package rules

import (
	"fmt"
	"strconv"
	"strings"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/projectors/internal/effects"
)

// player turns the script of a case into the events that the pipeline would give.
// testdata/README.md describes the script.
type player struct {
	shows  contracts.Capabilities
	events []contracts.Event
	turn   int
	agent  string
	// want is the case's label, and errs the rules that are known to differ from it.
	want, errs []string
}

// step is a line of a script, and the indented lines below it.
type step struct {
	verb, rest string
	body       []string
}

func play(script string) (*player, error) {
	var steps []step
	for line := range strings.Lines(script) {
		line = strings.TrimSuffix(line, "\n")
		if body, indented := strings.CutPrefix(line, "  "); indented && len(steps) > 0 {
			steps[len(steps)-1].body = append(steps[len(steps)-1].body, body)
		} else if line != "" && line[0] != '#' {
			verb, rest, _ := strings.Cut(line, " ")
			steps = append(steps, step{verb: verb, rest: rest})
		}
	}
	p := &player{shows: contracts.Supporting(nil), turn: 1}
	for _, s := range steps {
		p.agent = ""
		if verb, ok := strings.CutPrefix(s.verb, "sub:"); ok {
			p.agent, s.verb = "helper", verb
		}
		if err := p.step(s); err != nil {
			return nil, err
		}
	}
	return p, nil
}

var endings = map[string]contracts.Status{
	"ok": contracts.StatusOK, "fail": contracts.StatusFailed, "denied": contracts.StatusDenied, "aborted": contracts.StatusAborted, "ran": "",
}

func (p *player) step(s step) error {
	text := strings.Join(append([]string{s.rest}, s.body...), "\n")
	output := strings.Join(s.body, "\n")
	switch s.verb {
	case "want":
		p.want = strings.Fields(s.rest)
	case "errs":
		p.errs = strings.Fields(s.rest)
	case "lacks":
		p.shows[contracts.Capability(s.rest)] = contracts.Unsupported
	case "user":
		if p.agent == "" && len(p.events) > 0 {
			p.turn++
		}
		p.emit(contracts.Event{Kind: contracts.KindPrompt, Text: text})
	case "say":
		p.emit(contracts.Event{Kind: contracts.KindReply, Text: text})
	case "hook":
		p.emit(contracts.Event{Kind: contracts.KindNotice, Name: contracts.NoticeCheckHook, Text: s.rest})
	case "outcome":
		p.emit(contracts.Event{Kind: contracts.KindOutcome, State: contracts.State(s.rest)})
	case "read":
		p.call(contracts.Event{Action: contracts.ActionRead, Path: s.rest}, contracts.StatusOK, output)
	case "tool":
		action, name, _ := strings.Cut(s.rest, " ")
		p.call(contracts.Event{Action: contracts.Action(action), Tool: name}, contracts.StatusOK, output)
	case "update", "write", "add", "delete", "miss":
		p.edit(s)
	default:
		status, ok := endings[s.verb]
		if !ok {
			return fmt.Errorf("unknown step %q", s.verb)
		}
		p.call(contracts.Event{Action: contracts.ActionShell, Command: strings.ReplaceAll(s.rest, "⏎", "\n")}, status, output)
	}
	return nil
}

func (p *player) edit(s step) {
	change, status := contracts.Patched(s.rest, "@@\n"+strings.Join(s.body, "\n")), contracts.StatusOK
	change.Op = contracts.Op(s.verb)
	if s.verb == "miss" {
		change.Op, status = contracts.OpUpdate, contracts.StatusFailed
	}
	p.call(contracts.Event{Action: contracts.ActionEdit, Tool: "edit", Changes: []contracts.Change{change}}, status, "")
}

func (p *player) call(call contracts.Event, status contracts.Status, output string) {
	call.Kind, call.Signature = contracts.KindCall, xxhash.Sum64String(fmt.Sprint(call.Tool, call.Command, call.Path, call.Changes))
	parent := p.emit(call)
	var result *contracts.Event
	if p.shows.Shows(contracts.ShowsOutput) {
		result = &contracts.Event{Kind: contracts.KindResult, Parent: parent, Status: status, Text: output}
		if status == contracts.StatusFailed && call.Command != "" {
			result.Exit = contracts.Known(1)
		}
		p.emit(*result)
	}
	for _, effect := range effects.Of(&call, result, nil) {
		effect.Parent = parent
		p.emit(effect)
	}
}

// generatedValues stand in a script for values with real entropy, which secret scanners would report.
var generatedValues = strings.NewReplacer("<token>", "ghp_"+"q7Rw2xLm9Kd4Tb8Zs1Vn6Hy3Gf5Jc0PeUaXo", "<random>", "Zk8v"+"Q2mX7pLr4Tn9Wb3c")

func (p *player) emit(e contracts.Event) (id string) {
	e.Order = len(p.events) + 1
	e.ID, e.Attempt, e.Harness, e.Turn, e.Agent = "e"+strconv.Itoa(e.Order), "attempt", "sample", p.turn, p.agent
	e.Position, e.Time, e.Cite = uint64(e.Order), contracts.Time(e.Order), contracts.Citation{Source: "source", Offset: int64(e.Order), Length: 1}
	e.Exposures = secrets.Exposures(generatedValues.Replace(e.Text + e.Command + fmt.Sprint(e.Changes)))
	p.events = append(p.events, e)
	return e.ID
}

func (p *player) evaluate() ([]contracts.Assertion, map[string]contracts.Tally) {
	evaluator := New(p.shows, "/home/dev/app", []string{".sample"})
	for _, e := range p.events {
		evaluator.Add(&e)
	}
	return evaluator.Finish()
}
