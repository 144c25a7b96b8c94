package atlas

import (
	"html/template"
	"strings"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
)

// words returns the functions that the Atlas's templates have beside the shared ones.
func words(program string) template.FuncMap {
	return template.FuncMap{
		"prose": prose, "long": long, "arguments": arguments, "base": base, "nameOf": nameOf, "sentence": sentence, "gateState": gateState,
		"seconds": func(ms int64) float64 { return float64(ms) / 1000 },
		"command": func(rest string) string { return program + " " + rest },
		"size":    render.Size[int64], "bulk": render.Size[uint64],
		"number": func(n int) float64 { return float64(n) },
		"whole":  func(n uint64) int { return int(n) },
		"round":  func(number string) string { return strings.TrimSuffix(number, ".0") },
		"digits": humanize.Comma,
		"lapse":  func(minutes time.Duration) string { return strings.TrimSuffix(minutes.String(), "0s") },
		"isTrue": func(b *bool) bool { return *b },
		"tokens": func(n contracts.Count) string {
			if !n.Known {
				return "unknown"
			}
			return humanize.Comma(n.N)
		},
		// A field for a date takes nothing else.
		"asDate": func(text string) string {
			if _, err := time.Parse(time.DateOnly, text); err != nil {
				return ""
			}
			return text
		},
	}
}

// base returns the last part of a path, which is how people know a project.
func base(path string) string {
	return path[strings.LastIndexAny(strings.TrimRight(path, `/\`), `/\`)+1:]
}

// sentence makes one of a message.
func sentence(text string) string {
	if text != "" && 'a' <= text[0] && text[0] <= 'z' {
		text = strings.ToUpper(text[:1]) + text[1:]
	}
	return strings.TrimSuffix(text, ".") + "."
}
