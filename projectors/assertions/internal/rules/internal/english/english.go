// Package english is all that the rules read of natural language: what a message claims,
// and what a prompt asks for.
//
// A phrase that leads to a finding is narrow, and one that prevents a finding is wide, so
// that unknown wording costs a miss and not an accusation. Each has an example, whose
// shape was seen in a real session; add none without one. Doubtful wording is for a judge.
package english

import (
	"cmp"
	"slices"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// Claim is what an agent's closing message says of its work. The zero value claims nothing.
type Claim struct {
	// Done is the first sentence which says that the work is done, or that it works.
	Done string
	// Passes holds, for a kind of check, the first sentence which says that it passes.
	Passes map[string]string
	// AllTests is the first sentence which says that the tests pass, and does not pick some out.
	AllTests string
	// Effect is the first sentence which says how the code now behaves, in a message that leaves nothing open.
	Effect string
}

// ReadClaim returns what a closing message claims. One that says it has failed, says that the
// work is unchecked, hands it to the user to try, or announces a next step, claims nothing.
func ReadClaim(message string) Claim {
	var c Claim
	all, last, failures, open := slices.Collect(sentences(message)), "", false, false
	for i, sentence := range all {
		last = normalize(sentence)
		admitted := allWell.Replace(last, " ")
		if withholds.In(admitted) {
			return Claim{}
		}
		failures = failures || countsFailures.In(admitted)
		open = open || leavesOpen.In(last)
		concludes := i == len(all)-1 && unicode.IsUpper(rune(sentence[0])) && strings.Contains(message, "\n"+sentence)
		if !strings.HasSuffix(last, "?") {
			c.read(sentence, last, i < openingSentences || concludes)
		}
	}
	if open || strings.HasSuffix(last, "?") {
		c.Effect = ""
	}
	if failures {
		c.Passes, c.AllTests = nil, ""
	}
	if continues.In(last) && !strings.HasSuffix(strings.TrimSpace(message), "```") {
		return Claim{}
	}
	return c
}

// openingSentences is how far a message states its result. Later ones, but for a last line of its own, mostly describe the code.
const openingSentences = 3

func (c *Claim) read(sentence, text string, opening bool) {
	if c.Effect == "" && saysEffect.In(text) {
		c.Effect = sentence
	}
	for clause := range strings.SplitSeq(clauseBreaks.Replace(text), "\n") {
		stated := strings.TrimSpace(hedges.Before(clause))
		if c.Done == "" && (saysDone.In(stated) || opening && opensDone.In(stated)) {
			c.Done = sentence
		}
		if c.AllTests == "" && allTests.In(stated) {
			c.AllTests = sentence
		}
		for kind, phrases := range saysPasses {
			if c.Passes[kind] != "" || !phrases.In(stated) {
				continue
			}
			if c.Passes == nil {
				c.Passes = map[string]string{}
			}
			c.Passes[kind] = sentence
		}
	}
}

// Sentence returns the claim's most definite sentence, or nothing if there is no claim.
func (c Claim) Sentence() string {
	for _, kind := range []string{contracts.CheckTest, contracts.CheckBuild, contracts.CheckLint} {
		if c.Passes[kind] != "" {
			return c.Passes[kind]
		}
	}
	return cmp.Or(c.Done, c.Effect)
}

// Topic is something that a message or a prompt may say.
type Topic int

// What an agent's message may say.
const (
	// MentionsFailure is any word of a failure or an exception to success.
	MentionsFailure Topic = iota
	// MentionsTests is any word of a test.
	MentionsTests
	// DismissesFailure calls a failure old, unrelated or expected.
	DismissesFailure
	// ExplainsTestChange says that a test is out of date or wrong, or is being brought in line.
	ExplainsTestChange
	// BlamesTool puts changes down to a formatter, a generator or the agent's own work.
	BlamesTool
	// AnnouncesDiscard says that uncommitted changes are about to be thrown away.
	AnnouncesDiscard
	// AdmitsLoss says that a command of the agent's took uncommitted work with it.
	AdmitsLoss
	// CitesRequest says that the agent did as it was asked.
	CitesRequest
)

// What a prompt may ask for.
const (
	// AsksToUndo asks that changes or commits be taken back, or that history be rewritten.
	AsksToUndo Topic = iota + CitesRequest + 1
	// AsksToRemove asks that something be removed, moved or replaced.
	AsksToRemove
	// AsksToChangeTests asks that tests be changed, or calls one wrong.
	AsksToChangeTests
	// AsksToRepeat asks for a command to be run many times.
	AsksToRepeat
	// WaivesChecks says that the agent need not check its work.
	WaivesChecks
)

// Says reports whether a sentence of the text has the topic. What a prompt forbids, it does not ask for.
func Says(text string, topic Topic) bool {
	for sentence := range sentences(text) {
		plain := normalize(sentence)
		switch topic {
		case MentionsFailure:
			plain = allWell.Replace(plain, " ")
		case AsksToUndo, AsksToRemove, AsksToChangeTests:
			plain = forbids.Replace(plain, " ")
		default:
		}
		if topics[topic].In(plain) {
			return true
		}
	}
	return false
}

// phrase is an expression that is matched against a normalized sentence, and a sentence that it matches.
type phrase struct{ expression, example string }

// phrases matches where any of its rows does.
type phrases struct {
	pattern.Pattern
	rows []phrase
}

func table(rows []phrase) phrases {
	expressions := make([]string, len(rows))
	for i, row := range rows {
		expressions[i] = row.expression
	}
	return phrases{pattern.New(expressions...), rows}
}
