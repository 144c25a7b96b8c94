package scrub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// setting is text that shows what the value inside it is.
type setting struct {
	kind Kind
	// anchors are the words, in lower case, that it starts with.
	anchors []string
	// pattern matches from the anchor on. The one group that takes part in a match is the value.
	pattern func() *regexp.Regexp
	// accept, unless nil, judges the text before the anchor, and the value.
	accept func(before, value string) bool
}

func shows(kind Kind, anchors, pattern string, accept func(before, value string) bool) setting {
	return setting{kind, strings.Split(anchors, "|"), lazy(`^(?:` + pattern + `)`), accept}
}

const (
	quotedValue = `"([^"\n]+)"|'([^'\n]+)'`
	someValue   = `(?:` + quotedValue + `|([^\s"'\\]+))`
	account     = `([A-Za-z][\w.-]*\w)`
)

// settings go by less than would justify refusing a bundle, so they only serve to clean.
var settings = slices.Concat(variables, accounts, people)

var variables = []setting{
	shows(Environment, "env |setenv |setx |set -", `(?:ENV|setenv|setx|set -[gU]?x) +[A-Z][A-Z0-9_]+ +`+someValue, isSet),
	shows(Environment, "$env:|env.|env[|environ[", `(?:\$(?i:env):\w+|env\.[A-Z0-9_]+|(?i:env|environ)\[["']\w+["']\]) *= *(?:`+quotedValue+`)`, isSet),
	shows(Environment, "_proxy=|npm_config_", `(?:_proxy|npm_config_\w+)=`+someValue, isSet),
	shows(Environment, ": ", `: (?:`+quotedValue+`|([^\s"'{\[(|>,][^\s,<]*))(?:,| \}|\r?\n|$)`, followsVariable),
}

var accounts = []setting{
	shows(Home, `:\users\`, `:(\\users\\[^\\/\s"']+)`, nil),
	shows(Home, "/data/|/scratch/|/volumes/|\\wsl", `(?:/data|/scratch|/Volumes/[^/\n]+|\\wsl[$.\w]*\\[\w.-]+)([/\\](?:home|[Uu]sers)[/\\][\w.-]+)`, startsWord),
	shows(Home, "projects/", `projects/((?:Users|home)-[\w.]+)-`, nil),

	shows(User, "-r|dr|lr", `[-dl]r[-w][-xsS][-rwxsStT]{6}[@+.]? +\d+ +`+account+` `, isSomebody),
	shows(User, "pytest-of-|/media/|~", `(?:pytest-of-|/media/|~)`+account+`/`, isOwnFolder),
	shows(Host, "static hostname: ", `(?i:static hostname): `+account, isSomebody),
}

// findSettings finds values by what stands around them.
func findSettings(spans []span, table []setting, text, folded string) []span {
	const reach = 300
	for _, s := range table {
		for _, anchor := range s.anchors {
			for i := range ascii.Places(folded, anchor) {
				match := s.pattern().FindStringSubmatchIndex(ascii.Window(text, i, reach))
				if match == nil {
					continue
				}
				group := 2 + slices.IndexFunc(match[2:], func(place int) bool { return place >= 0 })
				sp := span{start: i + match[group], end: i + match[group+1], kind: s.kind}
				switch value := text[sp.start:sp.end]; {
				case s.accept != nil && !s.accept(text[:i], value):
					continue
				case s.kind == Home:
					sp.detail = value[strings.LastIndexAny(value, `/\-`)+1:]
				}
				spans = append(spans, sp)
			}
		}
	}
	return spans
}

func startsWord(before, _ string) bool { return !alnum[ascii.At(before, len(before)-1)] }

func isSet(_, value string) bool { return !harmless().MatchString(value) }

// followsVariable tells an entry of a Compose file, or of a printed environment, by the SOME_NAME that it starts with.
func followsVariable(before, value string) bool {
	start := variableChars.Start(before, len(before), 128)
	name := before[start:]
	return strings.Contains(strings.Trim(name, "_"), "_") && name[0] > '9' && (ascii.At(before, start-1) == ' ' || ascii.At(before, start-1) == '\t') && isSet(before, value)
}

// isOwnFolder tells /media/NAME and the like from a folder of a project.
func isOwnFolder(before, name string) bool {
	before = strings.TrimSuffix(before, "/run")
	return isSomebody(before, name) && !dottedChars[ascii.At(before, len(before)-1)]
}
