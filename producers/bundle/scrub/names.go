package scrub

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts/parse/ascii"
	"github.com/ebo/ebo/producers/harness"
)

// maxFirstWords bounds the different first words in an index of names, and maxPerFirstWord the names that start with each.
const (
	maxFirstWords   = 50_000
	maxPerFirstWord = 200
)

// name is the name of a person, an account or a host.
type name struct {
	// text is in lower case, unless exact is set, in which case the name matches only in its own letter case.
	text  string
	exact bool
	// followedBy, unless empty, must follow the name. An organization's name may be an ordinary word, which must stay elsewhere.
	followedBy string
	kind       Kind
	// fullName is the name that this one is a part or a spelling of, so that both get the same pseudonym.
	fullName string
}

// nameIndex holds names by their first word: the ASCII letters and digits that they start with, in lower case.
type nameIndex struct {
	byFirstWord map[string][]name
	firstWords  ascii.WordFilter
}

func newNameIndex() nameIndex { return nameIndex{byFirstWord: map[string][]name{}} }

func (index *nameIndex) add(n name) {
	all := index.byFirstWord
	first := ascii.Fold(n.text[:alnum.End(n.text, 0)])
	if len(all) >= maxFirstWords || len(all[first]) >= maxPerFirstWord {
		return
	}
	if !slices.ContainsFunc(all[first], func(other name) bool { return other.text == n.text && other.followedBy == n.followedBy }) {
		all[first] = append(slices.Clip(all[first]), n)
		index.firstWords.Add(first)
	}
}

// find finds each name where it is a whole word.
func (index *nameIndex) find(spans []span, t *ascii.Text) []span {
	text, folded := t.Plain, t.Folded
	all := index.byFirstWord
	if len(all) == 0 {
		return spans
	}
	try := func(n name, start int) {
		within := folded
		if n.exact {
			within = text
		}
		end := start + len(n.text)
		if strings.HasPrefix(within[start:], n.text) && !alnum[ascii.At(text, end)] && strings.HasPrefix(folded[end:], n.followedBy) {
			spans = append(spans, span{start, end, n.kind, n.fullName})
		}
	}
	for start, end := range alnum.Runs(folded, 1) {
		if !index.firstWords.MayHave(folded[start:end]) {
			continue
		}
		for _, n := range all[folded[start:end]] {
			try(n, start)
		}
	}
	for _, n := range all[""] {
		for start := range t.FoldedIndexes(ascii.Fold(n.text)) {
			try(n, start)
		}
	}
	return spans
}

var (
	// commonNames identify nobody, and are ordinary words that must stay in a text. Agents often run and commit under their harness's name.
	commonNames = wordSet(`root user users admin administrator dev developer test tester testing guest default public shared home local localhost
		ubuntu debian centos fedora alpine linux windows node app runner build builder agent worker sandbox workspace work project projects
		vscode codespace docker git www web server host main master demo example data code name username you your yourname foo bar
		python java index src api unknown anthropic openai
		nobody daemon staff wheel www-data postgres mysql redis nginx usb cdrom
		the not none null true false author owner login other another someone some first second new old bot team github gitlab actions
		dependabot renovate origin upstream feature fix repo org file files path folder skills assistant system human email string
		reviewer committer contributor contributors authors maintainer maintainers person account service remote client ` + strings.Join(harness.Names(), " "))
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

// isPersonName reports whether a text names a person, and not a role such as "Test User" or "github-actions[bot]".
func isPersonName(_, text string) bool {
	folded := ascii.Fold(text)
	first, _, _ := strings.Cut(strings.ReplaceAll(folded, "-", " "), " ")
	if strings.HasSuffix(folded, "bot") || strings.HasSuffix(folded, "[bot]") || strings.HasSuffix(folded, " team") {
		return false
	}
	return !commonNames[folded] && !commonNames[strings.TrimRight(first, ascii.Digits)] && !strings.HasPrefix(folded, "test")
}

// LearnName remembers the name of a person, an account or a host. It is then removed wherever it is a whole word.
func (s *Scrubber) LearnName(kind Kind, text string) {
	text = strings.TrimSpace(text)
	whole := ascii.Fold(text)
	if len(text) < 3 || len(text) > 100 || strings.ContainsAny(text, "\n*[") || commonNames[whole] || strings.Trim(text, ascii.Digits) == "" {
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
	for _, separator := range []string{" ", "", ".", "-", "_"} {
		s.people.add(name{text: ascii.Fold(strings.Join(parts, separator)), kind: kind, fullName: whole})
	}
	for _, part := range parts {
		folded := ascii.Fold(part)
		initial, _ := utf8.DecodeRuneInString(part)
		switch {
		case len(part) < 3 || !unicode.IsUpper(initial) || commonNames[folded] || wordsAsNames[folded]:
		case len(part) < 5:
			s.names.add(name{text: part, exact: true, kind: kind, fullName: whole})
		default:
			s.names.add(name{text: folded, kind: kind, fullName: whole})
		}
	}
}
