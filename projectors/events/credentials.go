package events

import (
	"context"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// MaskerFunc gives a masker, which it makes when that is first needed.
type MaskerFunc = func() (*secrets.Masker, error)

// MaskFor has an answer's next rows masked with all that one attempt shows to be a credential, if an analyst may read them.
func (ev *Events) MaskFor(ctx context.Context, views worker.Views, attempt string) MaskerFunc {
	maskerOf := ev.maskerFunc(ctx, views, attempt)
	streams.MaskWith(ctx, maskerOf)
	return maskerOf
}

func (ev *Events) maskerFunc(ctx context.Context, views worker.Views, attempt string) MaskerFunc {
	return sync.OnceValues(func() (*secrets.Masker, error) { return ev.learn(ctx, views, attempt) })
}

// learn returns a masker that knows the credentials of some attempts.
func (ev *Events) learn(ctx context.Context, views worker.Views, attempts ...string) (*secrets.Masker, error) {
	l := newLearner()
	for _, id := range attempts {
		a := ev.Open(views, id)
		if a == nil {
			continue
		}
		for e := range a.Events() {
			l.read(e)
		}
		err := ev.FullTexts(ctx, a, func(whole export.Whole) error {
			l.masker.Learn(whole.Text)
			return nil
		})
		if err != nil {
			return nil, err
		}
	}
	return &l.masker, nil
}

// learner reads events in their order, for the credentials that they show.
type learner struct {
	masker secrets.Masker
	// commands holds those of the calls that await their results, by id.
	commands map[string]string
}

func newLearner() *learner { return &learner{commands: map[string]string{}} }

func (l *learner) read(e *contracts.Event) {
	for _, text := range textsOf(e) {
		l.masker.Learn(text)
	}
	switch {
	case e.Kind == contracts.KindCall && e.Action == contracts.ActionRead && e.Command == "":
		l.commands[e.ID] = "cat " + e.Path
	case e.Kind == contracts.KindCall && e.Command != "":
		l.commands[e.ID] = e.Command
	case e.Kind == contracts.KindResult:
		l.masker.LearnOutput(l.commands[e.Parent], e.Text)
		delete(l.commands, e.Parent)
	}
}

// maxLearners bounds the attempts whose credentials one reader of a feed remembers.
const maxLearners = 1000

// newFeedMask returns a function that masks in each event of a feed what it and those before it have shown to be a credential.
func newFeedMask() func(*contracts.Event) *contracts.Event {
	learners := map[string]*learner{}
	return func(e *contracts.Event) *contracts.Event {
		l := learners[e.Attempt]
		if l == nil {
			if len(learners) >= maxLearners {
				clear(learners)
			}
			l = newLearner()
			learners[e.Attempt] = l
		}
		l.read(e)
		if !l.masker.HasLearnt() {
			return e
		}
		return MaskEvent(&l.masker, e)
	}
}
