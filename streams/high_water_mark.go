package streams

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/moby/sys/atomicwriter"
)

// HighWaterMark keeps the log's format and highest position in a file beside the stream.
// JetStream drops a damaged end without a word, and gives out its positions again.
type HighWaterMark struct {
	path   string
	Format int `json:"format"`
	// End is the last message. Its time tells it from a later one at that position: reading it
	// for a hash would have the server keep each block of a busy log in memory for ten seconds.
	End struct {
		Position uint64    `json:"position"`
		Arrived  time.Time `json:"arrived"`
	} `json:"end"`
}

// OpenHighWaterMark reads a folder's watermark, and first makes the folder if it is new.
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
	// The format comes first, as another may give the rest another shape.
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
	erased, err := log.erased(ctx)
	if err != nil {
		return err
	}
	accounted := state.Messages + uint64(len(erased.positions))
	if accounted > state.Position {
		pending, err := log.present(ctx, erased.positions)
		if err != nil {
			return err
		}
		accounted -= uint64(len(pending))
	}
	holds := w.End.Position == 0
	if !holds {
		var last *Message
		if last, err = log.Get(ctx, w.End.Position); errors.Is(err, ErrDamaged) {
			err = nil
		}
		holds = last != nil && last.arrived.Equal(w.End.Arrived)
	}
	switch {
	case err != nil:
		return err
	case state.Position < w.End.Position:
		_ = log.MarkDamaged(lost(state.Position+1, w.End.Position))
	case accounted < state.Position:
		_ = log.MarkDamaged(fmt.Sprintf("%d of its %d messages are lost", state.Position-accounted, state.Position))
	case !holds && !erased.has(w.End.Position):
		_ = log.MarkDamaged(fmt.Sprintf("the message at position %d is not the one that was stored there", w.End.Position))
	}
	return nil
}

// Advance notes the log's end. If that has gone back, it marks the log as damaged.
func (w *HighWaterMark) Advance(ctx context.Context, log *Log) error {
	state, err := log.State(ctx)
	if err == nil && state.Position < w.End.Position {
		_ = log.MarkDamaged(lost(state.Position+1, w.End.Position))
	}
	if err != nil || state.Position <= w.End.Position || log.Damage() != nil {
		return err
	}
	w.End.Position, w.End.Arrived = state.Position, state.LastArrival
	return w.save()
}
