package atlas

import (
	"encoding/json"
	"html/template"
	"maps"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
)

// templateFuncs returns the functions that the Atlas's templates have in addition to those of package page.
func templateFuncs(program string) template.FuncMap {
	return template.FuncMap{
		"markdownSpans":   markdownSpans,
		"isLong":          isLong,
		"formatArguments": formatArguments,
		"baseName":        baseName,
		"attemptName":     attemptName,
		"sentence":        sentence,
		"gateFileName":    gateFileName,
		"gateState":       gateState,
		"seconds":         func(ms int64) float64 { return float64(ms) / 1000 },
		"command":         func(rest string) string { return program + " " + rest },
		"size":            render.Size[int64],
		"sizeUint64":      render.Size[uint64],
		"commaInt64":      humanize.Comma,
		"toFloat":         func(n int) float64 { return float64(n) },
		"toInt":           func(n uint64) int { return int(n) },
		"trimZero":        func(number string) string { return strings.TrimSuffix(number, ".0") },
		"formatMinutes":   func(minutes time.Duration) string { return strings.TrimSuffix(minutes.String(), "0s") },
		"isTrue":          func(b *bool) bool { return *b },
		"tokens": func(n contracts.Count) string {
			if !n.Known {
				return "unknown"
			}
			return humanize.Comma(n.N)
		},
		// An input of the type "date" accepts no other form of time.
		"asDate": func(text string) string {
			if _, err := time.Parse(time.DateOnly, text); err != nil {
				return ""
			}
			return text
		},
	}
}

// baseName returns the last element of a Unix or Windows path, which is how people refer to a project.
func baseName(path string) string {
	return path[strings.LastIndexAny(strings.TrimRight(path, `/\`), `/\`)+1:]
}

// sentence capitalizes a message, and ends it with a full stop.
func sentence(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}

// isLong reports whether a text takes more than the given number of lines, allowing for wrapping.
func isLong(lines int, text string) bool {
	return len(text) > 90*lines || strings.Count(text, "\n") > lines
}

// formatArguments formats a JSON object with one line for each field. A truncated object is put on one line.
func formatArguments(text string) string {
	var fields map[string]jsontext.Value
	if !strings.HasPrefix(text, "{") {
		return text
	}
	if json.Unmarshal([]byte(text), &fields) != nil || len(fields) == 0 {
		return strings.Replace(text, "\n…\n", " … ", 1)
	}
	var lines []string
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		value := string(fields[name])
		if fields[name].Kind() == '"' {
			_ = json.Unmarshal(fields[name], &value) // it cannot fail, since the value is a valid string
		}
		lines = append(lines, name+": "+value)
	}
	return strings.Join(lines, "\n")
}

// span is a piece of a message. Its Kind is "" for plain text, or "fence", "code" or "strong".
type span struct{ Kind, Text string }

var markdownPattern = regexp.MustCompile("(?m)^```[\\w+-]*\n((?s:.*?))\n```$\n?|`([^`\n]+)`|\\*\\*([^*`\n]+)\\*\\*|^#{1,4} ([^`*\n]+)$")

// markdownSpans splits a message at the few Markdown forms that make it easier to read. Links and images stay plain text.
func markdownSpans(text string) (all []span) {
	at := 0
	for _, found := range markdownPattern.FindAllStringSubmatchIndex(text, -1) {
		all = append(all, span{"", text[at:found[0]]})
		at = found[1]
		for i, kind := range []string{"fence", "code", "strong", "strong"} {
			if from := found[2*i+2]; from >= 0 {
				all = append(all, span{kind, text[from:found[2*i+3]]})
			}
		}
	}
	return append(all, span{"", text[at:]})
}
