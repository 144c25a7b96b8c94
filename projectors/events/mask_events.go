package events

import (
	"context"
	"hash/maphash"
	"slices"
	"sync"
	"sync/atomic"

	"golang.org/x/sync/errgroup"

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

// MaskRows masks the credentials that each attempt reveals in its title and its branch, if an analyst may read the answer. It is for
// a list, whose rows each need another masker.
func (ev *Events) MaskRows(ctx context.Context, views worker.Views, rows []*contracts.Attempt) error {
	if !streams.Masked(ctx) {
		return nil
	}
	rows = slices.DeleteFunc(slices.Clone(rows), func(row *contracts.Attempt) bool { return row.Title == "" && row.Branch == nil })
	var ids []string
	for _, row := range rows {
		ids = append(ids, row.ID)
	}
	maskers, err := ev.maskersOf(ctx, views, ids)
	if err != nil {
		return err
	}
	for i, row := range rows {
		row.Title = maskers[i].Text(row.Title)
		if row.Branch != nil {
			row.Branch = new(maskers[i].Name(*row.Branch))
		}
	}
	return nil
}

func (ev *Events) lazyMasker(ctx context.Context, views worker.Views, attemptIDs ...string) MaskerFunc {
	return sync.OnceValues(func() (*secrets.Masker, error) { return ev.buildMasker(ctx, views, attemptIDs...) })
}

// buildMasker returns a masker that knows the credentials in some attempts.
func (ev *Events) buildMasker(ctx context.Context, views worker.Views, attemptIDs ...string) (*secrets.Masker, error) {
	maskers, err := ev.maskersOf(ctx, views, attemptIDs)
	if err != nil {
		return nil, err
	}
	all := new(secrets.Masker)
	for _, masker := range maskers {
		all.LearnAll(masker)
	}
	return all, nil
}

// maskersOf returns the masker of each attempt, which must not be changed. It reads several attempts at a time.
func (ev *Events) maskersOf(ctx context.Context, views worker.Views, attemptIDs []string) ([]*secrets.Masker, error) {
	maskers := make([]*secrets.Masker, len(attemptIDs))
	readers, ctx := errgroup.WithContext(ctx)
	var taken atomic.Int64
	for range readerCount(len(attemptIDs)) {
		view := views[Name].Share()
		defer view.Close()
		read := func() (err error) {
			for i := int(taken.Add(1)) - 1; i < len(attemptIDs) && err == nil; i = int(taken.Add(1)) - 1 {
				id := attemptIDs[i]
				maskers[i], err = ev.maskers.get(view, id, func() (*secrets.Masker, error) { return ev.learnCredentials(ctx, worker.Views{Name: view}, id) })
			}
			return err
		}
		readers.Go(func() error { return streams.Recovering(read) })
	}
	return maskers, readers.Wait()
}

// learnCredentials reads an attempt's whole texts, and returns a masker that knows the credentials in them.
func (ev *Events) learnCredentials(ctx context.Context, views worker.Views, attemptID string) (*secrets.Masker, error) {
	collector := newCredentialCollector()
	a := ev.Open(views, attemptID)
	if a == nil || ctx.Err() != nil {
		return &collector.masker, ctx.Err()
	}
	changed := changedRecords{}
	for e := range a.Events() {
		collector.add(e)
		changed.add(e)
	}
	err := ev.fullTextsOf(ctx, a, changed, func(full export.FullText) error {
		collector.learn(full.Text)
		return nil
	})
	return &collector.masker, err
}

// credentialCollector reads events in order, and teaches a masker the credentials that they reveal.
type credentialCollector struct {
	masker secrets.Masker
	// pendingCommands holds the command of each call that awaits its result, by the call's id.
	pendingCommands map[string]string
	// recent holds hashes of the latest texts. A result and the events derived from it repeat those of their call.
	recent [256]uint64
}

func newCredentialCollector() *credentialCollector {
	return &credentialCollector{pendingCommands: map[string]string{}}
}

func (c *credentialCollector) add(e *contracts.Event) {
	for _, text := range textsOf(e) {
		c.learn(text)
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

var textSeed = maphash.MakeSeed()

func (c *credentialCollector) learn(text string) {
	hash := maphash.String(textSeed, text)
	if slot := &c.recent[hash%uint64(len(c.recent))]; text != "" && *slot != hash {
		*slot = hash
		c.masker.Learn(text)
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
