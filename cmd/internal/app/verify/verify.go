// Package verify is 'ebo verify': it checks a log against its hash chains, or checks a bundle.
package verify

import (
	"context"
	"errors"
	"fmt"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/bundle"
	"github.com/ebo/ebo/producers/bundle/keys"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/streams"
)

// Log checks the target's log. It needs no node, so it can also check a folder that is read-only, or too damaged to serve.
func Log(ctx context.Context, target node.Target) (query.LogVerification, error) {
	if target.HasLogButNoNode() {
		return readFolder(ctx, target)
	}
	conn, release, err := target.Acquire(ctx, streams.Analyst)
	if err != nil {
		return query.LogVerification{}, err
	}
	defer release()
	defer conn.Close()
	return streams.One(ctx, conn, query.Verify, struct{}{})
}

func readFolder(ctx context.Context, target node.Target) (query.LogVerification, error) {
	verification, err := target.Folder.Verify(ctx)
	if verification.PendingErasure > 0 && len(verification.Damage) == 0 {
		// Only a node finishes an erasure, so start one. If that fails, the pending erasure is still reported.
		if conn, err := target.Connect(ctx, streams.Analyst); err == nil {
			conn.Close()
		}
	}
	return verification, err
}

// LogError returns an error that says what to do if the log is damaged or an erasure is pending, and otherwise nil.
func LogError(v query.LogVerification) error {
	damaged := len(v.Damage) > 0
	switch {
	case damaged && v.Recoverable:
		return fmt.Errorf("%w: %s. 'ebo log repair' recovers all of it", streams.ErrDamaged, v.Damage[0])
	case damaged:
		return fmt.Errorf("%w: %s. 'ebo log repair' keeps all that can be recovered, and 'ebo log restore' reads a backup", streams.ErrDamaged, v.Damage[0])
	case v.PendingErasure > 0:
		return errors.New("an erasure is pending; run 'ebo verify' again once 'ebo status' no longer says so")
	}
	return nil
}

// Bundle checks the bundle at a path. The trust store may be nil. A failed check is part of the result, and not an error.
func Bundle(ctx context.Context, path string, trusted *keys.Store) (*seal.Verification, error) {
	b, err := seal.Open(path)
	if err != nil {
		return nil, err
	}
	defer b.Close()
	verification := b.Verify(ctx, trusted, checkContents)
	return verification, ctx.Err()
}

// contentChecks holds the check of the contents for each kind of bundle.
var contentChecks = map[string]seal.Contents{bundle.Kind: bundle.Audit, gate.BundleKind: gate.AuditBundle}

func checkContents(ctx context.Context, b *seal.Bundle, v *seal.Verification) {
	if check := contentChecks[b.Kind]; check != nil {
		check(ctx, b, v)
		return
	}
	v.Add("content", "", fmt.Errorf("this ebo cannot check a bundle of the kind %.40q; use a newer one", b.Kind))
	v.Unsafe("it has content that was not checked")
}
