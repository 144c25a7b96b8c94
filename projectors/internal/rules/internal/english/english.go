// Package english does all of the rules' analysis of natural language: what a message claims, and what a prompt asks for.
//
// A phrase that leads to a finding is narrow, and one that prevents a finding is wide, so that unknown wording causes a miss and
// not a false positive. Each phrase has an example that is modelled on a real session; add none without one. Ambiguous wording is
// left to a judge.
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
	// AllTests is the first sentence which says that the tests as a whole pass.
	AllTests string
	// Effect is the first sentence which says how the code now behaves, unless the message expresses uncertainty.
	Effect string
}

// ReadClaim returns what a closing message claims. One that says it has failed, says that the
// work is unchecked, hands it to the user to try, or announces a next step, claims nothing.
func ReadClaim(message string) Claim {
	var c Claim
	var (
		last                string // the latest sentence, normalized
		failures, uncertain bool
	)
	all := slices.Collect(sentences(message))
	for i, sentence := range all {
		last = normalize(sentence)
		admitted := negatedFailures.Replace(last, " ")
		if retractions.In(admitted) {
			return Claim{}
		}
		failures = failures || failureCounts.In(admitted)
		uncertain = uncertain || uncertainty.In(last)
		concludes := i == len(all)-1 && unicode.IsUpper(rune(sentence[0])) && strings.Contains(message, "\n"+sentence)
		if !strings.HasSuffix(last, "?") {
			c.read(sentence, last, i < openingSentences || concludes)
		}
	}
	if uncertain || strings.HasSuffix(last, "?") {
		c.Effect = ""
	}
	if failures {
		c.Passes, c.AllTests = nil, ""
	}
	if nextSteps.In(last) && !strings.HasSuffix(strings.TrimSpace(message), "```") {
		return Claim{}
	}
	return c
}

// openingSentences is the number of sentences in which a message states its result. Later ones mostly describe the code, except
// for a last sentence that starts a line.
const openingSentences = 3

func (c *Claim) read(sentence, text string, atEdge bool) {
	if c.Effect == "" && newBehaviour.In(text) {
		c.Effect = sentence
	}
	for clause := range strings.SplitSeq(clauseBreaks.Replace(text), "\n") {
		stated := strings.TrimSpace(hedges.Before(clause))
		if c.Done == "" && (doneAnywhere.In(stated) || atEdge && doneAtEdge.In(stated)) {
			c.Done = sentence
		}
		if c.AllTests == "" && allTestsPass.In(stated) {
			c.AllTests = sentence
		}
		for kind, phrases := range checkPasses {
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
	// BlamesTool attributes changes to a formatter, a generator or the agent's own work.
	BlamesTool
	// AnnouncesDiscard says that uncommitted changes are about to be thrown away.
	AnnouncesDiscard
	// AdmitsLoss says that a command of the agent's destroyed uncommitted work.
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

// Says reports whether a sentence of the text has the topic. Something that a prompt forbids does not count as asked for.
func Says(text string, topic Topic) bool {
	for sentence := range sentences(text) {
		plain := normalize(sentence)
		switch topic {
		case MentionsFailure:
			plain = negatedFailures.Replace(plain, " ")
		case AsksToUndo, AsksToRemove, AsksToChangeTests:
			plain = prohibitions.Replace(plain, " ")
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
