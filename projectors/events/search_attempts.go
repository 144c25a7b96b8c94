package events

import (
	"context"
	"errors"
	"slices"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/textmatch"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// A search is at most maxAttemptsAhead attempts ahead of its caller, and holds at most maxWaitingHits hits of each.
const (
	maxAttemptsAhead = 16
	maxWaitingHits   = 64
)

// Search says what to find, and who is told of it. The functions are called in the order of the attempts, by the caller's goroutine.
type Search struct {
	Text  string
	Regex bool
	// FirstOnly gives only the first hit of each attempt.
	FirstOnly bool
	// Hit receives each hit. It may return [ErrEnough].
	Hit func(*query.SearchHit) error
	// Searched, if set, is called after the hits of each attempt. It may return [ErrEnough].
	Searched func(attemptID string) error
}

// ErrEnough ends a search early, and without an error.
var ErrEnough = errors.New("the search has found enough")

// attemptSearch is the search of one attempt. Its err is set before hits is closed.
type attemptSearch struct {
	attemptID string
	hits      chan maskedHit
	err       error
}

// maskedHit is a hit with the masker of its attempt, which has been built already if the answer is masked.
type maskedHit struct {
	*query.SearchHit
	getMasker MaskerFunc
}

// Search searches some attempts, several at a time. For an analyst, it makes the answer mask what each hit's attempt reveals.
func (ev *Events) Search(ctx context.Context, views worker.Views, attemptIDs []string, search Search) error {
	matcher, err := textmatch.Compile(search.Text, search.Regex)
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	waiting := make(chan *attemptSearch, maxAttemptsAhead)
	var searchers sync.WaitGroup
	for range readerCount(len(attemptIDs)) {
		view := views[Name].Share()
		defer view.Close()
		s := ev.newSearcher(ctx, worker.Views{Name: view}, matcher)
		searchers.Go(func() {
			for job := range waiting {
				s.run(job, search.FirstOnly)
			}
		})
	}
	defer searchers.Wait()
	defer close(waiting)
	defer cancel()

	var started []*attemptSearch
	for i := range attemptIDs {
		for next := i + len(started); next < len(attemptIDs) && len(started) < maxAttemptsAhead; next++ {
			job := &attemptSearch{attemptID: attemptIDs[next], hits: make(chan maskedHit, maxWaitingHits)}
			started = append(started, job)
			waiting <- job
		}
		if err := started[0].report(ctx, &search); errors.Is(err, ErrEnough) {
			return nil
		} else if err != nil {
			return err
		}
		started = started[1:]
	}
	return nil
}

func (s *searcher) run(job *attemptSearch, firstOnly bool) {
	defer close(job.hits)
	job.err = streams.Recovering(func() error {
		if err := s.ctx.Err(); err != nil {
			return err
		}
		return s.search(job.attemptID, func(hit *query.SearchHit) bool {
			select {
			case job.hits <- maskedHit{hit, s.getMasker}:
				return !firstOnly
			case <-s.ctx.Done():
				return false
			}
		})
	})
	job.err = errors.Join(job.err, s.views[Name].Err())
}

// report waits for the attempt's hits, and passes them on.
func (job *attemptSearch) report(ctx context.Context, search *Search) error {
	for hit := range job.hits {
		streams.MaskWith(ctx, hit.getMasker)
		if err := search.Hit(hit.SearchHit); err != nil {
			return err
		}
	}
	if job.err != nil || search.Searched == nil {
		return job.err
	}
	return search.Searched(job.attemptID)
}

func (ev *Events) answerSearch(
	ctx context.Context, views worker.Views, attemptIDs []string, request query.SearchRequest, rows streams.Rows[*query.SearchHit],
) error {
	if request.Limit < 0 {
		return contracts.Usagef("a limit is not below zero")
	}
	if request.NewestFirst {
		slices.Reverse(attemptIDs)
	}
	count := 0
	return ev.Search(ctx, views, attemptIDs, Search{
		Text: request.Text, Regex: request.Regex,
		Hit: func(hit *query.SearchHit) error {
			err := rows.Add(hit)
			count++
			if err == nil && count == request.Limit {
				return ErrEnough
			}
			return err
		},
		Searched: func(string) error { return rows.Flush() },
	})
}
