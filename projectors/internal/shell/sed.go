package shell

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/shellword"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// inPlace matches -i alone, with a suffix, or at the end of a group, but not the i of -Ilib or -Mstrict.
var inPlace = pattern.New(`^(-[0-9Ernpalszw]*i|--in-place)`)

func (c *Command) editsInPlace() bool {
	return (c.Name == "sed" || c.Name == "gsed" || c.Name == "perl" || c.Name == "ruby") && slices.ContainsFunc(c.Args[1:], inPlace.In)
}

// inPlaceChanges returns the changes of sed -i or perl -i. The patterns of the script are taken as the removed lines.
func (c *Command) inPlaceChanges() (changes []contracts.Change) {
	var scripts, files []string
	for i := 1; i < len(c.Args); i++ {
		switch word := c.Args[i]; {
		case word == "" || word == ".bak": // the suffix that BSD sed wants after -i
		case word[0] != '-':
			files = append(files, word)
		case i+1 < len(c.Args) && (word == "--expression" || strings.HasSuffix(word, "e") && word[1] != '-'):
			i++
			scripts = append(scripts, c.Args[i])
		}
	}
	if len(scripts) == 0 && len(files) > 0 {
		scripts, files = files[:1], files[1:]
	}
	removed, added := parseSedScript(strings.Join(scripts, "\n"))
	for _, file := range files {
		changes = append(changes, contracts.Change{Path: file, Op: contracts.OpUpdate, Removed: removed, Added: added})
	}
	return changes
}

// parseSedScript returns, roughly, the text that a sed script removes and adds.
func parseSedScript(script string) (removed, added string) {
	var removedLines, addedLines []string
	address := ""
	for script != "" {
		verb := script[0]
		script = script[1:]
		switch {
		case verb == '/':
			var found string
			found, script = cutUnescaped(script, '/')
			if address == "" {
				address = literalText(found)
			}
		case verb == 's' && script != "":
			var from, to string
			delimiter := script[0]
			from, script = cutUnescaped(script[1:], delimiter)
			to, script = cutUnescaped(script, delimiter)
			script = strings.TrimLeft(script, "gIimsxpe0123456789")
			from = literalText(from)
			if from == "" {
				from = address
			}
			removedLines = append(removedLines, from)
			addedLines = append(addedLines, expandReplacement(to, from, address != "" && from == address))
		case verb >= '0' && verb <= '9' && address == "":
			rest := strings.TrimLeft(script, "0123456789,$")
			if strings.HasPrefix(rest, "d") {
				address = "(lines " + string(verb) + script[:len(script)-len(rest)] + ")"
			}
			script = rest
		case verb == 'd':
			removedLines = append(removedLines, address)
		case verb == 'i' || verb == 'a' || verb == 'c':
			var text string
			text, script = cutUnescaped(strings.TrimLeft(script, "\\\n "), '\n')
			addedLines = append(addedLines, shellword.Unescape(strings.ReplaceAll(text, `\n`, "\n")))
			if verb == 'c' {
				removedLines = append(removedLines, address)
			}
			address = ""
		case verb == ';' || verb == '\n':
			address = ""
		}
	}
	return strings.Trim(strings.Join(removedLines, "\n"), "\n"), strings.Trim(strings.Join(addedLines, "\n"), "\n")
}

// cutUnescaped cuts text at the first delimiter that is not escaped by a backslash.
func cutUnescaped(text string, delimiter byte) (before, rest string) {
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '\\':
			i++
		case delimiter:
			return text[:i], text[i+1:]
		}
	}
	return text, ""
}

var (
	wildcards  = pattern.New(`^\^|\$$|\.[*+]\??|\\s[*+]?|\[\[:space:\]\][*+]?| \*$`)
	references = pattern.New(`(^|[^\\])(&|\\1|\$1)`)
)

// literalText returns, roughly, the literal text of a regular expression.
func literalText(expression string) string {
	return shellword.Unescape(strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(wildcards.Replace(expression, "")))
}

// expandReplacement returns a replacement with the matched text in place of its first back-reference. With prefix set, the
// replacement goes before the match, as in "/line/s/^/text/".
func expandReplacement(replacement, match string, prefix bool) string {
	replacement = strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(replacement)
	if found := references.Find(replacement); found != nil && !strings.Contains(replacement, "&&") {
		before, rest, _ := strings.Cut(replacement, found[0])
		return shellword.Unescape(before+found[1]) + match + shellword.Unescape(rest)
	}
	if prefix {
		return shellword.Unescape(replacement) + match
	}
	return shellword.Unescape(replacement)
}
