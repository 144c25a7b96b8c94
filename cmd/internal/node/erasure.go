package node

import (
	"context"
	"errors"
	"log/slog"
	"os"
	"strings"
	"time"

	"github.com/ebo/ebo/streams"
)

// finishErasures finishes each erasure, whatever becomes of the command that recorded it, until the context ends.
func (p *projection) finishErasures(ctx context.Context) {
	ticker := time.NewTicker(time.Second)
	defer ticker.Stop()
	// An earlier node may have been stopped in the middle of one.
	due, seen := true, uint64(0)
	for {
		// The first view says when there is a new one, which spares the log a read every second.
		latest := p.projectors.LatestErasure()
		if due || latest != seen || p.erasing.Load() && p.log.Damage() == nil {
			err := p.finishErasure(ctx)
			if err != nil && ctx.Err() == nil && !due {
				slog.Warn("an erasure is not finished, and will be tried again", "error", err)
			}
			// A damaged log stays so until a repair, which leaves out what was erased.
			due, seen = err != nil && !errors.Is(err, streams.ErrDamaged), latest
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

// OutputPath is that of the file with what a background node has printed.
func (f Folder) OutputPath() string { return f.Path(outputFile) }

// ReplacedLogs lists the logs that repairs have put aside, and those that an interrupted repair or restore has left.
func (f Folder) ReplacedLogs() (paths []string) {
	entries, _ := os.ReadDir(string(f))
	for _, entry := range entries {
		name := entry.Name()
		if strings.HasPrefix(name, damagedLogs) || name == nextLogDir || name == emptyLogDir {
			paths = append(paths, f.Path(name))
		}
	}
	return paths
}
