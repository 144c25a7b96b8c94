package events

import (
	"cmp"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
)

// These limit how many of a source's malformed records, and how many of its problems in all, are listed.
// The counts of records include those that are not listed.
const (
	maxMalformed = 20
	maxProblems  = 200
)

// addValues adds all that the message's bytes hold.
func (in *ingester) addValues(values []parsedValue) {
	// The session that the previous message ended in may have had a torn record, and so changes even if it gains no record.
	in.currentUpdate()
	for i := range values {
		if v := &values[i]; v.malformed != "" {
			in.addMalformed(v)
		} else {
			in.addRecords(v)
		}
		in.continuePredecessors()
	}
	if in.source.brokenReason() != "" && in.currentUpdate() == nil {
		// Some attempt must show the failure, or the source would look like an empty file.
		in.parser.Session.ID = "unreadable-" + strconv.FormatUint(xxhash.Sum64String(in.source.name()), 16)
	}
	current := in.currentUpdate()
	switch {
	case !in.parser.Splitter.Torn():
		in.source.TornSession = ""
	case current == nil:
		in.source.TornSession = "-"
	default:
		in.source.TornSession = current.sessionID
	}
}

func (in *ingester) addRecords(v *parsedValue) {
	for i := range v.records {
		r := &v.records[i]
		in.parser.Session = r.Session
		in.source.HarnessVersion = cmp.Or(in.source.HarnessVersion, r.Session.Version)
		cite := in.cite(v.at.Offset+int64(r.Offset), r.Length)
		if r.Mapped {
			in.countRecord(contracts.Records{Mapped: 1}, r.Hash)
		} else {
			in.countRecord(contracts.Records{Unmapped: 1}, r.Hash)
			in.addProblem(contracts.Problem{Line: v.at.Line, Cite: cite, Type: r.Type, Version: r.Session.Version})
		}
		u := in.currentUpdate()
		if u == nil {
			in.parser.Unassigned.annotate(r)
			continue
		}
		u.part.annotate(r)
		if r.Length < v.length || in.parser.Splitter.Document {
			u.part.InDocument = true
		}
		in.addEvents(u, r, cite)
	}
}

func (in *ingester) addMalformed(v *parsedValue) {
	in.countRecord(contracts.Records{Malformed: 1}, v.hash)
	in.addProblem(contracts.Problem{Line: v.at.Line, Cite: in.cite(v.at.Offset, v.length), Cause: v.malformed})
}

func (in *ingester) cite(offset int64, length int) contracts.Citation {
	return contracts.Citation{Source: in.sourceID, Generation: in.source.Chain.Tail.Generation, Offset: offset, Length: int64(length)}
}

// countRecord counts one record for the source, the receipt and the current session.
func (in *ingester) countRecord(count contracts.Records, hash uint64) {
	in.source.Records.Add(count)
	in.receipt.Records.Add(count)
	u := in.currentUpdate()
	if u == nil {
		in.parser.Unassigned.Records.Add(count)
		return
	}
	u.part.Records.Add(count)
	u.addRecordHash(hash)
	if u.part.HashCount == 1 && in.source.Chain.Tail.Generation > 1 {
		in.newSessions = append(in.newSessions, u)
	}
}

func (in *ingester) addProblem(p contracts.Problem) {
	p.Count = 1
	var listed bool
	in.source.Problems, listed = withProblem(in.source.Problems, p, in.source.Records.Malformed)
	// A receipt lists only the problems that its source lists, which bounds the receipts too.
	if listed {
		in.receipt.Problems, _ = withProblem(in.receipt.Problems, p, 0)
	}
}

// withProblem adds a problem to a list, unless the list is full. Unmapped records of one type and version share an entry.
func withProblem(list []contracts.Problem, p contracts.Problem, malformedCount int) (_ []contracts.Problem, listed bool) {
	if p.Type != "" {
		sameType := func(other contracts.Problem) bool { return other.Type == p.Type && other.Version == p.Version }
		if i := slices.IndexFunc(list, sameType); i >= 0 {
			list[i].Count += p.Count
			return list, true
		}
	}
	tooManyMalformed := p.Cause != "" && malformedCount > maxMalformed
	if len(list) >= maxProblems || tooManyMalformed {
		return list, false
	}
	return append(list, p), true
}
