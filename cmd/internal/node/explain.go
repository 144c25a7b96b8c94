package node

import (
	"errors"
	"fmt"
	"os"
	"strings"
	"syscall"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// minFreeSpace is the free space below which a disk counts as full. It is not zero, because a node that fails deletes its unfinished files.
const minFreeSpace = 16 << 20

// HasNoWorker reports whether an error means that the target is a cluster without a worker.
func (t Target) HasNoWorker(err error) bool {
	return t.Server != "" && errors.Is(err, streams.ErrNoResponders)
}

// Explain replaces an error by its cause, if that is a cluster without a worker or a full disk under the folder's node.
// Neither NATS nor Pebble answers a client whose write has met a full disk, so the client sees only that the node has
// gone.
func (t Target) Explain(err error) error {
	if t.HasNoWorker(err) {
		return errors.New("no worker answers this read; start one with 'ebo worker --server URL', as an operator")
	}
	unavailable := errors.Is(err, streams.ErrUnavailable)
	mayBeFull := unavailable || mentionsFullDisk(err.Error())
	if t.Server != "" || errors.Is(err, streams.ErrDiskFull) || !mayBeFull {
		return err
	}
	free, statErr := store.FreeSpace(string(t.Folder))
	if statErr == nil && (!unavailable || free < minFreeSpace || mentionsFullDisk(t.Folder.lastOutput())) {
		return fmt.Errorf("%w (%s free for %s)", streams.ErrDiskFull, humanize.Bytes(free), t.Folder)
	}
	return err
}

func mentionsFullDisk(text string) bool { return strings.Contains(text, syscall.ENOSPC.Error()) }

// lastOutput returns what the latest background node has printed.
func (f Folder) lastOutput() string {
	output, _ := os.ReadFile(f.Path(outputFile))
	return string(output[max(0, strings.LastIndex(string(output), "serving ")):])
}
