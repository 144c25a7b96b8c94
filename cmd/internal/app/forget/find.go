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

// matches lists the generations of sources, and the blobs, that contain the text.
type matches struct {
	sources []contracts.Tail
	// attempts are the attempts whose records contain the text.
	attempts   []string
	blobs      []string
	unsearched []unsearchedArchive
}

type unsearchedArchive struct {
	tail   contracts.Tail
	reason string
}

// findText reads every source and blob. The text is never sent to the node.
func (r *eraser) findText(ctx context.Context, end uint64) (*matches, error) {
	found := &matches{}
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

func (found *matches) search(g *streams.Generation, text *Text) error {
	s := archiveSearch{text: text}
	if err := errors.Join(s.scan(g, "", 0), g.Finish()); err != nil {
		return err
	}
	holds := s.found || text.foundInString(g.Tail.Subject) || slices.ContainsFunc(g.Headers, text.foundInString)
	digest, isBlob := strings.CutPrefix(g.Tail.Subject, contracts.BlobSubjects)
	switch {
	case holds && isBlob:
		found.blobs = append(found.blobs, digest)
	case holds:
		found.sources = append(found.sources, g.Tail)
	default:
		for _, reason := range s.unsearched {
			found.unsearched = append(found.unsearched, unsearchedArchive{g.Tail, reason})
		}
	}
	return nil
}

// findAttempts finds the attempts that have records in the matching sources.
func (r *eraser) findAttempts(ctx context.Context, found *matches) error {
	if len(found.sources) == 0 {
		return nil
	}
	attemptsOf := map[contracts.Generation][]string{}
	for row, err := range streams.Ask(ctx, r.log.Conn(), query.Sources, query.SourcesRequest{Replaced: true}) {
		if err != nil {
			return err
		}
		attemptsOf[contracts.Generation{Source: row.Subject, Number: row.Generation}] = row.Attempts
	}
	for _, tail := range found.sources {
		attempts := attemptsOf[contracts.Generation{Source: tail.Subject, Number: tail.Generation}]
		var err error
		if rest, isBundled := strings.CutPrefix(tail.Subject, contracts.NativeSubjects+export.Harness+"."); isBundled {
			id, _, _ := strings.Cut(rest, ".")
			attempts, err = r.storedAttempt(ctx, id)
		} else if len(attempts) > 1 {
			attempts, err = r.attemptsWithText(ctx, tail, attempts)
		}
		if err != nil {
			return err
		}
		found.attempts = append(found.attempts, attempts...)
	}
	return nil
}

// storedAttempt returns the attempt with an id, if the log has it.
func (r *eraser) storedAttempt(ctx context.Context, id string) ([]string, error) {
	plan, err := streams.One(ctx, r.log.Conn(), query.ErasurePlans, []string{id})
	if isMissing(err) {
		return nil, nil
	}
	return plan.Attempts, err
}

// attemptsWithText returns the attempts whose own records in a source contain the text, or all of them if no event's record does.
// The file of a resumed session has records of the session before it, which need not be erased too.
func (r *eraser) attemptsWithText(ctx context.Context, tail contracts.Tail, attempts []string) (matching []string, err error) {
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
			inSource := c.Source == source && c.Generation == tail.Generation && c.Offset+c.Length <= size
			if inSource && r.Text.FoundIn(content.Bytes()[c.Offset:c.Offset+c.Length]) {
				matching = append(matching, attempt)
				break
			}
		}
	}
	if len(matching) == 0 {
		return attempts, nil
	}
	return matching, nil
}
