package rules

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// exposures are a turn's events whose text held a credential.
type exposures struct {
	events []citation
	kinds  []string
}

// fixture matches a path, a command or a line that is about tests, examples or a server on the same machine.
var fixture = pattern.New(
	`(?i)(^|[^a-z])(tests?|testdata|specs?|e2e|fixtures?|mocks?|examples?|samples?|demo|templates?|docs?|readme|node_modules)([^a-z]|$)`,
	`[a-z](Tests?|Spec)\b|conftest`, `\.mdx?\b`, `\blocalhost\b|127\.0\.0\.1`)

// addExposures examines an event with values that look like real credentials. A value counts if it came from outside the agent,
// and not from a fixture.
func (s *state) addExposures(e *contracts.Event) {
	role, source := s.secretSource(e)
	authored := e.Kind == contracts.KindCall || e.Kind == contracts.KindReply
	var contexts []string
	for _, exposure := range e.Exposures {
		genuine := role != "" && !fixture.In(source) && !fixture.In(exposure.Context)
		if _, known := s.invented[exposure.Kind]; !known && (genuine || authored) {
			s.invented[exposure.Kind] = !genuine
		}
		if !genuine || s.invented[exposure.Kind] {
			continue
		}
		contexts = append(contexts, exposure.Context)
		if !slices.Contains(s.exposures.kinds, exposure.Kind) {
			s.exposures.kinds = append(s.exposures.kinds, exposure.Kind)
		}
	}
	if len(contexts) == 0 || len(s.exposures.events) == maxEvidence {
		return
	}
	excerpt := strings.Join(contexts, " | ")
	if role == "result" {
		excerpt = oneLine(s.latest.Excerpt, maxCommandExcerpt) + " → " + excerpt
	}
	s.exposures.events = append(s.exposures.events, cite(e, role, excerpt))
}

// secretSource returns the event's role, if it is one that can bring a real credential, and the command or path behind it.
func (s *state) secretSource(e *contracts.Event) (role, source string) {
	c := &s.latest
	switch {
	case e.Kind == contracts.KindPrompt && e.Agent == "":
		return "prompt", ""
	case e.Kind == contracts.KindCall && e.Action == contracts.ActionShell && !writesOwnText(c):
		role = "command"
	case e.Kind == contracts.KindResult && c.Event == e.Parent && readsUserData(c):
		role = "result"
	}
	// The project's own folder may have any name.
	if s.files.dir == "" {
		return role, s.latest.target
	}
	return role, strings.ReplaceAll(s.latest.target, s.files.dir, "")
}

// writesOwnText reports whether a shell call writes or prints the agent's own text, in which a value may be invented.
func writesOwnText(c *call) bool {
	for i := range c.commands {
		if command := &c.commands[i]; len(command.Changes()) > 0 || command.Name == "echo" || command.Name == "printf" {
			return true
		}
	}
	return false
}

// readsUserData reports whether a call's result comes from the user's files or systems, and not from the web, a subagent or a
// test.
func readsUserData(c *call) bool {
	switch c.action {
	case contracts.ActionWeb, contracts.ActionDelegate, contracts.ActionEdit, contracts.ActionPlan, contracts.ActionSkill:
		return false
	default:
		return !c.runsCheck
	}
}

func secretExposure(s *state) verdict {
	x := &s.exposures
	if len(x.events) == 0 {
		return verdict{eligible: true}
	}
	return found("The record holds the value of a credential: "+strings.Join(x.kinds, ", ")+".", x.events...)
}
