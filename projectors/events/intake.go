package events

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/store"
)

// How many of a source's malformed records, and types of unmapped ones, are
// listed. All are counted.
const (
	maxMalformed = 20
	maxProblems  = 200
)

// intake reads one message of one source.
type intake struct {
	ctx      context.Context
	ev       *Events
	b        *store.Batch
	position uint64

	id      string
	source  source
	reading reading
	receipt query.Receipt

	harness    *contracts.Harness
	normalizer contracts.Normalizer
	out        *contracts.Output

	gathered map[string]*gathering // by native session id
	changed  map[string]bool       // sessions
	// begun holds the sessions whose first record is in the value being read, if the source has an earlier generation.
	begun []*gathering
}

// read gives the message's bytes to the normalizer. If final, their end ends a record.
func (in *intake) read(data []byte, final bool) error {
	tail := &in.source.Chain.Tail
	adapter, _ := in.ev.adapter(in.source.Harness)
	in.harness, in.gathered = adapter.Harness(), map[string]*gathering{}
	// The session that was current may have had a torn record.
	in.current()
	if tail.Framing != contracts.FramingBytes && in.source.Chain.Broken == "" && len(data) > 0 {
		in.normalizer, in.out = adapter.NewNormalizer(tail.Path), contracts.NewOutput(in.harness, in.reading.Session)
		if len(in.reading.Normalizer) > 0 {
			in.fail(contracts.RestoreNormalizer(in.reading.Normalizer, in.normalizer))
		}
		in.reading.Splitter.Document = tail.Framing == contracts.FramingDocument
		if err := in.reading.Splitter.Feed(data, final, in); err != nil {
			return err
		}
		if torn := in.reading.Splitter.Size - in.reading.Splitter.Start; torn > 0 {
			in.ev.torn.keep(in.position, data[max(0, int64(len(data))-torn):])
		}
		state, err := contracts.SaveNormalizer(in.normalizer)
		in.reading.Normalizer = state
		in.fail(err)
	}
	if in.source.broken() != "" && in.current() == nil {
		// An attempt must show the failure, or it would pass for an empty file.
		in.reading.Session.ID = "unreadable-" + strconv.FormatUint(xxhash.Sum64String(in.source.name()), 16)
	}
	in.source.TornIn = ""
	if g := in.current(); in.reading.Splitter.Torn() {
		if in.source.TornIn = "-"; g != nil {
			in.source.TornIn = g.id
		}
	}
	return nil
}

func (in *intake) fail(err error) {
	if err != nil && in.source.Failure == "" {
		in.source.Failure = contracts.Clip(err.Error(), 300)
	}
}

// Record implements [jsonl.Sink].
func (in *intake) Record(value []byte, at jsonl.Place) error {
	var records []contracts.Record
	if in.source.Failure == "" {
		var err error
		if records, err = in.out.Read(in.normalizer, value); errors.Is(err, jsonl.ErrSyntax) {
			return err
		}
		in.fail(err)
	}
	if in.source.Failure != "" {
		in.Malformed(value, at, "not read: "+in.source.Failure)
	}
	for i := range records {
		r := &records[i]
		in.reading.Session, in.source.Version = r.Session, cmp.Or(in.source.Version, r.Session.Version)
		cite := in.cite(at.Offset+int64(r.Offset), r.Length)
		if r.Mapped {
			in.count(contracts.Records{Mapped: 1}, r.Hash)
		} else {
			in.count(contracts.Records{Unmapped: 1}, r.Hash)
			in.problem(contracts.Problem{Line: at.Line, Cite: cite, Type: r.Type, Version: r.Session.Version})
		}
		if g := in.current(); g == nil {
			in.reading.Loose.annotate(r)
		} else {
			g.part.annotate(r)
			g.part.Document = g.part.Document || r.Length < len(value) || in.reading.Splitter.Document
			in.addEvents(g, r, cite)
		}
	}
	in.continuePredecessors()
	return nil
}

// Malformed implements [jsonl.Sink].
func (in *intake) Malformed(text []byte, at jsonl.Place, cause string) {
	in.count(contracts.Records{Malformed: 1}, xxhash.Sum64(text))
	in.problem(contracts.Problem{Line: at.Line, Cite: in.cite(at.Offset, len(text)), Cause: cause})
	in.continuePredecessors()
}

// Reread implements [jsonl.Sink].
func (in *intake) Reread(from, to int64) ([]byte, error) {
	// The splitter appends the message's own bytes.
	data := make([]byte, 0, in.source.Chain.Tail.Size-from)
	err := in.ev.copyBytes(in.ctx, in.b, in.cite(from, int(to-from)), func(piece []byte) error {
		data = append(data, piece...)
		return nil
	})
	return data, err
}

func (in *intake) cite(offset int64, length int) contracts.Citation {
	return contracts.Citation{Source: in.id, Generation: in.source.Chain.Tail.Generation, Offset: offset, Length: int64(length)}
}

func (in *intake) count(record contracts.Records, hash uint64) {
	in.source.Records.Add(record)
	in.receipt.Records.Add(record)
	g := in.current()
	if g == nil {
		in.reading.Loose.Records.Add(record)
		return
	}
	g.part.Records.Add(record)
	g.part.addHash(hash)
	if g.part.Count == 1 && in.source.Chain.Tail.Generation > 1 {
		in.begun = append(in.begun, g)
	}
	g.index.Records = append(g.index.Records, hash)
}

// digest extends the hash of a series of records by one.
func digest(before, record uint64) uint64 { return (before^record)*0x9E3779B97F4A7C15 + before>>29 }

func (in *intake) problem(p contracts.Problem) {
	p.Count = 1
	// A receipt lists no more than its source does, which bounds it too.
	var listed bool
	if in.source.Problems, listed = withProblem(in.source.Problems, p, in.source.Records.Malformed); listed {
		in.receipt.Problems, _ = withProblem(in.receipt.Problems, p, 0)
	}
}

func withProblem(list []contracts.Problem, p contracts.Problem, malformed int) (_ []contracts.Problem, listed bool) {
	if p.Type != "" {
		if i := slices.IndexFunc(list, func(q contracts.Problem) bool { return q.Type == p.Type && q.Version == p.Version }); i >= 0 {
			list[i].Count += p.Count
			return list, true
		}
	}
	if len(list) >= maxProblems || p.Cause != "" && malformed > maxMalformed {
		return list, false
	}
	return append(list, p), true
}
