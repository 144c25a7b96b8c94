package events

import (
	"fmt"
	"runtime"
	"sync"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/effects"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Name is the name of the view.
const Name = "events"

// Events builds and reads the events view.
type Events struct {
	adapters    []contracts.Adapter
	log         *streams.Log
	tornRecords tornRecordCache
	maskers     maskerCache
	// priceTables holds parsed price tables, by digest.
	priceTables sync.Map
}

// New returns a projector that reads the log's sources with the adapters. An earlier adapter outranks a later one.
func New(adapters []contracts.Adapter, log *streams.Log) *Events {
	return &Events{adapters: adapters, log: log}
}

// Projector returns the projector that builds the view.
func (ev *Events) Projector() worker.Projector {
	dependsOn := append(layouts(), fmt.Sprint(contracts.Kinds(), effects.Version, contracts.BoundsVersion))
	for _, adapter := range ev.adapters {
		h := adapter.Harness()
		dependsOn = append(dependsOn, fmt.Sprint(h.Name, h.Version, h.Channels, h.Types))
	}
	return worker.Projector{Name: Name, Version: 10, DependsOn: dependsOn, Prepare: ev.parse, Apply: ev.apply}
}

// readerCount returns how many goroutines one query uses to read some attempts.
func readerCount(attempts int) int {
	const most = 4
	return min(runtime.GOMAXPROCS(0), most, attempts)
}

// ProjectFiles lists the hidden files and folders in which a project keeps its settings for any of the harnesses.
func (ev *Events) ProjectFiles() (names []string) {
	for _, adapter := range ev.adapters {
		names = append(names, adapter.Harness().ProjectFiles...)
	}
	return names
}

// HarnessVersion returns the version of a harness's adapter, or zero if the harness has no adapter.
func (ev *Events) HarnessVersion(harness string) int {
	adapter, _ := ev.adapter(harness)
	return adapter.Harness().Version
}

// adapter returns a harness's adapter and its rank. A lower rank is more authoritative.
func (ev *Events) adapter(harness string) (contracts.Adapter, int) {
	for rank, adapter := range ev.adapters {
		if adapter.Harness().Name == harness {
			return adapter, rank
		}
	}
	if harness == contracts.ProcessHarness {
		return processAdapter{}, len(ev.adapters)
	}
	return unknownAdapter{}, len(ev.adapters)
}
