package server

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"maps"
	"math"
	"os"
	"slices"
	"sync"
	"time"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/streams"
)

// The parity of the group that grows is kept in memory. It is saved once this much is new, or this old.
const (
	maxUnsaved    = 256 << 10
	maxUnsavedFor = time.Minute
)

// parityKeeper checks a log's blocks as they change, and keeps their parity up to date.
type parityKeeper struct {
	mu     sync.Mutex
	dir    string
	groups map[int]*parityGroup
	saved  time.Time
}

func openParity(dir string) (*parityKeeper, error) {
	groups, useless, err := readParities(dir)
	// An unfinished or damaged file may hold bytes that an erasure would not reach.
	for _, path := range useless {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return &parityKeeper{dir: dir, groups: groups}, err
}

// parityPass is one round over the blocks.
type parityPass struct {
	// recheck, unless nil, picks the blocks that are read although their size and time are the same. It is also given the last one's number.
	recheck func(index, last int) bool
	// flush has all that is new saved now.
	flush bool
	// erased is asked only if a block has been rewritten.
	erased func() (erased, error)

	files map[int]fs.FileInfo
	last  int
	buf   []byte
}

// update fails with [streams.ErrDamaged] if a block has a bad record, or has lost one that no erasure names.
// The parity of such a block stays as it was.
func (k *parityKeeper) update(pass parityPass) (err error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	if pass.files, err = listBlocks(k.dir); err != nil {
		return err
	}
	for index := range pass.files {
		pass.last = max(pass.last, index)
		if k.groups[groupOf(index)] == nil {
			k.groups[groupOf(index)] = &parityGroup{Blocks: map[int]covered{}}
		}
	}
	for _, number := range slices.Sorted(maps.Keys(k.groups)) {
		failed := k.updateGroup(&pass, number)
		g, grows := k.groups[number], number == groupOf(pass.last)
		due := pass.flush || failed != nil || !grows || g.unsaved >= maxUnsaved || time.Since(k.saved) > maxUnsavedFor
		if g.unsaved > 0 && due {
			k.saved = time.Now()
			if err := g.save(k.dir, number); err != nil {
				slog.Warn("the log's parity was not saved", "error", err)
			}
		}
		if g.unsaved == 0 && !grows {
			g.xor = nil
		}
		err = cmp.Or(err, failed)
	}
	return err
}

// updateGroup adds what has been appended to a group's blocks. If one has been rewritten, or the XOR is damaged, it starts afresh.
func (k *parityKeeper) updateGroup(pass *parityPass, number int) error {
	stale, err := k.addBlocks(pass, number)
	// Damage needs the parity as it is, unless that holds what has been erased.
	if stale == notStale || stale == staleXOR && err != nil {
		return err
	}
	k.groups[number] = &parityGroup{Blocks: map[int]covered{}}
	if err := os.RemoveAll(parityPath(k.dir, number)); err != nil {
		return err
	}
	pass.flush = true
	_, again := k.addBlocks(pass, number)
	return cmp.Or(err, again)
}

// staleness says why a group's parity must be computed anew.
type staleness int

const (
	notStale staleness = iota
	staleXOR
	staleBlock
)

func (k *parityKeeper) addBlocks(pass *parityPass, number int) (stale staleness, damaged error) {
	g := k.groups[number]
	if pass.recheck != nil && g.unsaved == 0 && len(g.Blocks) > 0 {
		g.xor = nil // so that its file is checked too
	}
	for index := number*groupSize + 1; index <= (number+1)*groupSize; index++ {
		before, known := g.Blocks[index]
		file := pass.files[index]
		same := known && file != nil && file.Size() == int64(before.Size) && file.ModTime().UnixNano() == before.Modified
		if !known && file == nil || same && (pass.recheck == nil || !pass.recheck(index, pass.last)) {
			continue
		}
		b, records, rewritten, err := pass.check(k.dir, index, before)
		switch {
		case err != nil:
			damaged = cmp.Or(damaged, err)
		case rewritten || file == nil:
			stale = staleBlock
		case stale != notStale:
		case !k.load(number):
			stale = staleXOR
		default:
			now := describeMessages(records, math.MaxUint64)
			now.Size, now.Hash, now.Modified = len(b.data), xxhash.Sum64(b.data), file.ModTime().UnixNano()
			g.add(b.data, before.Size)
			if now != before {
				g.Blocks[index], g.unsaved = now, max(g.unsaved, 1)
			}
		}
	}
	return stale, damaged
}

// load reports whether a group's XOR is in memory, or could be read.
func (k *parityKeeper) load(number int) bool {
	g := k.groups[number]
	if g.xor != nil || g.unsaved > 0 || len(g.Blocks) == 0 {
		return true
	}
	saved, ok := readParity(k.dir, number, true)
	if ok {
		g.xor = saved.xor
	}
	return ok
}

// check reads a block up to its last whole record, and reports whether an erasure has rewritten it.
func (p *parityPass) check(dir string, index int, before covered) (b block, records []record, rewritten bool, err error) {
	if b, err = readBlock(dir, index, p.buf); err != nil {
		return b, nil, false, err
	}
	p.buf = b.data
	records, damaged := b.records()
	for _, r := range damaged {
		if index != p.last || !b.unfinished(r) {
			return b, nil, false, streams.DamageError(badBytes(index, r))
		}
		b.data = b.data[:r.offset]
	}
	if before.startsBlock(b) {
		return b, records, false, nil
	}
	gone, err := p.erased()
	if err == nil && !before.keptIn(records, gone) {
		err = streams.DamageError(changedBlock(index))
	}
	return b, records, true, err
}

func badBytes(index int, r record) string {
	return fmt.Sprintf("its file %s is corrupt in bytes %d to %d", blockName(index), r.offset, r.offset+len(r.raw))
}

func changedBlock(index int) string {
	return fmt.Sprintf("its file %s is missing, cut short or changed", blockName(index))
}
