package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"slices"
)

// These are the least soft memory limits. The first is that of a node or a cluster worker, and the views' cache takes 80 MiB of it.
const (
	projectorsMemory = 208 << 20
	atlasMemory      = 128 << 20
	commandMemory    = 64 << 20
)

// tuneNode prepares the runtime for a node.
func tuneNode() {
	// The log's writer holds the log's lock during a sync. Without a spare thread, it must then
	// wait behind the projectors to be scheduled again, and every reader waits with it.
	const minThreads = 3
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < minThreads {
		runtime.GOMAXPROCS(minThreads)
	}
	limitMemory(projectorsMemory)
}

// limitMemory makes garbage collection rare until the heap nears a soft limit, unless the user has tuned the collector.
func limitMemory(least uint64) {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
		adjustMemoryLimit(least, nil)
	}
}

// adjustMemoryLimit sets the memory limit, now and after each collection. With a fixed limit, the collector would run
// continuously once the live heap reached it. Buffers are cheap to collect, so they add less headroom than memory with pointers.
// Scanned holds the latest readings of how much memory has pointers.
func adjustMemoryLimit(least uint64, scanned []uint64) {
	heap := []metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}}
	metrics.Read(heap)
	// A reading includes all that was allocated since the collection, and while every thread is busy, this runs long after it.
	// So the least of several readings counts.
	const readings = 6
	scanned = append(scanned[max(len(scanned)-readings+1, 0):], heap[1].Value.Uint64())
	live := heap[0].Value.Uint64()
	debug.SetMemoryLimit(int64(max(least, live+live/2+2*slices.Min(scanned))))
	runtime.AddCleanup(new(*byte), func(scanned []uint64) { adjustMemoryLimit(least, scanned) }, scanned)
}
