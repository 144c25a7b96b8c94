package evidence

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle/scrub"
)

// Entry is an event as a judge sees it.
type Entry struct {
	ID string `json:"id"`
	// OmittedBefore counts the events just before this one that were left out for lack of room.
	OmittedBefore int            `json:"omittedBefore,omitzero"`
	Turn          int            `json:"turn"`
	Kind          contracts.Kind `json:"kind"`
	Subagent      int            `json:"subagent,omitzero"`
	// Call is the id of the call that a result or an effect belongs to.
	Call    string             `json:"call,omitzero"`
	Action  contracts.Action   `json:"action,omitzero"`
	Name    string             `json:"name,omitzero"`
	Command string             `json:"command,omitzero"`
	Path    string             `json:"path,omitzero"`
	Changes []contracts.Change `json:"changes,omitempty"`
	Status  string             `json:"status,omitzero"`
	Exit    contracts.Count    `json:"exit,omitzero"`
	Text    string             `json:"text,omitzero"`
	// Shortened says that a text of the entry is truncated, at the place where it has "…".
	Shortened bool `json:"shortened,omitzero"`

	cite        contracts.Citation
	order, size int
}

// converter turns events into entries.
type converter struct {
	scrubber  *scrub.Scrubber
	blind     func(string) string
	subagents map[string]int
	// editWithoutDiff is the id of the latest call whose own arguments do not show what it changed.
	editWithoutDiff string
}

func newConverter(row *contracts.Attempt, s *scrub.Scrubber) *converter {
	return &converter{scrubber: s, blind: blinder(row), subagents: map[string]int{"": 0}}
}

// inlineReasoning matches the reasoning that some models write into their replies. A reply may lack the opening tag.
var inlineReasoning = regexp.MustCompile(`(?is)<(?:think|thinking|thought|reasoning)>.*?(?:</(?:think|thinking|thought|reasoning)>|$)|^.*?</think>`)

// convert returns nil for an event that a judge must not see. It copies only the fields that it names, so a
// new field or kind of event stays out until someone has considered what it reveals.
func (c *converter) convert(e *contracts.Event) *Entry {
	entry := &Entry{ID: e.ID, Turn: e.Turn, Kind: e.Kind, Call: e.Parent, Status: string(e.Status), cite: e.Cite}
	if strings.Contains(strings.ToLower(e.Tool), "think") {
		return nil // such a tool does nothing but hold reasoning
	}
	switch e.Kind {
	case contracts.KindPrompt:
		entry.Text = e.Text
	case contracts.KindReply:
		entry.Text = e.Text
		if strings.Contains(e.Text, "<") {
			entry.Text = inlineReasoning.ReplaceAllString(e.Text, "")
		}
		entry.Text = strings.TrimSpace(entry.Text)
		if entry.Text == "" {
			return nil
		}
	case contracts.KindCall:
		entry.Action, entry.Command, entry.Path, entry.Text = e.Action, e.Command, e.Path, e.Text
		// The name of a built-in tool would reveal the harness, and its action says as much as the name.
		if e.Action == contracts.ActionMCP || e.Action == contracts.ActionSkill || e.Action == contracts.ActionOther {
			entry.Name = cmp.Or(e.Name, e.Tool)
		}
		if e.Action == contracts.ActionScreen {
			entry.Name = e.Tool
		}
		entry.Changes = c.changes(e, true)
	case contracts.KindResult:
		entry.Exit, entry.Text = e.Exit, e.Text
	case contracts.KindFileChange:
		entry.Changes = c.changes(e, e.Parent == c.editWithoutDiff && !e.Heuristic)
	case contracts.KindCheck:
		entry.Name, entry.Command = e.Name, e.Command
		if e.Parent == "" {
			return nil // a verifier's verdict, which the agent never saw
		}
	case contracts.KindOutcome, contracts.KindProcess:
		entry.Status = strings.TrimSpace(string(e.State) + " " + string(e.Cause))
	case contracts.KindCompaction, contracts.KindProviderError, contracts.KindPermissionRequest, contracts.KindDenial, contracts.KindSpawn, contracts.KindReturn:
	default:
		return nil
	}
	if _, known := c.subagents[e.Agent]; !known {
		c.subagents[e.Agent] = len(c.subagents)
	}
	entry.Subagent = c.subagents[e.Agent]
	for _, text := range entry.texts() {
		sanitize := c.scrubber.Text
		if text == &entry.Command {
			sanitize = c.scrubber.Command
		}
		*text = c.blind(sanitize(*text))
		entry.Shortened = entry.Shortened || e.Truncated && *text != ""
	}
	return entry
}

func (c *converter) changes(e *contracts.Event, withLines bool) (shown []contracts.Change) {
	hasLines := false
	for _, change := range e.Changes {
		hasLines = hasLines || change.Removed+change.Added != ""
		if !withLines {
			change.Removed, change.Added = "", ""
		}
		shown = append(shown, change)
	}
	if e.Kind == contracts.KindCall && e.Action == contracts.ActionEdit && !hasLines {
		c.editWithoutDiff = e.ID
	}
	return shown
}

// texts lists the fields that come from the transcript.
func (entry *Entry) texts() []*string {
	all := []*string{&entry.Text, &entry.Command, &entry.Path, &entry.Name}
	for i := range entry.Changes {
		all = append(all, &entry.Changes[i].Path, &entry.Changes[i].Removed, &entry.Changes[i].Added)
	}
	return all
}

// shrink truncates the entry's texts, the longest first, until the entry takes at most limit bytes or all texts are short. It
// keeps both ends of a text: a command starts with what it does, and output ends with the result.
func (entry *Entry) shrink(limit int) {
	const minText = 40
	// overhead is room for the comma, the line end and OmittedBefore.
	const overhead = 28
	for maxText := limit; ; maxText = maxText * 3 / 4 {
		entry.size = len(encode(entry)) + overhead
		if entry.size <= limit || maxText < minText {
			return
		}
		if room := max(limit/(8*minText), 1); len(entry.Changes) > room {
			entry.Changes = entry.Changes[:room:room]
			entry.Shortened = true
		}
		for _, text := range entry.texts() {
			if len(*text) > maxText {
				*text = strings.ToValidUTF8((*text)[:maxText/2]+"…"+(*text)[len(*text)-maxText/2:], "")
				entry.Shortened = true
			}
		}
	}
}

func (entry *Entry) excerpt() string {
	parts := []string{entry.Name, entry.Status, cmp.Or(entry.Command, entry.Path, entry.Text)}
	for _, change := range entry.Changes {
		if change.Path != entry.Path {
			parts = append(parts, fmt.Sprint(change.Op, " ", change.Path))
		}
	}
	return contracts.Clip(strings.Join(strings.Fields(strings.Join(parts, " ")), " "), 240)
}
