package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// passwordFlags take a password although their names do not say so.
var passwordFlags = []struct {
	flag     string
	commands []string
	withUser bool // the value is user:password
}{
	{" -u ", []string{"curl "}, true},
	{"--user ", []string{"curl "}, true},
	{" -p ", []string{"sshpass ", " login ", "mongosh "}, false},
	{" -p", []string{"mysql ", "mysqldump ", "mysqladmin ", "mariadb "}, false}, // after a space comes a database
	{" -a ", []string{"redis-cli "}, false},
}

func commandRules() (rules []rule) {
	for _, f := range passwordFlags {
		rules = append(rules, rule{f.flag, ascii.Alphanumerics + `"'`, func(text string, start, end int) span {
			if text[start:end] != f.flag || !inCommand(text, start, f.commands) {
				return span{}
			}
			v := valueAt(text, end)
			if f.withUser && v.text != "" {
				return matchUserPassword(text, v.start, v.end(ascii.Window(text, 0, v.start+maxUserInfo)), "password")
			}
			if isPassword(v.text, true) {
				return v.span(text, "password")
			}
			return span{}
		}})
	}
	return rules
}

// inCommand reports whether the flag at text[i] belongs to one of the commands.
func inCommand(text string, i int, commands []string) bool {
	before := text[max(i-160, 0) : i+1]
	for _, command := range commands {
		if _, between, ok := strings.Cut(before[max(strings.LastIndex(before, command), 0):], command); ok {
			// A backslash continues the line. Anything else here starts another command.
			return !strings.ContainsAny(between, "|;") && !strings.Contains(between, "&&") && !strings.Contains(between, "ssh ") &&
				strings.Count(between, "\n") == strings.Count(between, "\\\n")
		}
	}
	return false
}
