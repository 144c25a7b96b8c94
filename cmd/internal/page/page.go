// Package page renders query results as HTML. It writes the single-file report, and holds the charts, templates and style
// that the Atlas shares with that report.
//
// Text from a transcript is only ever passed as data to html/template, and is never marked as trusted. Charts are SVG with
// plain attributes, so they need no script.
package page

import (
	"bytes"
	"embed"
	"fmt"
	"html/template"
	"io"
	"io/fs"
	"regexp"
	"strings"
	"sync"
	"time"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
)

//go:embed templates style
var files embed.FS

// Style returns the style sheet of the shared templates.
var Style = sync.OnceValue(func() string { return ConcatFiles(files, "style/*.css") })

// ConcatFiles concatenates the embedded files that match a pattern, in the order of their names.
func ConcatFiles(files fs.FS, pattern string) string {
	var all strings.Builder
	names, _ := fs.Glob(files, pattern)
	for _, name := range names {
		text, _ := fs.ReadFile(files, name)
		all.Write(text)
	}
	return all.String()
}

// Templates returns a new set of the shared templates, which format times in the given zone.
func Templates(zone *time.Location) *template.Template {
	formatter := func(layout string) func(contracts.Time) string {
		return func(t contracts.Time) string {
			if t == 0 {
				return "unknown"
			}
			return t.UTC().In(zone).Format(layout)
		}
	}
	return template.Must(template.New("").Funcs(render.TemplateFuncs()).Funcs(template.FuncMap{
		"day": formatter(time.DateOnly), "minute": formatter("2006-01-02 15:04"), "clock": formatter(time.TimeOnly),
		"zone": zone.String, "svgPercent": svgPercent, "idToText": idToText, "observationLabel": observationLabel,
		"tone": tone, "toneSymbol": toneSymbol, "diff": diff,
		"sub": func(x, y float64) float64 { return x - y }, "add": func(x, y int) int { return x + y },
		"list": func(all ...any) []any { return all },
	}).ParseFS(files, "templates/*.html"))
}

// colourEscapes matches the terminal escapes that colour a program's output. They can be dropped, because they hide no text.
var colourEscapes = regexp.MustCompile("\x1b\\[[0-9;]*m")

// Execute writes a whole page, or nothing if the template fails. It replaces the misleading characters that HTML escaping
// leaves, such as those that reverse the direction of the text.
func Execute(out io.Writer, t *template.Template, name string, data any) error {
	var page bytes.Buffer
	if err := t.ExecuteTemplate(&page, name, data); err != nil {
		return err
	}
	_, err := io.WriteString(out, render.Safe(colourEscapes.ReplaceAllString(page.String(), "")))
	return err
}

// svgPercent formats part/whole as a percentage, for an SVG length.
func svgPercent(part, whole float64) string {
	if whole == 0 {
		return "0%"
	}
	return fmt.Sprintf("%.3f%%", 100*part/whole)
}

// idToText replaces the underscores and hyphens of an identifier with spaces.
func idToText(id any) string { return strings.NewReplacer("_", " ", "-", " ").Replace(fmt.Sprint(id)) }

// observationLabel returns an observation's name without its unit, which is shown with the value.
func observationLabel(observation string) string {
	if observation == contracts.ActiveSeconds {
		return "active time"
	}
	return idToText(strings.TrimSuffix(strings.TrimSuffix(observation, "_usd"), "_seconds"))
}

// tone returns the CSS class that colours a state, status, assessment or decision.
func tone(value any) string {
	switch fmt.Sprint(value) {
	case "completed", "qualified", "ok", "passed", "constructive", "confirmed", "supported", "complete":
		return "good"
	case "failed", "unqualified", "denied", "adverse", "error", "unsupported", "blocked":
		return "bad"
	case "stopped", "interrupted", "aborted", "incomplete", "qualified-with-gaps", "qualified-with-caveats",
		"mixed", "context-dependent", "disputed", "partial", "stale", "awaiting-human-approval", "awaiting-authorization":
		return "warn"
	case "running", "implementing", "verifying":
		return "busy"
	}
	return "plain"
}

// toneSymbol returns the symbol that accompanies a value's tone, so that colour is never the only difference.
func toneSymbol(value any) string {
	return map[string]string{"good": "✓", "bad": "✕", "warn": "!", "busy": "●", "plain": "○"}[tone(value)]
}
