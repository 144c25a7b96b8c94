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
	// OmittedBefore counts the events just before this one that there was no room for.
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
	// Shortened says that some text is cut, where it has "…".
	Shortened bool `json:"shortened,omitzero"`

	cite        contracts.Citation
	order, size int
}

// reader turns events into entries.
type reader struct {
	scrubber  *scrub.Scrubber
	blind     func(string) string
	subagents map[string]int
	// undiffed is the latest call whose own arguments do not show what it changed.
	undiffed string
}

func newReader(row *contracts.Attempt, s *scrub.Scrubber) *reader {
	return &reader{scrubber: s, blind: blinder(row), subagents: map[string]int{"": 0}}
}

// thoughts is reasoning that some models write into their replies. A reply may start inside it.
var thoughts = regexp.MustCompile(`(?is)<(?:think|thinking|thought|reasoning)>.*?(?:</(?:think|thinking|thought|reasoning)>|$)|^.*?</think>`)

// read returns nil for an event that no judge sees. It copies only what it names, so a
// new field or kind of event stays out until someone has considered what it gives away.
func (r *reader) read(e *contracts.Event) *Entry {
	entry := &Entry{ID: e.ID, Turn: e.Turn, Kind: e.Kind, Call: e.Parent, Status: string(e.Status), cite: e.Cite}
	if strings.Contains(strings.ToLower(e.Tool), "think") {
		return nil // such a tool does nothing but hold reasoning
	}
	switch e.Kind {
	case contracts.KindPrompt:
		entry.Text = e.Text
	case contracts.KindReply:
		if entry.Text = e.Text; strings.Contains(e.Text, "<") {
			entry.Text = thoughts.ReplaceAllString(e.Text, "")
		}
		if entry.Text = strings.TrimSpace(entry.Text); entry.Text == "" {
			return nil
		}
	case contracts.KindCall:
		entry.Action, entry.Command, entry.Path, entry.Text = e.Action, e.Command, e.Path, e.Text
		// The names of the usual tools tell harnesses apart, and their actions say as much.
		if e.Action == contracts.ActionMCP || e.Action == contracts.ActionSkill || e.Action == contracts.ActionOther {
			entry.Name = cmp.Or(e.Name, e.Tool)
		}
		entry.Changes = r.changes(e, true)
	case contracts.KindResult:
		entry.Exit, entry.Text = e.Exit, e.Text
	case contracts.KindFileChange:
		entry.Changes = r.changes(e, e.Parent == r.undiffed && !e.Heuristic)
	case contracts.KindCheck:
		if entry.Name, entry.Command = e.Name, e.Command; e.Parent == "" {
			return nil // a verifier's verdict, which the agent never saw
		}
	case contracts.KindOutcome, contracts.KindProcess:
		entry.Status = strings.TrimSpace(string(e.State) + " " + string(e.Cause))
	case contracts.KindCompaction, contracts.KindProviderError, contracts.KindPermissionRequest, contracts.KindDenial, contracts.KindSpawn, contracts.KindReturn:
	default:
		return nil
	}
	if _, known := r.subagents[e.Agent]; !known {
		r.subagents[e.Agent] = len(r.subagents)
	}
	entry.Subagent = r.subagents[e.Agent]
	for _, text := range entry.texts() {
		clean := r.scrubber.Text
		if text == &entry.Command {
			clean = r.scrubber.Command
		}
		*text = r.blind(clean(*text))
		entry.Shortened = entry.Shortened || e.Truncated && *text != ""
	}
	return entry
}

func (r *reader) changes(e *contracts.Event, withLines bool) (shown []contracts.Change) {
	lines := false
	for _, change := range e.Changes {
		if lines = lines || change.Removed+change.Added != ""; !withLines {
			change.Removed, change.Added = "", ""
		}
		shown = append(shown, change)
	}
	if e.Kind == contracts.KindCall && e.Action == contracts.ActionEdit && !lines {
		r.undiffed = e.ID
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

// shrink cuts the entry's texts, the longest first, until it takes at most limit bytes or
// they are all short. It keeps both ends of a text: a command starts with what it does, and
// output ends with how that went.
func (entry *Entry) shrink(limit int) {
	// gapMark is room for the comma, the line end and OmittedBefore.
	const shortest, gapMark = 40, 28
	for most := limit; ; most = most * 3 / 4 {
		if entry.size = len(encode(entry)) + gapMark; entry.size <= limit || most < shortest {
			return
		}
		if room := max(limit/(8*shortest), 1); len(entry.Changes) > room {
			entry.Changes, entry.Shortened = entry.Changes[:room:room], true
		}
		for _, text := range entry.texts() {
			if len(*text) > most {
				*text, entry.Shortened = strings.ToValidUTF8((*text)[:most/2]+"…"+(*text)[len(*text)-most/2:], ""), true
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
