package server

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/streams"
)

// recoverBlock indexes a suspect block again, with all that can be rebuilt or corrected, and says what is wrong with it.
func (f *blockFiles) recoverBlock(ctx context.Context, index int, gone erased) (faults []string, err error) {
	b, err := readBlock(f.dir, index, nil)
	if err != nil {
		return nil, err
	}
	intact, damaged := b.records()
	damaged = slices.DeleteFunc(damaged, func(r record) bool { return index == f.lastBlock && b.unfinished(r) })
	before := f.blocks[index].covered
	if len(damaged) == 0 && (before.startsBlock(b) || before.keptIn(intact, gone)) {
		return nil, nil
	}
	rebuilt := rebuildBlock(f.dir, index)
	// A record's position and time tell it from any other.
	type identity struct {
		sequence uint64
		arrived  int64
	}
	stored := map[identity][]byte{}
	for _, r := range intact {
		stored[identity{r.sequence(), r.arrived()}] = r.raw
	}
	x, affected := &blockIndex{}, map[string]bool{}
	fromParity, _ := rebuilt.records()
	for _, r := range fromParity {
		id := identity{r.sequence(), r.arrived()}
		if r.isMessage() && !bytes.Equal(stored[id], r.raw) {
			affected[r.owner()] = true
		}
		delete(stored, id)
		x.add(index, r, true)
	}
	rest := slices.DeleteFunc(intact, func(r record) bool { return stored[identity{r.sequence(), r.arrived()}] == nil })
	for _, r := range damaged {
		faults = append(faults, badBytes(index, r))
		if r.offset+len(r.raw) <= len(rebuilt.data) {
			continue
		}
		if corrected, ok := b.correct(ctx, r, int(f.effort)); ok {
			r, rest = corrected, append(rest, corrected)
		}
		if r.framed() && r.isMessage() {
			affected[r.owner()] = true
		}
	}
	slices.SortFunc(rest, func(x, y record) int { return cmp.Compare(x.offset, y.offset) })
	for _, r := range rest {
		x.add(index, r, true)
	}
	f.blocks[index] = x
	if len(faults) == 0 {
		faults = append(faults, changedBlock(index))
	}
	for _, owner := range slices.Sorted(maps.Keys(affected)) {
		faults = append(faults, fmt.Sprintf("%s: it lies in the damaged part of %s", owner, blockName(index)))
	}
	return faults, nil
}

// owner names the source or the facts that a framed record belongs to.
func (r record) owner() string {
	return strings.ToValidUTF8(streams.SourceName(r.message()), "?")
}
