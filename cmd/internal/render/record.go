package render

import (
	"cmp"
	"strings"

	"github.com/dustin/go-humanize"

	"github.com/ebo/ebo/contracts"
)

// qualificationInWords says how well an attempt was recorded. It completes "Its record is …".
func qualificationInWords(q contracts.Qualification) string {
	return cmp.Or(map[contracts.Qualification]string{
		contracts.Qualified: "whole", contracts.QualifiedWithGaps: "partial", contracts.Incomplete: "cut off", contracts.Unqualified: "unusable",
	}[q], Line(string(q)))
}

// recordCounts says how many records were read, and how many were not.
func recordCounts(r contracts.Records) string {
	var unread []string
	if r.Unmapped > 0 {
		unread = append(unread, humanize.Comma(int64(r.Unmapped))+" of an unknown type")
	}
	if r.Malformed > 0 {
		unread = append(unread, humanize.Comma(int64(r.Malformed))+" malformed")
	}
	return "Read " + Count(r.Mapped, "record") + prefixed(". Kept, but not read: ", strings.Join(unread, ", ")) + "."
}

// endNotRecorded stands for the state unknown, where that is shown at all.
const endNotRecorded = "end not recorded"

// stateInWords says how an attempt ended. It is empty for a session that a person has simply left, which no harness records.
func stateInWords(a *contracts.Attempt) string {
	switch {
	case a.IsDryRun():
		return dryRun
	case a.State != contracts.StateUnknown:
		return Line(string(a.State))
	case a.Study != nil:
		return endNotRecorded
	}
	return ""
}

// capabilityPhrases has words for the capabilities whose names do not complete "It records …".
var capabilityPhrases = map[contracts.Capability]string{
	"arguments": "the arguments of calls", "output": "the output of calls", "failures": "whether a call failed", "diffs": "the lines of an edit",
	"requests": "requests to the model", "denials": "refused calls", "provider-errors": "the provider's errors", "outcome": "how a session ended",
}

// unrecordedNote says in sentences what the formats of an attempt's sources leave out. It is empty if they record everything.
func unrecordedNote(has contracts.Capabilities) string {
	levels := map[contracts.Support][]string{}
	for _, capability := range contracts.AllCapabilities() {
		levels[has.Of(capability)] = append(levels[has.Of(capability)], cmp.Or(capabilityPhrases[capability], string(capability)))
	}
	var sentences []string
	if some := levels[contracts.Partial]; len(some) > 0 {
		sentences = append(sentences, "This format does not always record "+listWithOr(some)+".")
	}
	if some := levels[contracts.Unsupported]; len(some) > 0 {
		sentences = append(sentences, "This format never records "+listWithOr(some)+".")
	}
	return strings.Join(sentences, " ")
}

func listWithOr(all []string) string {
	last := len(all) - 1
	return joinGiven(" or ", strings.Join(all[:last], ", "), all[last])
}
