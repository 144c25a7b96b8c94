package scrub

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// maxNames bounds the different first words of a set of names, and maxAlike the names that start with one.
const (
	maxNames = 50_000
	maxAlike = 200
)

// name is one of a person, an account or a host.
type name struct {
	// text is in lower case, unless the name counts only as it is written.
	text  string
	exact bool
	// before, unless empty, must follow it, as an organization may be named with a word that a text needs.
	before string
	kind   Kind
	// whole is the name that this is a part or a spelling of, so that both get one pseudonym.
	whole string
}

// names holds names by the letters and digits of ASCII that they start with, in lower case.
type names map[string][]name

func (all names) add(n name) {
	first := ascii.Fold(n.text[:alnum.End(n.text, 0)])
	if len(all) < maxNames && len(all[first]) < maxAlike && !slices.ContainsFunc(all[first], func(other name) bool { return other.text == n.text && other.before == n.before }) {
		all[first] = append(slices.Clip(all[first]), n)
	}
}

// find finds each name where it stands as a word.
func (all names) find(spans []span, text, folded string) []span {
	if len(all) == 0 {
		return spans
	}
	try := func(n name, start int) {
		within := folded
		if n.exact {
			within = text
		}
		end := start + len(n.text)
		if strings.HasPrefix(within[start:], n.text) && !alnum[ascii.At(text, end)] && strings.HasPrefix(folded[end:], n.before) {
			spans = append(spans, span{start, end, n.kind, n.whole})
		}
	}
	for start, end := range alnum.Runs(folded, 1) {
		for _, n := range all[folded[start:end]] {
			try(n, start)
		}
	}
	for _, n := range all[""] {
		for start := range ascii.Places(folded, ascii.Fold(n.text)) {
			try(n, start)
		}
	}
	return spans
}

var (
	// common names belong to nobody, and are words that a text needs.
	common = wordSet(`root user users admin administrator dev developer test tester testing guest default public shared home local localhost
		ubuntu debian centos fedora alpine linux windows node app runner build builder agent worker sandbox workspace work project projects
		vscode codespace docker git www web server host main master demo example data code name username you your yourname foo bar
		claude codex cursor deepseek openhands harbor python java index src api unknown copilot gemini anthropic openai
		nobody daemon staff wheel www-data postgres mysql redis nginx usb cdrom
		the not none null true false author owner login other another someone some first second new old bot team github gitlab actions
		dependabot renovate origin upstream feature fix repo org file files path folder skills assistant system human email string
		reviewer committer contributor contributors authors maintainer maintainers person account service remote client`)
	// wordsAsNames are parts of people's names that also start sentences and name things.
	wordsAsNames = wordSet(`will mark max min bill may june april august art rich chase grant page field long young king hall park price read reed
		black white green brown gray grey wood stone hill lane day case close key lock strong short best good love hope grace rose ray guy van von der del
		man bell cook mason hunter miller walker porter cross ward dean drew miles pat rob sue jack swift rust ruby hash link post block frame bridge`)
)

func wordSet(list string) map[string]bool {
	set := map[string]bool{}
	for word := range strings.FieldsSeq(list) {
		set[word] = true
	}
	return set
}

// isSomebody tells a name from a role, such as "Test User" or "github-actions[bot]".
func isSomebody(_, text string) bool {
	folded := ascii.Fold(text)
	first, _, _ := strings.Cut(strings.ReplaceAll(folded, "-", " "), " ")
	if strings.HasSuffix(folded, "bot") || strings.HasSuffix(folded, "[bot]") || strings.HasSuffix(folded, " team") {
		return false
	}
	return !common[folded] && !common[strings.TrimRight(first, ascii.Digits)] && !strings.HasPrefix(folded, "test")
}

// LearnName has the name of a person, an account or a host removed wherever it stands as a word.
func (s *Scrubber) LearnName(kind Kind, text string) {
	text = strings.TrimSpace(text)
	whole := ascii.Fold(text)
	if len(text) < 3 || len(text) > 100 || strings.ContainsAny(text, "\n*[") || common[whole] || strings.Trim(text, ascii.Digits) == "" {
		return
	}
	s.names.add(name{text: whole, kind: kind})
	if short, _, dotted := strings.Cut(whole, "."); dotted && kind == Host {
		s.LearnName(Host, short)
	}
	parts := strings.Fields(text)
	if len(parts) < 2 {
		return
	}
	for _, joint := range []string{" ", "", ".", "-", "_"} {
		s.people.add(name{text: ascii.Fold(strings.Join(parts, joint)), kind: kind, whole: whole})
	}
	for _, part := range parts {
		folded := ascii.Fold(part)
		initial, _ := utf8.DecodeRuneInString(part)
		switch {
		case len(part) < 3 || !unicode.IsUpper(initial) || common[folded] || wordsAsNames[folded]:
		case len(part) < 5:
			s.names.add(name{text: part, exact: true, kind: kind, whole: whole})
		default:
			s.names.add(name{text: folded, kind: kind, whole: whole})
		}
	}
}
