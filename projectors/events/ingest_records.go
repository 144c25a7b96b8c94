package events

import (
	"cmp"
	"errors"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// These limit how many of a source's malformed records, and how many of its problems in all, are listed.
// The counts of records include those that are not listed.
const (
	maxMalformed = 20
	maxProblems  = 200
)

// read splits the message's bytes into records, and normalizes them. If final is set, the end of the bytes also ends a record.
func (in *ingester) read(data []byte, final bool) error {
	adapter, _ := in.ev.adapter(in.source.Harness)
	in.harness = adapter.Harness()
	// The session that the previous message ended in may have had a torn record, and so changes even if it gains no record.
	in.currentUpdate()
	readable := in.source.Chain.Tail.Framing != contracts.FramingBytes && in.source.Chain.Broken == ""
	if readable && len(data) > 0 {
		if err := in.normalize(adapter, data, final); err != nil {
			return err
		}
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
	return nil
}

// normalize restores the source's normalizer, feeds it the bytes through the splitter, and saves its state again.
// The splitter calls Record, Malformed and Reread.
func (in *ingester) normalize(adapter contracts.Adapter, data []byte, final bool) error {
	tail, splitter := &in.source.Chain.Tail, &in.parser.Splitter
	in.normalizer = adapter.NewNormalizer(tail.Path)
	in.output = contracts.NewOutput(in.harness, in.parser.Session)
	if len(in.parser.Normalizer) > 0 {
		in.noteNormalizerError(contracts.RestoreNormalizer(in.parser.Normalizer, in.normalizer))
	}
	splitter.Document = tail.Framing == contracts.FramingDocument
	if err := splitter.Feed(data, final, in); err != nil {
		return err
	}
	if tornLength := splitter.Size - splitter.Start; tornLength > 0 {
		in.ev.tornRecords.put(in.position, data[max(0, int64(len(data))-tornLength):])
	}
	state, err := contracts.SaveNormalizer(in.normalizer)
	in.parser.Normalizer = state
	in.noteNormalizerError(err)
	return nil
}

// noteNormalizerError keeps the first error, after which the rest of the generation is not normalized.
func (in *ingester) noteNormalizerError(err error) {
	if err != nil && in.source.NormalizerError == "" {
		in.source.NormalizerError = contracts.Clip(err.Error(), 300)
	}
}

// Record implements [jsonl.Sink]. One JSON value holds several records if it is a document.
func (in *ingester) Record(value []byte, at jsonl.Place) error {
	var records []contracts.Record
	if in.source.NormalizerError == "" {
		var err error
		records, err = in.output.Read(in.normalizer, value)
		if errors.Is(err, jsonl.ErrSyntax) {
			return err
		}
		in.noteNormalizerError(err)
	}
	if in.source.NormalizerError != "" {
		in.Malformed(value, at, "not read: "+in.source.NormalizerError)
	}
	for i := range records {
		r := &records[i]
		in.parser.Session = r.Session
		in.source.HarnessVersion = cmp.Or(in.source.HarnessVersion, r.Session.Version)
		cite := in.cite(at.Offset+int64(r.Offset), r.Length)
		if r.Mapped {
			in.countRecord(contracts.Records{Mapped: 1}, r.Hash)
		} else {
			in.countRecord(contracts.Records{Unmapped: 1}, r.Hash)
			in.addProblem(contracts.Problem{Line: at.Line, Cite: cite, Type: r.Type, Version: r.Session.Version})
		}
		u := in.currentUpdate()
		if u == nil {
			in.parser.Unassigned.annotate(r)
			continue
		}
		u.part.annotate(r)
		if r.Length < len(value) || in.parser.Splitter.Document {
			u.part.InDocument = true
		}
		in.addEvents(u, r, cite)
	}
	in.continuePredecessors()
	return nil
}

// Malformed implements [jsonl.Sink].
func (in *ingester) Malformed(text []byte, at jsonl.Place, cause string) {
	in.countRecord(contracts.Records{Malformed: 1}, xxhash.Sum64(text))
	in.addProblem(contracts.Problem{Line: at.Line, Cite: in.cite(at.Offset, len(text)), Cause: cause})
	in.continuePredecessors()
}

// Reread implements [jsonl.Sink].
func (in *ingester) Reread(from, to int64) ([]byte, error) {
	// The buffer has room for the message's own bytes too, which the splitter appends.
	buf := make([]byte, 0, in.source.Chain.Tail.Size-from)
	return in.ev.appendBytes(in.ctx, in.batch, in.cite(from, int(to-from)), buf)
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
