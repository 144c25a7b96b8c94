package forget

import (
	"bytes"
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// findings are the generations of sources, and the blobs, that hold the text.
type findings struct {
	sources []contracts.Tail
	// attempts are those whose records hold it.
	attempts []string
	blobs    []string
	unread   []unreadArchive
}

type unreadArchive struct {
	tail   contracts.Tail
	reason string
}

// find reads every source and blob. The text stays in this process.
func (r *eraser) find(ctx context.Context, end uint64) (*findings, error) {
	found := &findings{}
	if r.Text == nil {
		return found, nil
	}
	var done uint64
	for _, root := range []string{contracts.NativeSubjects, contracts.BlobSubjects} {
		for g, err := range r.log.Generations(ctx, root+">") {
			if err == nil {
				err = found.search(g, r.Text)
			}
			if err != nil {
				return nil, err
			}
			done += uint64(len(g.Positions))
			streams.Report(ctx, streams.Progress{Task: "searching", Done: min(done, end), Total: end})
		}
	}
	return found, r.findAttempts(ctx, found)
}

func (found *findings) search(g *streams.Generation, text *Text) error {
	s := search{text: text}
	if err := errors.Join(s.in(g, "", 0), g.Finish()); err != nil {
		return err
	}
	holds := s.found || text.inString(g.Tail.Subject) || slices.ContainsFunc(g.Headers, text.inString)
	digest, isBlob := strings.CutPrefix(g.Tail.Subject, contracts.BlobSubjects)
	switch {
	case holds && isBlob:
		found.blobs = append(found.blobs, digest)
	case holds:
		found.sources = append(found.sources, g.Tail)
	default:
		for _, reason := range s.unread {
			found.unread = append(found.unread, unreadArchive{g.Tail, reason})
		}
	}
	return nil
}

// findAttempts asks whose records the sources hold.
func (r *eraser) findAttempts(ctx context.Context, found *findings) error {
	if len(found.sources) == 0 {
		return nil
	}
	holders := map[contracts.Generation][]string{}
	for row, err := range streams.Ask(ctx, r.log.Conn(), query.Sources, query.SourcesRequest{Replaced: true}) {
		if err != nil {
			return err
		}
		holders[contracts.Generation{Source: row.Subject, Number: row.Generation}] = row.Attempts
	}
	for _, tail := range found.sources {
		attempts, err := holders[contracts.Generation{Source: tail.Subject, Number: tail.Generation}], error(nil)
		if rest, isBundled := strings.CutPrefix(tail.Subject, contracts.NativeSubjects+export.Harness+"."); isBundled {
			attempts, err = r.bundledAttempt(ctx, rest)
		} else if len(attempts) > 1 {
			attempts, err = r.narrow(ctx, tail, attempts)
		}
		if err != nil {
			return err
		}
		found.attempts = append(found.attempts, attempts...)
	}
	return nil
}

// bundledAttempt returns the attempt that the end of a bundle file's subject names, if the log has it.
func (r *eraser) bundledAttempt(ctx context.Context, tokens string) ([]string, error) {
	id, _, _ := strings.Cut(tokens, ".")
	holding, err := streams.One(ctx, r.log.Conn(), query.ErasurePlans, []string{id})
	if missing(err) {
		return nil, nil
	}
	return holding.Attempts, err
}

// narrow returns those of a source's attempts whose own records there hold the text, or all if no event's record does.
// A resumed session's file has records of the session before it, which need not go with it.
func (r *eraser) narrow(ctx context.Context, tail contracts.Tail, attempts []string) (holding []string, err error) {
	var content bytes.Buffer
	for g, err := range r.log.Generations(ctx, tail.Subject) {
		if err == nil && g.Tail.Generation == tail.Generation {
			_, err = content.ReadFrom(g)
		}
		if err != nil {
			return nil, err
		}
	}
	source, size := contracts.SourceID(tail.Subject), int64(content.Len())
	for _, attempt := range attempts {
		for e, err := range streams.Ask(ctx, r.log.Conn(), query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: attempt}}) {
			if err != nil {
				return nil, err
			}
			c := e.Cite
			if c.Source == source && c.Generation == tail.Generation && c.Offset+c.Length <= size && r.Text.In(content.Bytes()[c.Offset:c.Offset+c.Length]) {
				holding = append(holding, attempt)
				break
			}
		}
	}
	if len(holding) == 0 {
		return attempts, nil
	}
	return holding, nil
}
