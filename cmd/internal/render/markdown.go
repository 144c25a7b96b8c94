package render

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/ebo/ebo/cmd/internal/app/report"
)

// markup matches the text that Markdown could turn into a link, an image, a tag or a style.
// The table's writer escapes pipes.
var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>!&~$@]|://|www\\.")

func escapeMarkdown(s string) string {
	return markup.ReplaceAllStringFunc(s, func(found string) string { return found[:len(found)-1] + `\` + found[len(found)-1:] })
}

// ReportMarkdown writes a report's tables and notes.
func ReportMarkdown(out io.Writer, r *report.Report) {
	view := reportView{r}.withShortKeys()
	notes := view.notes()
	if r.Omitted > 0 {
		notes = append(notes, "In the total, but not listed: "+Count(r.Omitted, "group")+".")
	}
	markdown(out, view.grids(escapeMarkdown), notes)
}

// markdown writes tables and notes. The cells must already be escaped; the notes are escaped here.
func markdown(out io.Writer, grids []*grid, notes []string) {
	var blocks []string
	for _, g := range grids {
		blocks = append(blocks, g.writer().RenderMarkdown())
	}
	for _, note := range notes {
		blocks = append(blocks, escapeMarkdown(Line(note)))
	}
	fmt.Fprintln(out, strings.Join(blocks, "\n\n"))
}
