package node

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"github.com/ebo/ebo/streams"
)

// finishErasures finishes each erasure, even if the command that recorded it has been killed. It runs until the context ends.
func (p *projection) finishErasures(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	// The first check is always due, as an earlier node may have been stopped in the middle of an erasure.
	due := true
	seen := uint64(0)
	for {
		// The first view knows of each new erasure, so the log need not be read every second.
		latest := p.projectors.LatestErasure()
		unfinished := p.erasing.Load() && p.log.Damage() == nil
		if due || latest != seen || unfinished {
			err := p.finishErasure(ctx)
			if err != nil && ctx.Err() == nil && !due {
				slog.Warn("an erasure is not finished, and will be tried again", "error", err)
			}
			// There is no retry on a damaged log: it stays damaged until a repair, which leaves out what was erased.
			due = err != nil && !errors.Is(err, streams.ErrDamaged)
			seen = latest
		}
		select {
		case <-ctx.Done():
			return
		case <-ticker.C:
		}
	}
}

func (p *projection) finishErasure(ctx context.Context) error {
	pending, err := p.erasurePending(ctx)
	if err != nil || !pending {
		return err
	}
	return p.settle(ctx, struct{}{}, streams.Rows[struct{}]{})
}

// settle returns once erased messages have been removed from the log and its parity, and the views have caught up.
func (p *projection) settle(ctx context.Context, _ struct{}, _ streams.Rows[struct{}]) error {
	if err := p.checkFiles(ctx); err != nil {
		return err
	}
	pending, err := p.log.PendingErasure(ctx)
	if err != nil {
		return err
	}
	if pending > 0 {
		p.erasing.Store(true)
	}
	erasing := p.erasing.Load()
	if erasing {
		// The second check brings the parity up to date.
		if err := errors.Join(p.eraser.Finish(ctx), p.checkFiles(ctx)); err != nil {
			return err
		}
	}
	err = p.projectors.CatchUp(ctx)
	if err == nil && erasing {
		p.erasing.Store(false)
	}
	return err
}

// erasurePending reports whether the log or a view may still hold something that was erased.
func (p *projection) erasurePending(ctx context.Context) (bool, error) {
	if p.erasing.Load() {
		return true, nil
	}
	pending, err := p.log.PendingErasure(ctx)
	return pending > 0, err
}
