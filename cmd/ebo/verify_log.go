package main

import (
	"context"
	"errors"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// verifyLog needs no node, so that it also checks a folder that is read-only, or too damaged for one.
func (a *app) verifyLog(cmd *cobra.Command) error {
	if a.target.HasLogButNoNode() {
		verification, err := a.target.Folder.Verify(cmd.Context())
		if verification.PendingErasure > 0 && len(verification.Damage) == 0 {
			// Only a node finishes it. If none can start, the erasure is reported all the same.
			if conn, err := a.target.Connect(cmd.Context(), streams.Analyst); err == nil {
				conn.Close()
			}
		}
		return a.verified(verification, err)
	}
	return a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
		return a.verified(streams.One(ctx, conn, query.Verify, struct{}{}))
	})(cmd, nil)
}

func (a *app) verified(verification query.LogVerification, err error) error {
	if err == nil {
		err = emit(a, verification, a.print.Verification)
	}
	switch {
	case err == nil && len(verification.Damage) == 0 && verification.PendingErasure > 0:
		return errors.New("an erasure is pending; run 'ebo verify' again once 'ebo status' no longer says so")
	case err != nil || len(verification.Damage) == 0:
		return err
	case verification.Recoverable:
		return fmt.Errorf("%w: %s. 'ebo log repair' recovers all of it", streams.ErrDamaged, verification.Damage[0])
	}
	return fmt.Errorf("%w: %s. 'ebo log repair' keeps all that can be recovered, and 'ebo log restore' reads a backup", streams.ErrDamaged, verification.Damage[0])
}
