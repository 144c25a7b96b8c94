package render

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/importer"
)

// Imported is what one import added.
type Imported struct {
	Sources int   `json:"sources"`
	Bytes   int64 `json:"bytes"`
	// The counts of records are unknown while no worker has read them.
	Mapped    contracts.Count `json:"mapped"`
	Unmapped  contracts.Count `json:"unmapped"`
	Malformed contracts.Count `json:"malformed"`
	Unchanged int             `json:"unchanged"`
	Skipped   []importer.Skip `json:"skipped"`
	Failed    []importer.Skip `json:"failed"`
	// Problems has the sources with malformed, unmapped or torn records.
	Problems []*query.Receipt `json:"problems"`
	// Bundles has the exports that were among the paths.
	Bundles []*bundle.Imported `json:"bundles,omitempty"`
	// Harnesses sums up all that is stored now.
	Harnesses []Stored `json:"harnesses"`
	// Unattended is set if the log is a cluster's that has no worker.
	Unattended bool `json:"unattended,omitzero"`
}

// Stored is how much the log has of one harness.
type Stored struct {
	Harness  string         `json:"harness"`
	Attempts int            `json:"attempts"`
	First    contracts.Time `json:"first"`
	Last     contracts.Time `json:"last"`
}

// Warnings says what an import could not read, with the first few of each kind.
func (p *Printer) Warnings(im *Imported) {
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
func (p *Printer) Added(im *Imported) {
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
func (p *Printer) Imported(im *Imported) {
	files := im.Sources + im.Unchanged
	for _, b := range im.Bundles {
		p.importedBundle(b)
		files -= b.Sources
	}
	if files > 0 || len(im.Bundles) == 0 {
		p.Added(im)
	}
	if im.Unattended {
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
