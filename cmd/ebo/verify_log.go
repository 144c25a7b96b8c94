package main

import (
	"context"
	"fmt"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/streams"
)

// verifyLog starts no node, so that it also checks a folder that is read-only, or too damaged for one.
func (a *app) verifyLog(cmd *cobra.Command) error {
	if a.target.Unserved() {
		return a.verified(a.target.Folder.Verify(cmd.Context()))
	}
	return a.as(streams.Analyst, func(ctx context.Context, conn *nats.Conn, _ []string) error {
		return a.verified(node.Verify.One(ctx, conn, struct{}{}))
	})(cmd, nil)
}

func (a *app) verified(verification streams.Verification, err error) error {
	if err == nil {
		err = emit(a, verification, a.print.Verification)
	}
	switch {
	case err != nil || len(verification.Damage) == 0:
		return err
	case verification.Recoverable:
		return fmt.Errorf("%w: %s. 'ebo log repair' recovers all of it", streams.ErrDamaged, verification.Damage[0])
	}
	return fmt.Errorf("%w: %s. 'ebo log repair' keeps all that can be recovered, and 'ebo log restore' reads a backup", streams.ErrDamaged, verification.Damage[0])
}
