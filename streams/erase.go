package streams

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
)

// These bound the positions in one fact, without links and with them. It has to fit a message of a stock server.
const (
	maxErased = 50_000
	maxLinked = 4000
)

var erasureSubject = contracts.FactSubject(contracts.FactErasure, contracts.GlobalKey)

// erased holds the positions that erasures name, in order.
type erased struct {
	all       []contracts.Erasure
	positions []uint64
	links     map[string][]string
	// last is the position of the latest erasure.
	last uint64
}

func (e erased) has(position uint64) bool {
	_, found := slices.BinarySearch(e.positions, position)
	return found
}

// Erasures returns every erasure, oldest first.
func (l *Log) Erasures(ctx context.Context) (all []contracts.Erasure, err error) {
	parts := map[contracts.Time]contracts.Erasure{}
	for m, err := range l.On(ctx, erasureSubject) {
		if err != nil {
			return nil, err
		}
		e, ok := Fact(m, contracts.FactErasure)
		if !ok {
			continue
		}
		if e = joined(parts[e.Time], e); e.More {
			parts[e.Time] = e
			continue
		}
		delete(parts, e.Time)
		e.Position = m.Position
		all = append(all, e)
	}
	return all, nil
}

// joined returns a part of an erasure with all that the parts before it name.
func joined(before, part contracts.Erasure) contracts.Erasure {
	part.Positions = append(before.Positions, part.Positions...)
	for subject, hashes := range before.Links {
		if part.Links == nil {
			part.Links = map[string][]string{}
		}
		part.Links[subject] = append(hashes, part.Links[subject]...)
	}
	return part
}

func (l *Log) erased(ctx context.Context) (e erased, err error) {
	e.all, err = l.Erasures(ctx)
	e.links = map[string][]string{}
	for _, erasure := range e.all {
		// One that came with a backup names the positions of the log that it was made in.
		if erasure.Log == l.id {
			e.positions, e.last = append(e.positions, erasure.Positions...), erasure.Position
			for subject, hashes := range erasure.Links {
				e.links[subject] = append(e.links[subject], hashes...)
			}
		}
	}
	slices.Sort(e.positions)
	e.positions = slices.Compact(e.positions)
	return e, err
}

// Erase records an erasure, and then overwrites and removes every message on the
// subjects that match the patterns, and some facts of subjects that stay. It returns how many those were.
func (l *Log) Erase(ctx context.Context, erasure contracts.Erasure, patterns []string, facts []*Message) (int, error) {
	var positions []uint64
	linked, most := map[uint64]*Message{}, maxErased
	for _, m := range facts {
		positions, linked[m.Position], most = append(positions, m.Position), m, maxLinked
	}
	for _, pattern := range patterns {
		for m, err := range l.On(ctx, pattern) {
			if err != nil {
				return 0, err
			}
			positions = append(positions, m.Position)
		}
	}
	slices.Sort(positions)
	positions, erasure.Log = slices.Compact(positions), l.id
	for erasure.Positions = range slices.Chunk(positions, most) {
		erasure.Links, erasure.More = map[string][]string{}, slices.Max(erasure.Positions) < slices.Max(positions)
		for _, position := range erasure.Positions {
			if m := linked[position]; m != nil {
				erasure.Links[m.Subject] = append(erasure.Links[m.Subject], m.Hash())
			}
		}
		if err := Append(ctx, l, contracts.FactErasure, contracts.GlobalKey, erasure); err != nil {
			return 0, err
		}
	}
	return len(positions), l.remove(ctx, positions)
}

// remove overwrites messages. A plain delete would leave their bytes on disk.
func (l *Log) remove(ctx context.Context, positions []uint64) error {
	for i, position := range positions {
		if _, err := l.Get(ctx, position); errors.Is(err, ErrDamaged) {
			continue
		}
		_, err := request(ctx, l.conn, func(ctx context.Context) (struct{}, error) {
			return struct{}{}, l.stream.SecureDeleteMsg(ctx, position)
		})
		if errors.Is(err, jetstream.ErrMsgDeleteUnsuccessful) {
			// Another worker, or an earlier try, may have been first.
			if _, gone := l.Get(ctx, position); errors.Is(gone, ErrDamaged) {
				err = nil
			}
		}
		if err != nil {
			return fmt.Errorf("erase the message at position %d: %w", position, err)
		}
		Report(ctx, Progress{Task: "erasing", Done: uint64(i + 1), Total: uint64(len(positions))})
	}
	return nil
}
