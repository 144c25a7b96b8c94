package render

import (
	"cmp"
	"fmt"
	"strings"

	"github.com/ebo/ebo/cmd/internal/app/harnesses"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// Harnesses writes the capability matrix, and the folders that were found.
func (p *Printer) Harnesses(all []harnesses.Harness) {
	symbols := map[contracts.Support]string{contracts.Available: "●", contracts.Partial: "◐", contracts.Unsupported: "·"}
	const indent = 32
	p.Say("%s", p.bold("What each format records"))
	capabilities := contracts.AllCapabilities()
	for i, capability := range capabilities {
		p.Say("%*s%s%s", indent, "", p.faint(strings.Repeat("│ ", i)), capability)
	}
	for _, h := range all {
		for i, channel := range h.Channels {
			var marks []string
			for _, capability := range capabilities {
				marks = append(marks, symbols[channel.Capabilities.Of(capability)])
			}
			name := h.Name
			if i > 0 {
				name = ""
			}
			p.Say("%-16s%-16s%s", name, channel.Name, strings.Join(marks, " "))
		}
	}
	p.Say("%s", p.faint("● recorded   ◐ not always   · never, and so unknown rather than zero"))
	p.heading("Where ebo import looks on this machine")
	g := grid{headers: []string{"", ">", ""}}
	for _, h := range all {
		for _, folder := range h.Folders {
			found := "not there"
			if folder.Exists {
				found = Count(folder.Files, "file")
			}
			g.add(h.Name, found, Line(folder.Path))
		}
	}
	p.table(&g)
}

// Coverage writes the unmapped types, each with the command that shows a sample.
func (p *Printer) Coverage(all []*query.Unmapped) {
	g := grid{headers: []string{"harness", "version", "unknown type", ">records", ">sources", "a sample"}}
	for _, u := range all {
		g.add(Line(u.Harness), truncate(orUnknown(u.Version), 20), truncate(cmp.Or(u.Type, unknown), 48), fmt.Sprint(u.Records), fmt.Sprint(u.Sources),
			p.Command("native %s --offset %d --length %d", idPrefix(u.Cite.Source, shortID), u.Cite.Offset, u.Cite.Length))
	}
	p.table(&g)
}
