package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

const (
	// nodeMemory is what the runtime of a node or a worker aims to stay under.
	nodeMemory = 128 << 20
	// leastRoom is for the runtime's own needs, and for garbage between two collections.
	leastRoom = 24 << 20
)

// tuneNode prepares the runtime for a node.
func tuneNode() {
	// The log's writer holds the log's lock during a sync. Unless there are threads to spare,
	// it comes back to wait its turn behind the projectors, and so does every reader.
	const leastThreads = 4
	if os.Getenv("GOMAXPROCS") == "" && runtime.GOMAXPROCS(0) < leastThreads {
		runtime.GOMAXPROCS(leastThreads)
	}
	limitMemory()
}

// limitMemory has the collector rest until the heap nears a soft limit, unless the user has set their own.
func limitMemory() {
	if os.Getenv("GOMEMLIMIT") == "" && os.Getenv("GOGC") == "" {
		debug.SetGCPercent(400)
		fitLimit([]metrics.Sample{{Name: "/gc/heap/live:bytes"}, {Name: "/gc/scan/heap:bytes"}})
	}
}

// fitLimit sets the limit, and again after each collection: a fixed one would have the collector run without pause
// once that much is needed. Most of the heap is buffers, which cost a collection nothing, so the room follows the rest.
func fitLimit(heap []metrics.Sample) {
	metrics.Read(heap)
	live, scanned := heap[0].Value.Uint64(), heap[1].Value.Uint64()
	debug.SetMemoryLimit(int64(max(nodeMemory, live+leastRoom+2*scanned)))
	runtime.AddCleanup(new(*byte), fitLimit, heap)
}
