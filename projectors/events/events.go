// Package events is the first projector. It reads each source once, and stores
// what the normalizers make of it, source by source.
//
// Nothing stored is undone by what another source says. Reading an attempt settles
// which copies, generations, channels, repeats and inherited history count, from the content of
// its sources alone, so the order in which they arrived changes no answer.
package events

import (
	"fmt"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/projectors/internal/effects"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
)

// Name is the name of the view.
const Name = "events"

// Events builds and reads the events view.
type Events struct {
	adapters []contracts.Adapter
	log      *streams.Log
	torn     unfinished
}

// New reads the log's sources with the adapters, of which the earlier outrank the later.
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
	return worker.Projector{Name: Name, Version: 5, DependsOn: dependsOn, Apply: ev.apply}
}

// ProjectFiles lists the hidden files and folders in which a project keeps its settings for any of the harnesses.
func (ev *Events) ProjectFiles() (names []string) {
	for _, adapter := range ev.adapters {
		names = append(names, adapter.Harness().ProjectFiles...)
	}
	return names
}

// HarnessVersion returns the version of a harness's adapter, which is zero if there is none.
func (ev *Events) HarnessVersion(harness string) int {
	adapter, _ := ev.adapter(harness)
	return adapter.Harness().Version
}

// adapter returns a harness's adapter and its rank.
func (ev *Events) adapter(harness string) (contracts.Adapter, int) {
	if i := slices.IndexFunc(ev.adapters, func(a contracts.Adapter) bool { return a.Harness().Name == harness }); i >= 0 {
		return ev.adapters[i], i
	}
	if harness == contracts.ProcessHarness {
		return onlooker{}, len(ev.adapters)
	}
	return unknownHarness{}, len(ev.adapters)
}
