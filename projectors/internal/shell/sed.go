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

// streamEdits describes sed -i or perl -i. What a script matches stands for the removed lines.
func (c *Command) streamEdits() (changes []contracts.Change) {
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
	removed, added := sedScript(strings.Join(scripts, "\n"))
	for _, file := range files {
		changes = append(changes, contracts.Change{Path: file, Op: contracts.OpUpdate, Removed: removed, Added: added})
	}
	return changes
}

func sedScript(script string) (removed, added string) {
	var gone, put []string
	address := ""
	for script != "" {
		verb := script[0]
		script = script[1:]
		switch {
		case verb == '/':
			var found string
			if found, script = delimited(script, '/'); address == "" {
				address = plain(found)
			}
		case verb == 's' && script != "":
			var from, to string
			delimiter := script[0]
			from, script = delimited(script[1:], delimiter)
			to, script = delimited(script, delimiter)
			script = strings.TrimLeft(script, "gIimsxpe0123456789")
			if from = plain(from); from == "" {
				from = address
			}
			gone = append(gone, from)
			put = append(put, substituted(to, from, address != "" && from == address))
		case verb >= '0' && verb <= '9' && address == "":
			rest := strings.TrimLeft(script, "0123456789,$")
			if strings.HasPrefix(rest, "d") {
				address = "(lines " + string(verb) + script[:len(script)-len(rest)] + ")"
			}
			script = rest
		case verb == 'd':
			gone = append(gone, address)
		case verb == 'i' || verb == 'a' || verb == 'c':
			var text string
			text, script = delimited(strings.TrimLeft(script, "\\\n "), '\n')
			put = append(put, shellword.Unescape(strings.ReplaceAll(text, `\n`, "\n")))
			if verb == 'c' {
				gone = append(gone, address)
			}
			address = ""
		case verb == ';' || verb == '\n':
			address = ""
		}
	}
	return strings.Trim(strings.Join(gone, "\n"), "\n"), strings.Trim(strings.Join(put, "\n"), "\n")
}

// delimited cuts text at the first delimiter that no backslash protects.
func delimited(text string, delimiter byte) (before, rest string) {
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

// plain returns the literal text of an expression, roughly.
func plain(expression string) string {
	return shellword.Unescape(strings.NewReplacer(`\n`, "\n", `\t`, "\t").Replace(wildcards.Replace(expression, "")))
}

// substituted returns a replacement with the match in the place of its first reference.
// A prefix is what "/line/s/^/text/" puts before the line.
func substituted(replacement, match string, prefix bool) string {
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
