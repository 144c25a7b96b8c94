package events

import (
	"slices"

	"github.com/ebo/ebo/contracts"
)

// authority says which of a part's events count, given the attempt's other channels.
type authority struct {
	// countedGroups holds the groups whose events are taken from the part.
	countedGroups groupSet
	// supplementary marks telemetry of an attempt that has a better recording. It counts only for its channel's Adds.
	supplementary bool
}

// chooseChannels gives each group of events to the best channel that has any.
func (a *Attempt) chooseChannels() {
	for i, auth := range a.authorities(func(p *openPart) groupSet { return p.Groups }) {
		a.counted[i].authority = auth
	}
}

// authorities returns the authority that each counted part has, if the parts have the groups that groupsIn returns.
func (a *Attempt) authorities(groupsIn func(*openPart) groupSet) []authority {
	hasRecording := slices.ContainsFunc(a.counted, func(p *openPart) bool { return !p.isTelemetry() && groupsIn(p)&workGroups != 0 })
	all := make([]authority, len(a.counted))
	// The parts are sorted by rank. Parts of the same rank do not take groups from each other.
	var takenByBetterRanks, takenSoFar groupSet
	for i, p := range a.counted {
		if i > 0 && p.rank != a.counted[i-1].rank {
			takenByBetterRanks = takenSoFar
		}
		auth := authority{countedGroups: groupsIn(p) &^ takenByBetterRanks, supplementary: hasRecording && p.isTelemetry()}
		if p.channel.Concludes {
			// A supervisor's outcome counts beside the agent's own.
			auth.countedGroups |= groupsIn(p) & groupsOf(contracts.KindOutcome)
		}
		if auth.supplementary {
			added := groupsOf(p.channel.Adds...)
			auth.countedGroups &= added | added.forSubagents()
		}
		all[i] = auth
		takenSoFar |= auth.countedGroups
	}
	return all
}

func (p *openPart) isTelemetry() bool { return p.channel.Signal != "" }

// provides reports whether the part gives the attempt one of its channel's capabilities.
func (p *openPart) provides(capability contracts.Capability) bool {
	if p.supplementary {
		return slices.ContainsFunc(p.channel.Adds, func(kind contracts.Kind) bool { return kind.Capability() == capability })
	}
	return !slices.Contains(p.channel.Optional, capability) || slices.Contains(p.Proven, capability)
}

// Channels lists the channels in which the attempt was recorded, the most authoritative first.
func (a *Attempt) Channels() (names []string) {
	if a.Imported != nil {
		return a.Imported.Channels
	}
	for _, p := range a.counted {
		if p.Records != (contracts.Records{}) && !slices.Contains(names, p.channel.Name) {
			names = append(names, p.channel.Name)
		}
	}
	return names
}
