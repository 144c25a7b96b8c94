package render

import (
	"maps"
	"slices"
	"strings"

	"github.com/dustin/go-humanize"
	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/scrub"
	"github.com/ebo/ebo/producers/bundle/seal"
)

const freeTextWarning = "No pattern finds every secret or name in free text: read it before you send it."

// BundleVerification writes what the checks of a bundle found.
func (p *Printer) BundleVerification(v *seal.Verification) {
	g := grid{headers: []string{"", "", ""}}
	for _, c := range v.Checks {
		mark := p.colourise("✓", text.FgGreen)
		if !c.OK {
			mark = p.colourise("✗", text.FgRed)
		}
		g.add(mark, c.Name, Line(c.Message))
	}
	p.table(&g)
	signer := Line(v.Signer.Message)
	safety := v.ShareSafety.Status
	if v.Signer.Fingerprint != "" {
		signer += " (fingerprint " + v.Signer.Fingerprint + ")"
	}
	if len(v.ShareSafety.Reasons) > 0 {
		safety += ": " + Line(strings.Join(v.ShareSafety.Reasons, "; "))
	} else if v.ShareSafety.Status == seal.ShareSafe {
		safety += ", as " + string(v.Class)
	}
	p.Say("\nSigner: %s.", signer)
	if v.ShareSafety.Status == seal.Scanned {
		p.Say("Checked: its files, and its text against the patterns that ebo knows. %s", p.bold(freeTextWarning))
		return
	}
	p.Say("Share safety: %s.", p.bold(safety))
}

func signedBy(trustedKey string) string {
	if trustedKey == "" {
		return "its signer is not established"
	}
	return "signed with the trusted key " + Line(trustedKey)
}

func (p *Printer) importedBundle(b *bundle.ImportResult) {
	signer := ""
	if b.Signer.Established {
		signer = b.Signer.KeyID
	}
	p.Say("Added %s from the %s bundle %s; %s.", Count(b.Attempts, "attempt"), b.Class, Line(b.Path), signedBy(signer))
	for _, skipped := range []struct {
		attempts int
		why      string
	}{{b.Unchanged, "already here"}, {b.Outranked, "of which this log has more"}, {b.Erased, "erased with 'ebo log forget'"}} {
		if skipped.attempts > 0 {
			p.Say("  Passed over: %s, %s.", Count(skipped.attempts, "attempt"), skipped.why)
		}
	}
	if b.SenderErasedText {
		p.Say("  Its sender has erased a text. If this log may hold it too: %s", p.Command("log forget --containing -"))
	}
	if len(b.SenderErased) > 0 {
		p.Say("  Its sender has erased attempts that this log has. To erase them here: %s", p.Command("log forget %s", Line(strings.Join(b.SenderErased, " "))))
	}
}

// BundleWritten says what went into a bundle and what was kept out. The argument what describes its content, such as "3 attempts".
func (p *Printer) BundleWritten(s *seal.Result, what string) {
	size := Count(s.Files, "file") + ", " + Size(s.Bytes)
	switch {
	case s.Out == "":
		p.Say("Nothing was written. The %s bundle would hold %s: %s.", s.Class, what, size)
	case s.KeyID == "":
		p.Say("Wrote %s to %s: %s, %s, not signed.", what, Line(s.Out), size, s.Class)
	default:
		p.Say("Wrote %s to %s: %s, %s, signed with the key %s.", what, Line(s.Out), size, s.Class, Line(s.KeyID))
	}
	switch s.Class {
	case contracts.SharePublic:
		p.Say("It has no prompts, commands or output. For those, add %s.", p.colourise("--class partner", text.FgCyan))
	case contracts.SharePartner:
		p.Say("%s", freeTextWarning)
	case contracts.ShareInternal:
		p.Say("%s", p.colourise("It is not share-safe: it has the exact records, with every secret in them.", text.FgRed))
	}
	if len(s.Removed) > 0 {
		g := grid{headers: []string{"removed or left out", ">times"}}
		for _, kind := range slices.Sorted(maps.Keys(s.Removed)) {
			g.add(kind, humanize.Comma(int64(s.Removed[kind])))
		}
		p.Say("")
		p.table(&g)
	}
	if s.Class == contracts.SharePartner && s.Policy.SensitiveValues > 0 && s.Removed[string(scrub.Sensitive)] == 0 {
		p.Say("\nNone of the policy's sensitive values occurs in it. If one should, check its spelling.")
	}
	if s.Out != "" {
		p.Say("\nTo check it: %s", p.colourise("ebo verify "+Line(s.Out), text.FgCyan))
	}
}
