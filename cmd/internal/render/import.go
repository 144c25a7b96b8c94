package render

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/contracts"
)

// ImportWarnings says what an import could not read. It lists only the first few problems of each kind.
func (p *Printer) ImportWarnings(result *importing.Result) {
	lines := map[string][]string{}
	for _, receipt := range result.Problems {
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
	// The tilde sorts the skipped files last.
	for _, skip := range result.Skipped {
		lines["~"+skip.Reason] = append(lines["~"+skip.Reason], Line(skip.Path+": skipped: "+skip.Reason))
	}
	for _, kind := range slices.Sorted(maps.Keys(lines)) {
		const maxShown = 5
		for _, line := range lines[kind][:min(len(lines[kind]), maxShown)] {
			p.Say("%s", p.faint(line))
		}
		if more := len(lines[kind]) - maxShown; more > 0 {
			p.Say("%s", p.faint(fmt.Sprintf("  … and %s more like that; --json lists them", humanize.Comma(int64(more)))))
		}
	}
}

// ImportLine says in one line what an import added.
func (p *Printer) ImportLine(result *importing.Result) {
	if result.Sources == 0 {
		p.Say("Nothing new in %s.", Count(result.Unchanged, "file"))
		return
	}
	if !result.Mapped.Known {
		p.Say("Added %s from %s.", Size(result.Bytes), addedSources(result))
		return
	}
	records := contracts.Records{Mapped: int(result.Mapped.N), Unmapped: int(result.Unmapped.N), Malformed: int(result.Malformed.N)}
	p.Say("Added %s from %s. %s", Size(result.Bytes), addedSources(result), recordCounts(records))
}

func addedSources(result *importing.Result) string {
	files, sessions := Count(result.Sources-result.Sessions, "file"), Count(result.Sessions, "session")+" in a database"
	switch result.Sessions {
	case 0:
		return files
	case result.Sources:
		return sessions
	default:
		return files + " and " + sessions
	}
}

// ImportResult writes an import's summary.
func (p *Printer) ImportResult(result *importing.Result) {
	files := result.Sources + result.Unchanged
	for _, b := range result.Bundles {
		p.importedBundle(b)
		files -= b.Sources
	}
	if files > 0 || len(result.Bundles) == 0 {
		p.ImportLine(result)
	}
	if result.NoWorker {
		p.Say("It is all stored, and no worker is running to read it; 'ebo worker' starts one.")
		return
	}
	if len(result.Harnesses) == 0 {
		p.Say("No record so far makes an attempt. What was read: %s", p.Command("sources"))
		return
	}
	g := grid{headers: []string{"harness", ">attempts", "from", "to"}}
	for _, h := range result.Harnesses {
		g.add(Line(h.Harness), humanize.Comma(int64(h.Attempts)), formatTime(h.First, time.DateOnly), formatTime(h.Last, time.DateOnly))
	}
	p.Say("")
	p.table(&g)
	p.Say("\nAn attempt is a session with its subagents.\nNext: %s, %s, or %s for the browser", p.Command("report"), p.Command("insights"), p.Command("atlas"))
}
