package scrub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// A contextRule finds a value by the text around it. That is too uncertain to justify refusing a bundle, so it is used to scrub and not to scan.
type contextRule struct {
	kind Kind
	// anchors are the words, in lower case, that a match may start with.
	anchors []string
	// pattern matches from the anchor on, and captures the value. Only one of its groups takes part in any match.
	pattern func() *regexp.Regexp
	// accept, unless nil, confirms a match, given the text before the anchor and the value.
	accept func(before, value string) bool
	// prefilter, unless nil, rules out most occurrences of a frequent anchor, given the text before it and the text that the pattern would read.
	prefilter func(before, rest string) bool
}

func newRule(kind Kind, anchors, pattern string, accept func(before, value string) bool) contextRule {
	return contextRule{kind, strings.Split(anchors, "|"), lazy(`^(?:` + pattern + `)`), accept, nil}
}

func (r contextRule) onlyIf(prefilter func(before, rest string) bool) contextRule {
	r.prefilter = prefilter
	return r
}

const (
	quotedValue = `"([^"\n]+)"|'([^'\n]+)'`
	someValue   = `(?:` + quotedValue + `|([^\s"'\\]+))`
	account     = `([A-Za-z][\w.-]*\w)`
)

var nameRules = slices.Concat(accountRules, personRules)

var variableRules = []contextRule{
	newRule(Environment, "env |setenv |setx |set -", `(?:ENV|setenv|setx|set -[gU]?x) +[A-Z][A-Z0-9_]+ +`+someValue, isRevealingValue),
	newRule(Environment, "$env:|env.|env[|environ[",
		`(?:\$(?i:env):\w+|env\.[A-Z0-9_]+|(?i:env|environ)\[["']\w+["']\]) *= *(?:`+quotedValue+`)`, isRevealingValue),
	newRule(Environment, "_proxy=|npm_config_", `(?:_proxy|npm_config_\w+)=`+someValue, isRevealingValue),
	newRule(Environment, ": ", `: (?:`+quotedValue+`|([^\s"'{\[(|>,][^\s,<]*))(?:,| \}|\r?\n|$)`, isRevealingValue).onlyIf(followsVariable),
}

var accountRules = []contextRule{
	newRule(Home, `:\users\`, `:(\\users\\[^\\/\s"']+)`, nil),
	newRule(Home, "/data/|/scratch/|/volumes/|\\wsl",
		`(?:/data|/scratch|/Volumes/[^/\n]+|\\wsl[$.\w]*\\[\w.-]+)([/\\](?:home|[Uu]sers)[/\\][\w.-]+)`, startsWord),
	newRule(Home, "projects/", `projects/((?:Users|home)-[\w.]+)-`, nil),

	newRule(User, "-r|dr|lr", `[-dl]r[-w][-xsS][-rwxsStT]{6}[@+.]? +\d+ +`+account+` `, isPersonName),
	newRule(User, "pytest-of-|/media/|~", `(?:pytest-of-|/media/|~)`+account+`/`, isOwnFolder),
	newRule(Host, "static hostname: ", `(?i:static hostname): `+account, isPersonName),
}

// findByRules finds the values that a table's rules match.
func findByRules(spans []span, table []contextRule, t *ascii.Text) []span {
	const window = 300
	text := t.Plain
	for _, rule := range table {
		for _, anchor := range rule.anchors {
			for i := range t.FoldedIndexes(anchor) {
				rest := ascii.Window(text, i, window)
				if rule.prefilter != nil && !rule.prefilter(text[:i], rest) {
					continue
				}
				match := rule.pattern().FindStringSubmatchIndex(rest)
				if match == nil {
					continue
				}
				group := 2 + slices.IndexFunc(match[2:], func(index int) bool { return index >= 0 })
				sp := span{start: i + match[group], end: i + match[group+1], kind: rule.kind}
				switch value := text[sp.start:sp.end]; {
				case rule.accept != nil && !rule.accept(text[:i], value):
					continue
				case rule.kind == Home:
					sp.detail = value[strings.LastIndexAny(value, `/\-`)+1:]
				}
				spans = append(spans, sp)
			}
		}
	}
	return spans
}

func startsWord(before, _ string) bool { return !alnum[ascii.At(before, len(before)-1)] }

func isRevealingValue(_, value string) bool { return !harmlessValue().MatchString(value) }

// followsVariable reports whether a value follows a name such as SOME_NAME, as in a Compose file or a printed environment.
func followsVariable(before, _ string) bool {
	start := variableChars.Start(before, len(before), 128)
	name := before[start:]
	isVariable := strings.Contains(strings.Trim(name, "_"), "_") && name[0] > '9'
	return isVariable && blanks[ascii.At(before, start-1)]
}

// isOwnFolder reports whether a path such as /media/NAME is a user's folder, and not a folder of a project.
func isOwnFolder(before, name string) bool {
	before = strings.TrimSuffix(before, "/run")
	return isPersonName(before, name) && !dottedChars[ascii.At(before, len(before)-1)]
}
