package scrub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// A contextRule finds a value by the text around it.
type contextRule struct {
	kind Kind
	// anchors are the words, in lower case, that a match may start with.
	anchors []string
	// pattern matches from the anchor on, and captures the value. Only one of its groups takes part in any match.
	pattern func() *regexp.Regexp
	// accept, unless nil, confirms a match, given the text before the anchor and the value.
	accept func(before, value string) bool
}

func newRule(kind Kind, anchors, pattern string, accept func(before, value string) bool) contextRule {
	return contextRule{kind, strings.Split(anchors, "|"), lazy(`^(?:` + pattern + `)`), accept}
}

const (
	quotedValue = `"([^"\n]+)"|'([^'\n]+)'`
	someValue   = `(?:` + quotedValue + `|([^\s"'\\]+))`
	account     = `([A-Za-z][\w.-]*\w)`
)

// contextRules are too uncertain to justify refusing a bundle, so they are used to scrub and not to scan.
var contextRules = slices.Concat(variableRules, accountRules, personRules)

var variableRules = []contextRule{
	newRule(Environment, "env |setenv |setx |set -", `(?:ENV|setenv|setx|set -[gU]?x) +[A-Z][A-Z0-9_]+ +`+someValue, isRevealingValue),
	newRule(Environment, "$env:|env.|env[|environ[",
		`(?:\$(?i:env):\w+|env\.[A-Z0-9_]+|(?i:env|environ)\[["']\w+["']\]) *= *(?:`+quotedValue+`)`, isRevealingValue),
	newRule(Environment, "_proxy=|npm_config_", `(?:_proxy|npm_config_\w+)=`+someValue, isRevealingValue),
	newRule(Environment, ": ", `: (?:`+quotedValue+`|([^\s"'{\[(|>,][^\s,<]*))(?:,| \}|\r?\n|$)`, followsVariable),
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
func findByRules(spans []span, table []contextRule, text, folded string) []span {
	const window = 300
	for _, rule := range table {
		for _, anchor := range rule.anchors {
			for i := range ascii.Indexes(folded, anchor) {
				match := rule.pattern().FindStringSubmatchIndex(ascii.Window(text, i, window))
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
func followsVariable(before, value string) bool {
	start := variableChars.Start(before, len(before), 128)
	name := before[start:]
	isVariable := strings.Contains(strings.Trim(name, "_"), "_") && name[0] > '9'
	return isVariable && blanks[ascii.At(before, start-1)] && isRevealingValue(before, value)
}

// isOwnFolder reports whether a path such as /media/NAME is a user's folder, and not a folder of a project.
func isOwnFolder(before, name string) bool {
	before = strings.TrimSuffix(before, "/run")
	return isPersonName(before, name) && !dottedChars[ascii.At(before, len(before)-1)]
}
