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

// fullBelow is the free space under which a disk counts as full. A node that fails
// deletes its unfinished files, so some is free again by the time anyone looks.
const fullBelow = 16 << 20

// HasNoWorker reports whether an error means that the target is a cluster without a worker.
func (t Target) HasNoWorker(err error) bool {
	return t.Server != "" && errors.Is(err, streams.ErrNoResponders)
}

// Explain names a missing worker, or a full disk if that is why the folder's node failed
// or went away. Neither NATS nor Pebble answers the client whose write met one.
func (t Target) Explain(err error) error {
	if t.HasNoWorker(err) {
		return errors.New("no worker answers this read; start one with 'ebo worker --server URL', as an operator")
	}
	away := errors.Is(err, streams.ErrUnavailable)
	if t.Server != "" || errors.Is(err, streams.ErrDiskFull) || !away && !saysFull(err.Error()) {
		return err
	}
	free, unknown := store.FreeSpace(string(t.Folder))
	if unknown == nil && (!away || free < fullBelow || saysFull(t.Folder.lastOutput())) {
		return fmt.Errorf("%w (%s free for %s)", streams.ErrDiskFull, humanize.Bytes(free), t.Folder)
	}
	return err
}

func saysFull(text string) bool { return strings.Contains(text, syscall.ENOSPC.Error()) }

// lastOutput returns what the latest detached node has written.
func (f Folder) lastOutput() string {
	output, _ := os.ReadFile(f.Path(outputFile))
	return string(output[max(0, strings.LastIndex(string(output), "serving ")):])
}
