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

// recoverBlock indexes a suspect block again, with every record that can be rebuilt or corrected, and describes the block's damage.
func (f *blockFiles) recoverBlock(ctx context.Context, index int, erased erasedSet) (faults []string, err error) {
	b, err := readBlock(f.dir, index, nil)
	if err != nil {
		return nil, err
	}
	intact, damaged := b.records()
	damaged = slices.DeleteFunc(damaged, func(r record) bool { return index == f.lastBlock && b.isPartialWrite(r) })
	before := f.blocks[index].summary
	if len(damaged) == 0 && (before.isPrefixOf(b) || before.survivesIn(intact, erased)) {
		return nil, nil
	}
	rebuilt := rebuildBlock(f.dir, index)
	// A record's position and time identify it.
	type identity struct {
		sequence uint64
		arrived  int64
	}
	stored := map[identity][]byte{}
	for _, r := range intact {
		stored[identity{r.sequence(), r.arrived()}] = r.raw
	}
	content := &blockIndex{}
	affected := map[string]bool{}
	fromParity, _ := rebuilt.records()
	for _, r := range fromParity {
		id := identity{r.sequence(), r.arrived()}
		if r.isMessage() && !bytes.Equal(stored[id], r.raw) {
			affected[r.sourceName()] = true
		}
		delete(stored, id)
		content.add(index, r, true)
	}
	rest := slices.DeleteFunc(intact, func(r record) bool { return stored[identity{r.sequence(), r.arrived()}] == nil })
	for _, r := range damaged {
		faults = append(faults, describeCorruption(index, r))
		if r.offset+len(r.raw) <= len(rebuilt.data) {
			continue // The parity has replaced this range.
		}
		if corrected, ok := b.correct(ctx, r, int(f.effort)); ok {
			r = corrected
			rest = append(rest, corrected)
		}
		if r.wellFramed() && r.isMessage() {
			affected[r.sourceName()] = true
		}
	}
	slices.SortFunc(rest, func(a, b record) int { return cmp.Compare(a.offset, b.offset) })
	for _, r := range rest {
		content.add(index, r, true)
	}
	f.blocks[index] = content
	if len(faults) == 0 {
		faults = append(faults, describeChange(index))
	}
	for _, name := range slices.Sorted(maps.Keys(affected)) {
		faults = append(faults, fmt.Sprintf("%s: it lies in the damaged part of %s", name, blockName(index)))
	}
	return faults, nil
}

// sourceName names the source or the facts that a well-framed record belongs to.
func (r record) sourceName() string {
	return strings.ToValidUTF8(streams.SourceName(r.message()), "?")
}
