package render

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/jedib0t/go-pretty/v6/table"
	"github.com/jedib0t/go-pretty/v6/text"
)

// Printer writes text for people to read.
type Printer struct {
	Out io.Writer
	// Width is the number of columns that free text is truncated or wrapped to.
	Width  int
	Colour bool
	// Program is how a suggested command starts. It is empty for an agent, which has tools in place of commands.
	Program string
}

// Say writes one line. Any untrusted argument must have passed through [Line] or [Safe].
func (p *Printer) Say(format string, v ...any) { fmt.Fprintf(p.Out, format+"\n", v...) }

// Command returns a command to suggest.
func (p *Printer) Command(format string, v ...any) string {
	return p.colourise(joinGiven(" ", p.Program, fmt.Sprintf(format, v...)), text.FgCyan)
}

func (p *Printer) colourise(s string, colours ...text.Color) string {
	if !p.Colour || s == "" {
		return s
	}
	return text.Colors(colours).EscapeSeq() + s + text.EscapeReset
}

func (p *Printer) faint(s string) string { return p.colourise(s, text.Faint) }
func (p *Printer) bold(s string) string  { return p.colourise(s, text.Bold) }

// note writes a remark, wrapped and indented.
func (p *Printer) note(indent int, s string, colours ...text.Color) {
	for line := range strings.Lines(text.WrapSoft(Line(s), max(p.Width-indent, 20))) {
		line = strings.TrimRight(line, " \n")
		if len(colours) > 0 {
			line = p.colourise(line, colours...)
		}
		p.Say("%*s%s", indent, "", line)
	}
}

// grid is a table. Its cells must have passed through [Line].
type grid struct {
	// title is shown on a web page, but not on a terminal.
	title string
	// A header that starts with ">" marks a column of numbers, which is aligned right.
	headers []string
	rows    [][]string
	footer  []string
}

func (g *grid) add(cells ...string) { g.rows = append(g.rows, cells) }

// drop removes the column with a header from a table that has no footer.
func (g *grid) drop(header string) {
	i := slices.Index(g.headers, header)
	g.headers = slices.Delete(g.headers, i, i+1)
	for row, cells := range g.rows {
		g.rows[row] = slices.Delete(cells, i, i+1)
	}
}

// dropIfEmpty removes those of the named columns that have only empty cells.
func (g *grid) dropIfEmpty(headers ...string) {
	for _, header := range headers {
		i := slices.Index(g.headers, header)
		if !slices.ContainsFunc(g.rows, func(cells []string) bool { return cells[i] != "" }) {
			g.drop(header)
		}
	}
}

// hasLowerBound reports whether any cell has the mark of one.
func (g *grid) hasLowerBound() bool {
	isBound := func(cell string) bool { return strings.HasPrefix(cell, "≥") }
	return slices.ContainsFunc(g.rows, func(cells []string) bool { return slices.ContainsFunc(cells, isBound) })
}

func (g *grid) writer() table.Writer {
	row := func(cells []string) (r table.Row) {
		for _, cell := range cells {
			r = append(r, cell)
		}
		return r
	}
	w := table.NewWriter()
	var (
		names   []string
		columns []table.ColumnConfig
	)
	for i, header := range g.headers {
		name, numeric := strings.CutPrefix(header, ">")
		names = append(names, name)
		if numeric {
			columns = append(columns, table.ColumnConfig{Number: i + 1, Align: text.AlignRight, AlignHeader: text.AlignRight, AlignFooter: text.AlignRight})
		}
	}
	w.SetColumnConfigs(columns)
	if strings.Join(names, "") != "" {
		w.AppendHeader(row(names))
	}
	for _, cells := range g.rows {
		w.AppendRow(row(cells))
	}
	if g.footer != nil {
		w.AppendFooter(row(g.footer))
	}
	return w
}

// truncateLastColumn truncates the last column to the width that the others leave.
func (p *Printer) truncateLastColumn(g *grid) {
	room := p.Width
	for i, header := range g.headers[:len(g.headers)-1] {
		width := len(strings.TrimPrefix(header, ">"))
		for _, cells := range g.rows {
			width = max(width, text.StringWidthWithoutEscSequences(cells[i]))
		}
		room -= width + 2
	}
	for _, cells := range g.rows {
		cells[len(cells)-1] = truncate(cells[len(cells)-1], room)
	}
}

func (p *Printer) table(g *grid) {
	w := g.writer()
	style := table.Style{Box: table.BoxStyle{PaddingRight: "  "}}
	if p.Colour {
		style.Color = table.ColorOptions{Header: text.Colors{text.Faint}, Footer: text.Colors{text.Bold}}
	}
	w.SetStyle(style)
	w.SuppressTrailingSpaces()
	p.Say("%s", w.Render())
}
