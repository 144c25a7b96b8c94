package events

import "github.com/ebo/ebo/contracts"

// kindGroup numbers a set of event kinds that must all come from one channel. An even number
// stands for the main agent's events of those kinds, and the next odd number for the subagents'.
type kindGroup uint8

// subagentBit is the bit of a [kindGroup] that is set for the subagents' events.
const subagentBit kindGroup = 1

// mainAgentGroups holds the main agent's group for each kind.
var mainAgentGroups = func() map[contracts.Kind]kindGroup {
	all := map[contracts.Kind]kindGroup{}
	for i, kind := range contracts.Kinds() {
		all[kind] = kindGroup(2 * i)
	}
	// The ids of calls differ between channels, so progress and results must come from the channel of their calls.
	all[contracts.KindProgress] = all[contracts.KindCall]
	all[contracts.KindResult] = all[contracts.KindCall]
	// A total of usage stands in for responses, so counting both would count the tokens twice.
	all[contracts.KindUsage] = all[contracts.KindResponse]
	return all
}()

func groupOf(e *contracts.Event) kindGroup {
	if e.Agent != "" {
		return mainAgentGroups[e.Kind] | subagentBit
	}
	return mainAgentGroups[e.Kind]
}

// groupSet has one bit for each [kindGroup].
type groupSet uint64

// groupsOf returns the main agent's groups of some kinds.
func groupsOf(kinds ...contracts.Kind) (set groupSet) {
	for _, kind := range kinds {
		set |= 1 << mainAgentGroups[kind]
	}
	return set
}

// workGroups are the groups whose events show that a session's work was recorded.
var workGroups = groupsOf(contracts.KindPrompt, contracts.KindReply, contracts.KindCall, contracts.KindResponse)

func (s groupSet) has(g kindGroup) bool { return s&(1<<g) != 0 }

// forSubagents returns the set with each of the main agent's groups replaced by the subagents' group.
func (s groupSet) forSubagents() groupSet {
	const oddBits = 0xAAAAAAAAAAAAAAAA
	return (s | s<<1) & oddBits
}

func (s groupSet) hasMainAgent() bool { return s != s.forSubagents() }

// isWork reports whether events of the kind move the conversation on. Unlike [workGroups], it leaves out responses, which only carry usage.
func isWork(kind contracts.Kind) bool {
	return kind == contracts.KindPrompt || kind == contracts.KindReply || kind == contracts.KindCall
}
