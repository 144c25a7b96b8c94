package node

import (
	"context"
	"fmt"
	"os"
	"sync"
	"syscall"
	"time"
)

// heartbeatInterval is how often the owner of a folder updates the time of its ownerFile.
const heartbeatInterval = time.Second

// processID identifies a process on this machine.
type processID struct {
	PID          int    `json:"pid"`
	PIDNamespace string `json:"pidNamespace,omitzero"`
}

func thisProcess() processID { return processID{PID: os.Getpid(), PIDNamespace: pidNamespace()} }

// unresponsiveError returns the error for a process that owns the folder, but shows no sign of running.
func (p processID) unresponsiveError() error {
	return fmt.Errorf("%w: its process, %d, may be suspended. Resume it, or end it with 'ebo stop'", errUnresponsive, p.PID)
}

// own takes the node's lock, as [Folder.acquire] does. Until release is called it records this process as the folder's
// owner, with a heartbeat, so that others can distinguish a slow start, stop or repair from a suspended process.
func (f Folder) own(ctx context.Context, busyFormat string) (release func(), err error) {
	releaseNode, err := f.acquire(ctx, nodeLock, busyFormat)
	if err != nil {
		return nil, err
	}
	// Failures to write and to lock, as on a full disk, are ignored. They only make other processes wait longer.
	lock := f.lock(ownerLock)
	if f.write(ownerFile, thisProcess()) == nil {
		_ = lock.Lock()
	}
	var heartbeat sync.WaitGroup
	released := make(chan struct{})
	heartbeat.Go(func() {
		for {
			select {
			case <-released:
				return
			case now := <-time.After(heartbeatInterval):
				_ = os.Chtimes(f.Path(ownerFile), now, now)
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

// owner returns the process that owns the folder. The file of a process that has ended is ignored, because its id may have been reused.
func (f Folder) owner() (p processID, ok bool) {
	ok = f.locked(ownerLock) && f.read(ownerFile, &p) == nil
	return p, ok
}

// watchHeartbeat returns a function to poll, which reports whether the folder has had no heartbeat for connectTimeout.
func (f Folder) watchHeartbeat() (stopped func() bool) {
	var last time.Time
	seen := time.Now()
	return func() bool {
		info, err := os.Stat(f.Path(ownerFile))
		if err == nil && !info.ModTime().Equal(last) {
			last = info.ModTime()
			seen = time.Now()
		}
		return time.Since(seen) > connectTimeout
	}
}

// pidNamespace identifies the namespace of the process ids that this process sees. It is empty except on Linux.
func pidNamespace() string {
	name, _ := os.Readlink("/proc/self/ns/pid")
	return name
}

// inThisNamespace reports whether the process's id is valid for this process. The id of a node in a container is not.
func (p processID) inThisNamespace() bool {
	return p.PIDNamespace == "" || p.PIDNamespace == pidNamespace()
}

func alive(pid int) bool {
	process, err := os.FindProcess(pid)
	if err != nil {
		return false
	}
	defer func() { _ = process.Release() }()
	return process.Signal(syscall.Signal(0)) == nil
}
