package events

import (
	"cmp"
	"context"
	"slices"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// MaskerFunc returns a masker, which it builds on the first call.
type MaskerFunc = func() (*secrets.Masker, error)

// MaskFor makes an answer mask, in its next rows, every credential that some attempts reveal. That applies only if an analyst may read the answer.
func (ev *Events) MaskFor(ctx context.Context, views worker.Views, attemptIDs ...string) MaskerFunc {
	getMasker := ev.lazyMasker(ctx, views, attemptIDs...)
	streams.MaskWith(ctx, getMasker)
	return getMasker
}

// MaskRow masks the credentials that an attempt reveals in its title and its branch, if an analyst may read the answer. It is for
// a list, whose rows each need another masker.
func (ev *Events) MaskRow(ctx context.Context, views worker.Views, row *contracts.Attempt) error {
	if !streams.Masked(ctx) || row.Title == "" && row.Branch == nil {
		return nil
	}
	masker, err := ev.buildMasker(ctx, views, row.ID)
	if err != nil {
		return err
	}
	row.Title = masker.Text(row.Title)
	if row.Branch != nil {
		row.Branch = new(masker.Name(*row.Branch))
	}
	return nil
}

func (ev *Events) lazyMasker(ctx context.Context, views worker.Views, attemptIDs ...string) MaskerFunc {
	return sync.OnceValues(func() (*secrets.Masker, error) { return ev.buildMasker(ctx, views, attemptIDs...) })
}

// buildMasker returns a masker that knows the credentials in some attempts.
func (ev *Events) buildMasker(ctx context.Context, views worker.Views, attemptIDs ...string) (*secrets.Masker, error) {
	all := new(secrets.Masker)
	for _, id := range attemptIDs {
		a := ev.Open(views, id)
		if a == nil {
			continue
		}
		masker, err := ev.maskers.get(views[Name].Checkpoint.Erasure, a, func() (*secrets.Masker, error) { return ev.learnCredentials(ctx, a) })
		if err != nil {
			return nil, err
		}
		all.LearnAll(masker)
	}
	return all, nil
}

// learnCredentials reads an attempt's whole texts, and returns a masker that knows the credentials in them.
func (ev *Events) learnCredentials(ctx context.Context, a *Attempt) (*secrets.Masker, error) {
	collector := newCredentialCollector()
	for e := range a.Events() {
		collector.add(e)
	}
	err := ev.FullTexts(ctx, a, func(full export.FullText) error {
		collector.masker.Learn(full.Text)
		return nil
	})
	return &collector.masker, cmp.Or(err, a.view.Err())
}

// credentialCollector reads events in order, and teaches a masker the credentials that they reveal.
type credentialCollector struct {
	masker secrets.Masker
	// pendingCommands holds the command of each call that awaits its result, by the call's id.
	pendingCommands map[string]string
}

func newCredentialCollector() *credentialCollector {
	return &credentialCollector{pendingCommands: map[string]string{}}
}

func (c *credentialCollector) add(e *contracts.Event) {
	for _, text := range textsOf(e) {
		c.masker.Learn(text)
	}
	switch {
	case e.Kind == contracts.KindCall && e.Action == contracts.ActionRead && e.Command == "":
		c.pendingCommands[e.ID] = "cat " + e.Path
	case e.Kind == contracts.KindCall && e.Command != "":
		c.pendingCommands[e.ID] = e.Command
	case e.Kind == contracts.KindResult:
		c.masker.LearnOutput(c.pendingCommands[e.Parent], e.Text)
		delete(c.pendingCommands, e.Parent)
	}
}

// maxFeedCollectors bounds the number of attempts whose credentials one reader of a feed remembers.
const maxFeedCollectors = 1000

// newFeedMask returns a function that masks each event of a feed. It masks the credentials that the event, or an earlier event of its attempt, revealed.
func newFeedMask() func(*contracts.Event) *contracts.Event {
	collectors := map[string]*credentialCollector{}
	return func(e *contracts.Event) *contracts.Event {
		collector := collectors[e.Attempt]
		if collector == nil {
			if len(collectors) >= maxFeedCollectors {
				clear(collectors)
			}
			collector = newCredentialCollector()
			collectors[e.Attempt] = collector
		}
		collector.add(e)
		if !collector.masker.HasLearnt() {
			return e
		}
		return maskEvent(&collector.masker, e)
	}
}

// maskEvent returns a copy of an event with its texts as an analyst sees them.
func maskEvent(masker *secrets.Masker, e *contracts.Event) *contracts.Event {
	masked := *e
	masked.Changes = slices.Clone(e.Changes)
	texts := []*string{&masked.Text, &masked.Command, &masked.Reason}
	masked.Path = masker.Name(e.Path)
	for i := range masked.Changes {
		change := &masked.Changes[i]
		change.Path = masker.Name(change.Path)
		texts = append(texts, &change.Removed, &change.Added)
	}
	for _, text := range texts {
		*text = masker.Text(*text)
	}
	return &masked
}
