package streams

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/moby/sys/atomicwriter"
)

// HighWaterMark records the log's format and highest position in a file beside the stream. It is needed because JetStream
// silently drops a damaged end of the log, and then reuses those positions.
type HighWaterMark struct {
	path   string
	Format int `json:"format"`
	// End is the last message. Its arrival time distinguishes it from a later message at the same position. A hash is not
	// used, because reading the message would make the server keep each block of a busy log in memory for ten seconds.
	End struct {
		Position uint64    `json:"position"`
		Arrived  time.Time `json:"arrived"`
	} `json:"end"`
}

// OpenHighWaterMark reads a folder's high-water mark. It creates the folder and the file if they are new.
func OpenHighWaterMark(dir string) (*HighWaterMark, error) {
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return nil, err
	}
	w, err := ReadHighWaterMark(dir)
	if err == nil && w.End.Position == 0 {
		err = w.save()
	}
	return w, err
}

// HighWaterMarkFile is the name of the file, in a log's folder, that holds its [HighWaterMark].
const HighWaterMarkFile = "log.json"

// ReadHighWaterMark is like [OpenHighWaterMark], but writes nothing.
func ReadHighWaterMark(dir string) (*HighWaterMark, error) {
	w := &HighWaterMark{path: filepath.Join(dir, HighWaterMarkFile), Format: Format}
	data, err := os.ReadFile(w.path)
	if errors.Is(err, fs.ErrNotExist) {
		return w, nil
	}
	if err != nil {
		return nil, err
	}
	// The format is checked first, because a newer format may give the other fields another shape.
	var version struct {
		Format int `json:"format"`
	}
	if json.Unmarshal(data, &version) == nil && version.Format > Format {
		return nil, checkFormat(version.Format)
	}
	if err := json.Unmarshal(data, w); err != nil {
		return nil, fmt.Errorf("%s is damaged (%w); delete it, or on a node run 'ebo log repair'", w.path, err)
	}
	return w, checkFormat(w.Format)
}

func (w *HighWaterMark) save() error {
	data, err := json.Marshal(w)
	if err != nil {
		return err
	}
	return atomicwriter.WriteFile(w.path, data, 0o600)
}

// Check marks the log as damaged if it lacks the recorded last message, or any message that no erasure names.
func (w *HighWaterMark) Check(ctx context.Context, log *Log) error {
	state, err := log.State(ctx)
	if err != nil {
		return err
	}
	erased, err := log.readErasures(ctx)
	if err != nil {
		return err
	}
	// Each position must hold a message or be erased. A message whose erasure is pending must not count twice.
	accounted := state.Messages + uint64(len(erased.positions))
	if accounted > state.Position {
		pending, err := log.stillStored(ctx, erased.positions)
		if err != nil {
			return err
		}
		accounted -= uint64(len(pending))
	}
	hasEnd := w.End.Position == 0
	if !hasEnd {
		var last *Message
		last, err = log.Get(ctx, w.End.Position)
		if errors.Is(err, ErrDamaged) {
			err = nil
		}
		hasEnd = last != nil && last.arrived.Equal(w.End.Arrived)
	}
	switch {
	case err != nil:
		return err
	case state.Position < w.End.Position:
		_ = log.MarkDamaged(describeLoss(state.Position+1, w.End.Position))
	case accounted < state.Position:
		_ = log.MarkDamaged(fmt.Sprintf("%d of its %d messages are lost", state.Position-accounted, state.Position))
	case !hasEnd && !erased.has(w.End.Position):
		_ = log.MarkDamaged(fmt.Sprintf("the message at position %d is not the one that was stored there", w.End.Position))
	}
	return nil
}

// Advance records the log's current end. If the end has moved backwards, it marks the log as damaged.
func (w *HighWaterMark) Advance(ctx context.Context, log *Log) error {
	state, err := log.State(ctx)
	if err == nil && state.Position < w.End.Position {
		_ = log.MarkDamaged(describeLoss(state.Position+1, w.End.Position))
	}
	if err != nil || state.Position <= w.End.Position || log.Damage() != nil {
		return err
	}
	// The state counts the messages of a batch before they are synced, but any read waits for that. This one finds no message, and so loads no block.
	if _, err := log.store.At(ctx, math.MaxInt64); err != nil {
		return err
	}
	w.End.Position, w.End.Arrived = state.Position, state.LastArrival
	return w.save()
}
