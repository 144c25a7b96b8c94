package aggregate

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/streams"
)

// Builder answers aggregation requests.
type Builder struct {
	// Target is the node that answers a request about the log.
	Target node.Target
	// Note tells the user about a part of the request that is not used.
	Note func(string)
	// Imported is given the result of importing the request's run bundles, so that it can show the warnings.
	Imported func(*importing.Result)
}

// Build answers a request. If the request names run bundles, they are imported into a temporary data
// folder, so that the answer depends on nothing else and the user's log stays as it is.
func (b Builder) Build(ctx context.Context, plan *Plan) (_ *Document, err error) {
	if len(plan.Bundles) == 0 {
		return b.buildOn(ctx, b.Target, streams.Analyst, plan)
	}
	dir, err := os.MkdirTemp("", "ebo-aggregate-")
	if err != nil {
		return nil, err
	}
	temporary := node.Target{Folder: node.Folder(dir)}
	defer func() {
		_, stopErr := temporary.Stop(context.WithoutCancel(ctx))
		err = errors.Join(err, stopErr, os.RemoveAll(dir))
	}()
	document, err := b.buildOn(ctx, temporary, streams.Publisher, plan)
	if err != nil {
		// If a disk is full, it is that of the temporary folder and not that of the user's.
		return nil, temporary.Explain(err)
	}
	return document, nil
}

func (b Builder) buildOn(ctx context.Context, target node.Target, role streams.Role, plan *Plan) (*Document, error) {
	for _, note := range plan.Notes {
		b.Note(note)
	}
	conn, release, err := target.Acquire(ctx, role)
	if err != nil {
		return nil, err
	}
	defer release()
	defer conn.Close()
	if err := b.importBundles(ctx, target, conn, plan.Bundles); err != nil {
		return nil, fmt.Errorf("%s: %w", plan.Path, err)
	}
	document, err := queryDocument(ctx, conn, &plan.AggregatePlan)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", plan.Path, err)
	}
	return document, nil
}

func (b Builder) importBundles(ctx context.Context, target node.Target, conn *nats.Conn, bundles []string) error {
	if len(bundles) == 0 {
		return nil
	}
	imported, err := importing.Import(ctx, conn, importing.Request{Target: target, Paths: bundles})
	if err != nil {
		return err
	}
	b.Imported(imported)
	if err := imported.Err(); err != nil {
		return err
	}
	if len(imported.Harnesses) == 0 {
		return errors.New("its sources hold no run bundle")
	}
	return nil
}
