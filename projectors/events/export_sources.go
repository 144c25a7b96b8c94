package events

import (
	"context"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/projectors/internal/worker"
)

// ExportSources returns the generations that an export of the attempt's native records needs: those that count for the attempt, copies
// included, and any earlier generations of its sources that the citations name. It leaves out broken generations and a bundle's own files.
func (a *Attempt) ExportSources(citations []contracts.Citation) (all []export.Source) {
	wanted := a.generations()
	for _, cite := range citations {
		g := citedGeneration(cite)
		if g.ended(a.view) && slices.ContainsFunc(a.parts, func(p *openPart) bool { return p.retains(g) }) {
			wanted = append(wanted, g)
		}
	}
	slices.SortFunc(wanted, generationID.compare)
	for _, g := range slices.Compact(wanted) {
		source := generationInfo(a.view, g.sourceID, g.number)
		if source.Harness == export.Harness || source.Chain.Broken != "" {
			continue
		}
		tail := source.Chain.Tail
		all = append(all, export.Source{
			Subject: tail.Subject, Path: tail.Path, Framing: tail.Framing, Generation: tail.Generation,
			Earlier: g.ended(a.view), Labels: tail.Labels, Binding: tail.Binding,
		})
	}
	return all
}

// retains reports whether the part is a retained part that the generation was combined into.
func (p *openPart) retains(g generationID) bool {
	return p.sourceID == g.sourceID && p.Retained != nil && slices.Contains(p.Retained.Generations, g.number)
}

// CopySource passes the bytes of one generation of a source to write, in pieces. Generation zero stands for the newest.
func (ev *Events) CopySource(ctx context.Context, views worker.Views, sourceID string, generation int, write func([]byte) error) error {
	source := generationInfo(views[Name], sourceID, generation)
	return ev.copyVisibleBytes(ctx, views, source.citeAll(sourceID), write)
}
