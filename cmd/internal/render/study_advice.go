package render

import (
	"strings"

	"github.com/ebo/ebo/contracts/query"
)

// isInstruction reports whether an insight's advice is something to tell agents, which a study can test.
func isInstruction(insight *query.Insight) bool { return strings.Contains(insight.Advice, "AGENTS.md") }

// adviceAsStudy says how to test an insight's advice.
func (p *Printer) adviceAsStudy(insight *query.Insight) {
	if !isInstruction(insight) {
		return
	}
	p.Say("To see whether the advice helps: add it to a copy of your AGENTS.md, advised.md, and run a study with these conditions.")
	p.Say("%s writes a study to start from. Name your own harness, and the file that it reads.", p.Command("init"))
	p.Say("  conditions:\n    - {id: plain, harness: codex}\n    - {id: advised, harness: codex, files: {AGENTS.md: advised.md}}")
}
