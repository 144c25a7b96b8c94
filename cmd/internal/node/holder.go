package node

import (
	"context"
	"fmt"
	"os"
	"sync"
	"time"
)

// heartbeatEvery is how often the holder of a folder sets the time of its holder file.
const heartbeatEvery = time.Second

// processID identifies a process on this machine.
type processID struct {
	PID          int    `json:"pid"`
	PIDNamespace string `json:"pidNamespace,omitzero"`
}

func thisProcess() processID { return processID{PID: os.Getpid(), PIDNamespace: pidNamespace()} }

// unresponsive is the error for a process that holds the folder, and shows no sign of running.
func (p processID) unresponsive() error {
	return fmt.Errorf("%w: its process, %d, may be suspended. Resume it, or end it with 'ebo stop'", errUnresponsive, p.PID)
}

// occupy takes the node's lock, as [Folder.hold] does. Until release is called it names this process as the
// holder, with a heartbeat, so that others can tell a slow start, stop or repair from one that is suspended.
func (f Folder) occupy(ctx context.Context, taken string) (release func(), err error) {
	releaseNode, err := f.hold(ctx, nodeLock, taken)
	if err != nil {
		return nil, err
	}
	// Without these two, as on a full disk, others only wait for longer.
	lock := f.lock(holderLock)
	if f.write(holderFile, thisProcess()) == nil {
		_ = lock.Lock()
	}
	var heartbeat sync.WaitGroup
	released := make(chan struct{})
	heartbeat.Go(func() {
		for {
			select {
			case <-released:
				return
			case now := <-time.After(heartbeatEvery):
				_ = os.Chtimes(f.Path(holderFile), now, now)
			}
		}
	})
	return func() {
		close(released)
		heartbeat.Wait()
		_ = lock.Close()
		releaseNode()
	}, nil
}

// holder returns the process that occupies the folder. The file of one that has gone does not count, as its id may be another's by now.
func (f Folder) holder() (p processID, ok bool) {
	ok = f.locked(holderLock) && f.read(holderFile, &p) == nil
	return p, ok
}

// watchHeartbeat returns a function to poll, which reports whether the folder has had no heartbeat for as long as a node may take to answer.
func (f Folder) watchHeartbeat() (stopped func() bool) {
	var last time.Time
	seen := time.Now()
	return func() bool {
		info, err := os.Stat(f.Path(holderFile))
		if err == nil && !info.ModTime().Equal(last) {
			last = info.ModTime()
			seen = time.Now()
		}
		return time.Since(seen) > connectTimeout
	}
}
