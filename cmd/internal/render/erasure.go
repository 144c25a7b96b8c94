package render

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/cmd/internal/app/forget"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
)

// ErasureLimits tells the user which copies an erasure does not reach.
const ErasureLimits = "The harness's own files, backups, exports and other logs keep what they have. Revoke a secret too."

// ErasureListing says what an erasure would remove, and what it would not.
func (p *Printer) ErasureListing(l *forget.Listing) {
	if len(l.Attempts) > 0 {
		p.Say("To be erased: %s.", attemptIDs(l.Attempts))
	}
	if len(l.Runs) > 0 {
		p.Say("To be erased: %s of the gate, %s.", Count(len(l.Runs), "run"), Line(strings.Join(l.Runs, ", ")))
	}
	var sources []string
	for _, source := range l.Sources {
		name := source.Name()
		if source.Generation > 1 {
			name += fmt.Sprintf(" (generation %d)", source.Generation)
		}
		sources = append(sources, name)
	}
	p.list("These sources go:", sources)
	if len(l.Sharing) > 0 {
		p.Say("Those also have records of %s, which go with them.", attemptIDs(l.Sharing))
	}
	p.list("These go:", blobNames(l.Blobs))
	if len(l.Facts) > 0 {
		p.Say("These facts go: %s.", factCounts(l.Facts))
	}
	if len(l.Redacted) > 0 {
		p.Say("These facts stay, with [erased] in place of the text: %s.", factCounts(l.Redacted))
	}
	p.list("These files beside the log go:", l.Files)
	if len(l.Forks) > 0 {
		p.Say("A fork or resume copied some of the same records into %s. Those stay unless you name them too.", attemptIDs(l.Forks))
	}
	p.list("These stay, as other attempts, tasks or runs need them. If they hold a secret, use --containing:", blobNames(l.KeptBlobs))
}

// ErasureResult says what an erasure has removed, and what it could not.
func (p *Printer) ErasureResult(r *forget.Result) {
	if r.Empty() {
		p.Say("Nothing in the log holds the text.")
	} else {
		p.Say("Erased %s. %s", Count(r.Messages, "message"), ErasureLimits)
	}
	p.list("These archives were not searched:", r.Unsearched)
	p.list("These files still hold the text:", r.Remaining)
}

func (p *Printer) list(heading string, names []string) {
	if len(names) > 0 {
		p.Say("%s", heading)
	}
	for _, name := range names {
		p.Say("  %s", Line(name))
	}
}

func blobNames(blobs []forget.Blob) (names []string) {
	for _, blob := range blobs {
		switch len(blob.Uses) {
		case 0:
			names = append(names, fmt.Sprintf("the blob %.12s", blob.Digest))
		case 1:
			names = append(names, blob.Uses[0])
		default:
			names = append(names, fmt.Sprintf("%s, and %s of the same bytes", blob.Uses[0], Count(len(blob.Uses)-1, "other use")))
		}
	}
	return names
}

func factCounts(counts map[fact.Name]int) string {
	var parts []string
	for _, kind := range slices.Sorted(maps.Keys(counts)) {
		parts = append(parts, fmt.Sprintf("%s (%d)", Line(string(kind)), counts[kind]))
	}
	return strings.Join(parts, ", ")
}

// erasures lists a log's erasures. Pending counts the messages of the last one that are still on disk.
func (p *Printer) erasures(all []contracts.Erasure, pending int) {
	last := -1
	for i, e := range all {
		if len(e.Positions) > 0 {
			last = i
		}
	}
	for i, e := range all {
		day := formatTime(e.Time, time.DateOnly)
		what := erasedThings(e)
		switch {
		case len(e.Positions) == 0:
			p.Say("Kept out, as the sender of a bundle erased it on %s: %s.", day, what)
		case i == last && pending > 0:
			p.Say("The erasure of %s is pending: %s still on disk. A running node finishes it.", what, Count(pending, "message"))
		default:
			p.Say("Erased on %s: %s of %s.", day, Count(len(e.Positions), "message"), what)
		}
	}
}

func erasedThings(e contracts.Erasure) string {
	var parts []string
	if len(e.Attempts) > 0 {
		parts = append(parts, attemptIDs(e.Attempts))
	}
	if len(e.Runs) > 0 {
		parts = append(parts, Count(len(e.Runs), "run")+" of the gate")
	}
	if e.ByText {
		parts = append(parts, "all that held a text")
	}
	if len(parts) == 0 {
		return "what was added to a source while it was erased"
	}
	return strings.Join(parts, ", and ")
}
