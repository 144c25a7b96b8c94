package scrub

import (
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// A nameCommand is a command that prints names without any label that shows them to be names.
type nameCommand struct {
	kind    Kind
	command func() *regexp.Regexp
	// line has the name in its first group.
	line func() *regexp.Regexp
}

const commandEnds = `(?: 2>\S+)?\s*(?:$|[;&|\n)"'])`

var (
	// nameCommandAnchors are a prefilter: a command that has none of them is not matched against the patterns.
	nameCommandAnchors = []string{"git ", "gh ", "whoami", "id -", "name", "USER"}
	wholeLine          = lazy(`(?m)^[ \t]*(?:\d+ )?"?` + anyName + `"?\r?$`)
	nameCommands       = []nameCommand{
		{User, lazy(`\b(?:whoami|id -un|id -F|logname|echo "?\$\{?USER\}?|git (?:-C \S+ )?config (?:\S+ ){0,3}?user\.name)` + commandEnds), wholeLine},
		{Host, lazy(`(?:^|[;&"'] ?)(?:hostname(?: -f| -s)?|uname -n)` + commandEnds), wholeLine},
		{User, lazy(`\bgit (?:\S+ ){0,3}?shortlog\b`), lazy(`(?m)^(?: *\d+\t)?` + anyName + `(?: <[^\s<>]*>)?(?: \(\d+\):)?\r?$`)},
		{User, lazy(`\bgit var\b`), lazy(`(?m)^` + anyName + ` <`)},
		{User, lazy(`\bgh .*(?:--jq|-q|\| *jq(?: -r)?)[ =]['"]?` +
			`(?:[\w.\[\]| ]*\.login|[\w.\[\]| ]*(?:author|user|owner|committer)s?(?:\[\])?\.name)['"]?` + commandEnds), wholeLine},
		{User, lazy(`\bgh api /?users?\b.*\.name\b`), wholeLine},
		{User, lazy(`\bgh .*(?:\.login|\.author)\b`), lazy(`"(?:user|by|who|reviewer|commenter|owner|actor)": ?"` + login + `"`)},
		{User, lazy(`\bgh pr list\b`), lazy(`\t` + login + `:[\w./-]+\t(?:OPEN|DRAFT|MERGED|CLOSED)`)},
		{User, lazy(`\bgh (?:pr|issue) view\b`), lazy(`(?m)(?:^|• )` + login + ` (?:wants to merge \d|opened about |commented (?:\(\w+\) )?•)`)},
	}
	onlyFullName = lazy(`^` + fullName + `$`)
)

// learnPrintedNames learns the names in a command's output that only the command shows to be names.
func (s *Scrubber) learnPrintedNames(command, output string) {
	// Where several commands share an output, a line of one word may be anything.
	several := strings.Count(output, "\n") > 4 && (strings.Contains(command, "&&") || strings.ContainsAny(command, ";\n"))
	learn := func(kind Kind, line *regexp.Regexp) {
		for _, match := range line.FindAllStringSubmatch(output, -1) {
			for _, text := range match[1:] {
				alone := strings.TrimSpace(match[0]) == text
				certain := !alone || onlyFullName().MatchString(text) || !several && !strings.Contains(text, " ")
				if certain && isPersonName("", text) {
					s.LearnName(kind, text)
				}
			}
		}
	}
	if !slices.ContainsFunc(nameCommandAnchors, func(anchor string) bool { return strings.Contains(command, anchor) }) {
		return
	}
	for _, p := range nameCommands {
		if p.command().MatchString(command) {
			learn(p.kind, p.line())
		}
	}
	if ghCommand().MatchString(command) {
		s.learnFromGh(command, output)
	}
	for _, format := range formatsOf(command) {
		if line := formatPattern(format); line != nil {
			learn(User, line)
		}
	}
}

const repository = login + `(/[\w.-]+)`

var (
	ghCommand = lazy(`\bgh (?:api|issue|pr|release|repo|run|search) `)
	// ghAccounts is an option that takes logins.
	ghAccounts = lazy(`--(?:add-|remove-)?(?:reviewer|assignee|author|mentions?)[ =]["']?([\w,-]+)`)
	// ghArgument and ghResult are the repositories that gh is given, and that it prints.
	ghArgument = lazy(`(?:\brepos/|--repo[ =]|-R |gh repo \w+ )["']?` + repository)
	ghResult   = lazy(`(?m)^(?:https://github\.com/|name:\t)` + repository + `|^` + repository + `\t.*\t(?:public|private|internal)\b`)
)

// learnFromGh learns the accounts that a gh command is given, and the owners of the repositories that it names or prints.
func (s *Scrubber) learnFromGh(command, output string) {
	for _, match := range ghAccounts().FindAllStringSubmatch(command, -1) {
		for account := range strings.SplitSeq(match[1], ",") {
			if isPersonName("", account) {
				s.LearnName(User, account)
			}
		}
	}
	for _, match := range append(ghArgument().FindAllStringSubmatch(command, -1), ghResult().FindAllStringSubmatch(output, -1)...) {
		// One pair of groups has matched.
		parts := slices.DeleteFunc(match[1:], func(part string) bool { return part == "" })
		if isPersonName("", parts[0]) {
			s.names.add(name{text: ascii.Fold(parts[0]), followedBy: ascii.Fold(strings.TrimSuffix(parts[1], ".git")), kind: User})
		}
	}
}

var (
	logFormat = lazy(`--(?:format|pretty)[= ](?:t?format:)?(?:"([^"]+)"|'([^']+)'|(\S+))`)
	// jqFormat is a string with fields in it, or a row of fields.
	jqFormat = lazy(`"([^"]*\\\([^"]*)"|\[([^\[\]]+)\] *\| *@tsv`)
	jqField  = lazy(`\\\([^)]*\)`)
	jqPerson = lazy(`\.login\b|(?:author|user|committer)\.name\b`)
)

// formatsOf returns the output formats that a command gives to git or gh, all in the notation of 'git log'.
func formatsOf(command string) (formats []string) {
	const maxFormats = 8
	for _, match := range logFormat().FindAllStringSubmatch(command, maxFormats) {
		formats = append(formats, match[1]+match[2]+match[3])
	}
	placeholder := func(field string) string {
		if jqPerson().MatchString(field) {
			return "%an"
		}
		return "%f"
	}
	for _, match := range jqFormat().FindAllStringSubmatch(command, maxFormats) {
		if match[1] != "" {
			format := jqField().ReplaceAllStringFunc(match[1], placeholder)
			formats = append(formats, strings.NewReplacer(`\t`, "%x09", `\n`, "%n").Replace(format))
			continue
		}
		var row []string
		for field := range strings.SplitSeq(match[2], ",") {
			row = append(row, placeholder(field))
		}
		formats = append(formats, strings.Join(row, "%x09"))
	}
	return formats
}

var (
	placeholders      = lazy(`%C\([^)]*\)|%C(?:red|green|blue|reset)|%[<>]+\|?\([^)]*\)|%\([^)]*\)|%x[0-9a-fA-F]{2}|%\d\d|%[acgG][A-Za-z?]|%[A-Za-z]|[^%]+|%`)
	personPlaceholder = lazy(`^%(?:[ac][nNlL]|\((?:author|committer|tagger)name\))$`)
	datePlaceholder   = lazy(`^%[ac][dDrtiIsh]$`)
	emailPlaceholder  = lazy(`^%[ac][eE]$`)
	// nameBesideSubject matches a format in which only spaces separate a name from a commit's subject.
	nameBesideSubject = lazy(`%[ac][nN] +%[sbB]|%[sbB] +%[ac][nN]`)
)

// formatPattern turns a format of 'git log' into a pattern that matches its output, with a
// group for each name. It returns nil if the format prints no name.
func formatPattern(format string) *regexp.Regexp {
	person := anyName
	if nameBesideSubject().MatchString(format) {
		person = `(` + namePart + ` ` + namePart + `)`
	} else if strings.Contains(format, "%an %f") || strings.Contains(format, "%f %an") {
		person = login
	}
	var pattern strings.Builder
	for _, part := range placeholders().FindAllString(format, 64) {
		switch {
		case personPlaceholder().MatchString(part):
			pattern.WriteString(person + ` *`)
		case part[0] != '%':
			pattern.WriteString(regexp.QuoteMeta(part))
		case part == "%n":
			pattern.WriteString(`\r?\n`)
		case part == "%h" || part == "%H":
			pattern.WriteString(`[0-9a-f]{7,}`)
		case part == "%b" || part == "%B":
			pattern.WriteString(`(?s:.*?)`)
		case datePlaceholder().MatchString(part):
			pattern.WriteString(`(?:\d|Mon|Tue|Wed|Thu|Fri|Sat|Sun)(?:.*?(?:\d|ago|Z))??`)
		case emailPlaceholder().MatchString(part):
			pattern.WriteString(`\S*@\S*`)
		case strings.HasPrefix(part, "%C") || strings.HasPrefix(part, "%<") || strings.HasPrefix(part, "%>"):
		case strings.HasPrefix(part, "%x") || part == "%09" || part == "%00":
			pattern.WriteString(`[^\pL\d]`)
		case part == "%f":
			pattern.WriteString(`\S.*?`)
		default:
			pattern.WriteString(`.*?`)
		}
	}
	line, err := regexp.Compile(`(?m)^(?:[ *|/\\]*| *\d+ )` + pattern.String() + `\r?$`)
	if err != nil || line.NumSubexp() == 0 {
		return nil
	}
	return line
}
