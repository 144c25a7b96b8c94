package events

import (
	"cmp"
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts"
)

const maxTitle = 120

// titleRank says how well a text would serve as a title. A higher rank is better.
type titleRank int

const (
	noTitle       titleRank = iota
	subagentTitle           // what a subagent was asked
	elementTitle            // the content of an element, in a prompt that has nothing else
	oneWordTitle            // such as a greeting
	fullTitle
)

// titleFinder finds a title for an attempt whose harness gives it none: the first prompt of the best rank.
type titleFinder struct {
	text string
	rank titleRank
}

func (t *titleFinder) add(prompt *contracts.Event) {
	if t.rank == fullTitle {
		return
	}
	own, element := cutElements(prompt.Text)
	text, rank := oneLineTitle(subjectOf(cmp.Or(own, element))), fullTitle
	switch {
	case text == "":
		rank = noTitle
	case prompt.Agent != "":
		rank = subagentTitle
	case own == "":
		rank = elementTitle
	case oneWord.MatchString(text):
		rank = oneWordTitle
	}
	if rank > t.rank {
		t.text, t.rank = text, rank
	}
}

var (
	// oneWord leaves out slash commands and URLs, and scripts that are written without spaces.
	oneWord    = regexp.MustCompile(`^\p{Latin}+[.!?]*$`)
	openingTag = regexp.MustCompile(`^<([A-Za-z][\w-]*)(?: [^<>\n]*)?>`)
	// openingHeading matches a Markdown heading that comes first, or after one line that ends in a colon.
	openingHeading = regexp.MustCompile(`^(?:[^#\n][^\n]{0,80}:\s*\n)?#{1,3} +([^\n]+)`)
	labelHeading   = regexp.MustCompile(`(?m)^#{1,3} +[^\n]+:[ \r]*\n`)
)

// SubjectOf returns the part of a prompt that says what it is about, without the instructions that a program put before it.
func SubjectOf(prompt string) string {
	return cmp.Or(subjectOf(cmp.Or(cutElements(prompt))), prompt)
}

// subjectOf returns the part of a prompt that says what it is about.
func subjectOf(text string) string {
	match := openingHeading.FindStringSubmatchIndex(text)
	if match == nil {
		return text
	}
	heading := strings.TrimSpace(text[match[2]:match[3]])
	labels := labelHeading.FindAllStringIndex(text, -1)
	switch {
	case strings.HasSuffix(heading, ":") && len(labels) > 0:
		// Headings that end in a colon label attachments, and the last of them the request.
		return text[labels[len(labels)-1][1]:]
	case oneWord.MatchString(heading):
		return text[match[2]:]
	default:
		return heading
	}
}

// cutElements returns a prompt without the XML-like elements at its start, in which programs put their own
// instructions, and the content of the first of them.
func cutElements(prompt string) (rest, first string) {
	rest = strings.TrimSpace(prompt)
	for {
		tag := openingTag.FindStringSubmatch(rest)
		if tag == nil {
			break
		}
		content, after, closed := strings.Cut(rest[len(tag[0]):], "</"+tag[1]+">")
		if !closed {
			break
		}
		rest = strings.TrimSpace(after)
		first = cmp.Or(first, strings.TrimSpace(content))
	}
	return rest, first
}

func oneLineTitle(text string) string {
	words := strings.Fields(contracts.Clip(strings.TrimSpace(text), 4*maxTitle))
	return contracts.Clip(strings.Join(words, " "), maxTitle)
}
