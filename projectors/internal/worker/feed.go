package worker

import (
	"context"
	"iter"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Feed gives live subscribers the new items of a view. It follows the view and not its
// projector, so a rebuild repeats no item.
type Feed[T any] struct {
	View string
	// Find resolves the name of an attempt.
	Find func(Views, string) (string, error)
	// Follower starts one reader of the items that a request covers. The request's Resume is set.
	Follower func(query.TailRequest) Follower[T]
	// Stamp returns where in the log an item was completed, and when it happened.
	Stamp   func(T) (position uint64, at contracts.Time)
	Subject func(T) string
	// OnlyIfHeard, if set, is a subject pattern. Nothing is announced while nobody subscribes to a matching subject.
	OnlyIfHeard string
	// NewMask, if set, returns the function that masks credentials for one analyst. It remembers
	// the credentials of earlier items, to mask their repeats.
	NewMask func() func(T) T
}

func (f Feed[T]) mask(forAnalysts bool) func(T) T {
	if f.NewMask == nil || !forAnalysts {
		return func(item T) T { return item }
	}
	return f.NewMask()
}

// Follower yields the items that have arrived after a position. One that follows any view but the first may be
// given the same position again, and must not repeat an item then.
type Follower[T any] func(views Views, after uint64) iter.Seq[T]

// Audience is the live subscribers. What is announced reaches them at most once.
type Audience interface {
	// Listening reports whether anyone may subscribe to a subject that matches the pattern.
	Listening(pattern string) bool
	Announce(subject string, value any)
}

// Announce publishes each item that arrives after a position, until the context
// ends or the log fails.
func (f Feed[T]) Announce(ctx context.Context, p *Pipeline, after uint64, to Audience) error {
	arrived := f.Follower(query.TailRequest{Resume: &query.Bookmark{Position: after}})
	mask := f.mask(true)
	var lastListened time.Time
	return p.follow(ctx, f.View, after, func(views Views, after uint64) error {
		// Looking for subscribers costs as much as a few announcements, so a positive answer is cached for a second.
		if time.Since(lastListened) > time.Second && (f.OnlyIfHeard == "" || to.Listening(f.OnlyIfHeard)) {
			lastListened = time.Now()
		}
		if time.Since(lastListened) <= time.Second {
			for item := range arrived(views, after) {
				to.Announce(f.Subject(item), mask(item))
			}
		}
		return nil
	})
}

// Serve has the service answer the query with the feed.
func (f Feed[T]) Serve(s *streams.Service, p *Pipeline, q query.Query[query.TailRequest, query.TailRow[T]]) error {
	return streams.Handle(s, q, func(ctx context.Context, request query.TailRequest, rows streams.Rows[query.TailRow[T]]) error {
		at, err := f.begin(ctx, p, &request)
		if err != nil {
			return err
		}
		sendBookmark := func() error {
			if err := rows.Add(query.TailRow[T]{Bookmark: &at}); err != nil {
				return err
			}
			return rows.Flush()
		}
		if err := sendBookmark(); err != nil {
			return err
		}
		request.Resume = &at
		arrived := f.Follower(request)
		mask := f.mask(streams.Masked(ctx))
		return p.follow(ctx, f.View, at.Position, func(views Views, after uint64) error {
			for item := range arrived(views, after) {
				position, happened := f.Stamp(item)
				isNew := position > at.Began
				isRecent := happened >= request.Since || happened == 0 && position > at.Recent
				if !isNew && !isRecent {
					continue
				}
				if err := rows.Add(query.TailRow[T]{Item: mask(item)}); err != nil {
					return err
				}
			}
			if err := views.err(); err != nil {
				return err
			}
			at.Position = max(at.Position, views[f.View].Checkpoint.Complete())
			return sendBookmark()
		})
	})
}

// maxClockSkew is how far a record's time may lie after its arrival, as it does when a
// harness writes local times without their zone.
const maxClockSkew = 48 * time.Hour

// begin resolves the request's attempt, and returns where its tail starts.
func (f Feed[T]) begin(ctx context.Context, p *Pipeline, request *query.TailRequest) (at query.Bookmark, err error) {
	err = p.Read(ctx, f.View, func(views Views) (err error) {
		at.Began = views[f.View].Checkpoint.Complete()
		if request.Attempt != "" {
			request.Attempt, err = f.Find(views, request.Attempt)
		}
		return err
	})
	switch {
	case err != nil:
	// A bookmark beyond the end is of a log that has since been replaced.
	case request.Resume != nil && request.Resume.Position <= at.Began:
		at = *request.Resume
	case request.Since == 0:
		at.Position, at.Recent = at.Began, at.Began
	default:
		// What arrived long before the time cannot have happened after it, and is not read.
		since := request.Since.UTC()
		earliest := min(request.Since, contracts.TimeOf(time.Now())).UTC().Add(-maxClockSkew)
		if at.Recent, err = p.log.PositionAt(ctx, since, at.Began); err == nil {
			at.Position, err = p.log.PositionAt(ctx, earliest, at.Recent)
		}
	}
	return at, err
}
