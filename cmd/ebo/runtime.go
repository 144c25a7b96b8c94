package main

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// nodeMemory is what the runtime of a node or a worker aims to stay under.
const nodeMemory = 128 << 20

// tuneNode prepares the runtime for a node.
func tuneNode() {
	// The log's writer holds the log's lock during a sync. Unless there is a thread to spare,
	// it comes back to wait its turn behind the projectors, and so does every reader.
	const leastThreads = 3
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
// once that much is needed. Buffers cost a collection little, so they earn less room than what it has to scan.
func fitLimit(heap []metrics.Sample) {
	metrics.Read(heap)
	live, scanned := heap[0].Value.Uint64(), heap[1].Value.Uint64()
	debug.SetMemoryLimit(int64(max(nodeMemory, live+live/2+2*scanned)))
	runtime.AddCleanup(new(*byte), fitLimit, heap)
}
