package render

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/cmd/internal/app/importing"
)

// Warnings says what an import could not read, with the first few of each kind.
func (p *Printer) Warnings(im *importing.Result) {
	lines := map[string][]string{}
	for _, receipt := range im.Problems {
		for _, problem := range receipt.Problems {
			kind := "malformed"
			if problem.Cause == "" {
				kind = "unmapped"
			}
			lines[kind] = append(lines[kind], Problem(receipt.Path, problem))
		}
		if receipt.Torn {
			lines["torn"] = append(lines["torn"], Line(receipt.Path)+": the last record is unfinished; kept, and read when its rest comes")
		}
		if receipt.Broken != "" {
			lines["unreadable"] = append(lines["unreadable"], Line(receipt.Path+": kept, but not read: "+receipt.Broken))
		}
	}
	for _, skip := range im.Skipped {
		lines["~"+skip.Reason] = append(lines["~"+skip.Reason], Line(skip.Path+": skipped: "+skip.Reason))
	}
	for _, kind := range slices.Sorted(maps.Keys(lines)) {
		const few = 5
		for _, line := range lines[kind][:min(len(lines[kind]), few)] {
			p.Say("%s", p.faint(line))
		}
		if more := len(lines[kind]) - few; more > 0 {
			p.Say("%s", p.faint(fmt.Sprintf("  … and %s more like that; --json lists them", humanize.Comma(int64(more)))))
		}
	}
}

// Added says in one line what an import added.
func (p *Printer) Added(im *importing.Result) {
	if im.Sources == 0 {
		p.Say("Nothing new in %s.", Count(im.Unchanged, "file"))
		return
	}
	if !im.Mapped.Known {
		p.Say("Added %s from %s.", Size(im.Bytes), Count(im.Sources, "file"))
		return
	}
	p.Say("Added %s from %s: %s mapped, %s unmapped, %s malformed.", Size(im.Bytes), Count(im.Sources, "file"),
		Count(im.Mapped.N, "record"), humanize.Comma(im.Unmapped.N), humanize.Comma(im.Malformed.N))
}

// Imported writes an import's summary.
func (p *Printer) Imported(im *importing.Result) {
	files := im.Sources + im.Unchanged
	for _, b := range im.Bundles {
		p.importedBundle(b)
		files -= b.Sources
	}
	if files > 0 || len(im.Bundles) == 0 {
		p.Added(im)
	}
	if im.NoWorker {
		p.Say("It is all stored, and no worker is running to read it; 'ebo worker' starts one.")
		return
	} else if len(im.Harnesses) == 0 {
		p.Say("No record so far makes an attempt. What was read: %s", p.Command("sources"))
		return
	}
	g := grid{headers: []string{"harness", ">attempts", "from", "to"}}
	for _, h := range im.Harnesses {
		g.add(Line(h.Harness), humanize.Comma(int64(h.Attempts)), when(h.First, time.DateOnly), when(h.Last, time.DateOnly))
	}
	p.Say("")
	p.table(&g)
	p.Say("\nNext: %s, or %s", p.Command("report"), p.Command("findings"))
}
