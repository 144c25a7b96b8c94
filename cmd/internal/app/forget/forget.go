// Package forget is 'ebo log forget': it finds everything that belongs to some attempts or gate runs, or contains a text, and erases it.
package forget

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/fact"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/capture"
	"github.com/ebo/ebo/streams"
)

// Request says what to forget.
type Request struct {
	// Names are ids of attempts and of gate runs, or prefixes of them.
	Names []string
	// Text may be nil.
	Text *Text
	// Confirm is called with what would be erased. Nothing is erased if it returns an error.
	Confirm func(*Listing) error
}

// eraser carries out a request on one log.
type eraser struct {
	Request
	log *streams.Log
	// folder is the log's data folder, or empty if the log is on a server.
	folder node.Folder
	spool  *capture.Spool
}

// Listing is what an erasure removes. It never contains the text.
type Listing struct {
	query.ErasurePlan `json:",inline"`
	// Runs are the ids of gate runs.
	Runs  []string `json:"runs"`
	Blobs []Blob   `json:"blobs"`
	// KeptBlobs stay, as other attempts, tasks or runs need them.
	KeptBlobs []Blob `json:"keptBlobs"`
	// Facts counts the removed facts by kind, and Redacted the facts that stay without the text.
	Facts    map[fact.Name]int `json:"facts"`
	Redacted map[fact.Name]int `json:"redacted"`
	// Files are the paths, in the data folder and beside the log, that are deleted or emptied.
	Files []string `json:"files"`
	// Unsearched says which archives could not be unpacked.
	Unsearched []string `json:"unsearched"`
}

// Blob is a blob in the log, with a description of each of its uses.
type Blob struct {
	Digest string   `json:"digest"`
	Uses   []string `json:"uses"`
}

// Empty reports whether there is nothing to erase.
func (l *Listing) Empty() bool {
	return len(l.Attempts)+len(l.Sources)+len(l.Blobs)+len(l.Facts)+len(l.Redacted)+len(l.Files) == 0
}

// Result is what was erased.
type Result struct {
	Listing  `json:",inline"`
	Messages int `json:"messages"`
	// Remaining holds the files of the data folder that still hold the text.
	Remaining []string `json:"remaining"`
}

// Forget returns once neither the log nor any view holds what was asked. If it is
// interrupted after it has recorded the erasure, the node finishes that.
// The connection must be an operator's.
func Forget(ctx context.Context, conn *nats.Conn, target node.Target, request Request) (*Result, error) {
	log, err := streams.Open(ctx, conn)
	if err != nil {
		return nil, err
	}
	spool, err := importing.Spool(target)
	if err != nil {
		return nil, err
	}
	r := &eraser{Request: request, log: log, spool: spool}
	if target.Server == "" {
		r.folder = target.Folder
	}
	return r.erase(ctx)
}

func (r *eraser) erase(ctx context.Context) (*Result, error) {
	p, err := r.confirmedPlan(ctx)
	if err != nil {
		return nil, err
	}
	result := &Result{Listing: p.Listing}
	if err := r.deleteFiles(p.files); err != nil {
		return nil, err
	}
	if len(p.erasure.Positions)+len(p.edits) > 0 {
		p.erasure.Time = contracts.TimeOf(time.Now())
		result.Messages, err = r.log.Erase(ctx, p.erasure, p.edits)
		if err != nil {
			return nil, err
		}
		if err := r.finishErasures(ctx); err != nil {
			return nil, fmt.Errorf("the erasure is recorded, and the node goes on with it; 'ebo status' says when it is done: %w", err)
		}
	}
	result.Remaining, err = r.remainingFiles(ctx)
	return result, err
}

// finishErasures has the node finish any pending erasure, and waits for the views. The node refuses any role but the operator's.
func (r *eraser) finishErasures(ctx context.Context) error {
	_, err := streams.All(ctx, r.log.Conn(), query.Settle, struct{}{})
	return err
}

// confirmedPlan makes a plan and has the user confirm it.
func (r *eraser) confirmedPlan(ctx context.Context) (*plan, error) {
	shown, err := r.plan(ctx)
	if err != nil || shown.Empty() {
		return shown, err
	}
	asked := time.Now()
	if err := r.Confirm(&shown.Listing); err != nil {
		return nil, err
	}
	state, err := r.log.State(ctx)
	if err != nil || state.Position == shown.position || time.Since(asked) < time.Second {
		return shown, err
	}
	// The log has grown while the user was reading the listing, so plan again.
	p, err := r.plan(ctx)
	if err != nil {
		return nil, err
	}
	confirmed := slices.Concat(shown.Attempts, shown.Sharing, shown.Runs)
	for _, id := range slices.Concat(p.Attempts, p.Sharing, p.Runs) {
		if !slices.Contains(confirmed, id) {
			return nil, errors.New("nothing was done, as more would go now than was listed; run the command again")
		}
	}
	return p, nil
}
