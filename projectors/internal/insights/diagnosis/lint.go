package diagnosis

import (
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/pattern"
)

// The forms in which linters print a finding.
var (
	// messageThenRule matches "FILE:1:2: message (rule)", "FILE:1:2: warning: message [rule]" and "1:2  error  message  rule".
	messageThenRule = pattern.New(`^(?:\[[\w:-]+\] )?\S+\.\w+:\d+:\d+: (.+) \(([a-z][a-z0-9_-]{2,})\)$`, `^\S+:\d+:\d+: (?:warning|note): (.+) \[([\w.-]+)\]$`,
		`^ +\d+:\d+ +(?:error|warning|Error:|Warning:) +(.+?)  +([\w@/-]+)$`)
	// ruleThenMessage matches "FILE:1:2: A123 message", "FILE:1:2: C: Group/Rule: message", "FILE:1:2 group/rule ━━" and "A123 [*] message".
	ruleThenMessage = pattern.New(`^\S+:\d+:\d+:? ([A-Z]{1,4}\d{3,4}):? (.+)`, `^\S+:\d+:\d+: [CWE]: (?:\[\w+\] )?(\w+/\w+): (.+)`,
		`\S+\.\w+(?::\d+:\d+)? ([a-z][\w/]+) (?: ?[A-Z]+ +)?()━━`, `^([A-Z]{1,4}\d{3,4}) (\[\*\] .+)`)
	// ruleAlone matches a line of a summary by rule, and a note that names a rule's attribute.
	ruleAlone = pattern.New(`^(?:\[[\w:-]+\] )?\* ([a-z][a-z0-9_]{2,}): \d+$`, "`#\\[(?:warn|deny)\\((\\w+::\\w+)\\)\\]`")
	// compilerRules are the names under which linters pass on a compiler's errors.
	compilerRules = pattern.Words("typecheck compile syntax parse syntax-error E999 E0001")
)

const maxRules = 8

// lintFindings returns a problem for each rule that the lines report.
func lintFindings(lines []string) (found []Problem) {
	for i, line := range lines {
		rule, message := lintFinding(line)
		isKnown := slices.ContainsFunc(found, func(p Problem) bool { return p.Name == rule })
		if rule == "" || isKnown || compilerRules[rule] || len(found) == maxRules {
			continue
		}
		if strings.HasSuffix(line, "━") {
			line = strings.TrimRight(line, "━ ")
			message = headingMessage(lines[i+1:])
		}
		template, _ := templateOf(firstSentence(contracts.Clip(message, maxLine)))
		line = contracts.Clip(strings.TrimSpace(line), maxLine)
		found = append(found, Problem{Class: LintRule, Key: "lint", Name: contracts.Clip(rule, maxLine), Line: line, Template: template})
	}
	return found
}

func lintFinding(line string) (rule, message string) {
	if !mayBeLintFinding(line) {
		return "", ""
	}
	if match := messageThenRule.Find(line); match != nil {
		return match[2], match[1]
	}
	if match := ruleThenMessage.Find(line); match != nil {
		return match[1], match[2]
	}
	if match := ruleAlone.Find(line); match != nil {
		return match[1], ""
	}
	return "", ""
}

// mayBeLintFinding is a prefilter. Each form has a line and a column, or one of a few marks.
func mayBeLintFinding(line string) bool {
	isDigit := func(c byte) bool { return '0' <= c && c <= '9' }
	for i := 1; i+1 < len(line); i++ {
		if line[i] == ':' && isDigit(line[i-1]) && isDigit(line[i+1]) {
			return true
		}
	}
	return strings.Contains(line, "━") || strings.Contains(line, "*") || strings.Contains(line, "#[")
}

// headingMessage returns the message under a finding's heading, which is indented and starts with a mark.
func headingMessage(rest []string) string {
	if len(rest) == 0 || !strings.HasPrefix(rest[0], "  ") {
		return ""
	}
	mark, message, _ := strings.Cut(strings.TrimSpace(rest[0]), " ")
	if utf8.RuneCountInString(mark) != 1 {
		return ""
	}
	return message
}
