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

// The parity of the last group, which still grows, is kept in memory. It is saved once this many bytes are unsaved, or after this time.
const (
	maxUnsavedBytes = 256 << 10
	maxUnsavedAge   = time.Minute
)

// parityUpdater checks a log's blocks as they change, and keeps their parity up to date.
type parityUpdater struct {
	mu     sync.Mutex
	dir    string
	groups map[int]*parityGroup
	saved  time.Time
}

func openParity(dir string) (*parityUpdater, error) {
	groups, invalid, err := readParities(dir)
	// An unfinished or damaged file may hold bytes that a later erasure would not remove.
	for _, path := range invalid {
		err = errors.Join(err, os.RemoveAll(path))
	}
	return &parityUpdater{dir: dir, groups: groups}, err
}

// parityPass holds the options and the state of one update.
type parityPass struct {
	// recheck, unless nil, selects blocks that are read although their size and time are unchanged. Last is the number of the last block.
	recheck func(index, last int) bool
	// flush saves all unsaved parity now.
	flush bool
	// readErased is called only if a block has been rewritten.
	readErased func() (erasedSet, error)

	files map[int]fs.FileInfo
	last  int
	buf   []byte
}

// update adds new bytes to the parity. It fails with [streams.ErrDamaged] if a block has a corrupt record, or has lost a
// message that no erasure names. The parity of such a block is left unchanged.
func (u *parityUpdater) update(pass parityPass) (err error) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if pass.files, err = listBlocks(u.dir); err != nil {
		return err
	}
	for index := range pass.files {
		pass.last = max(pass.last, index)
		if u.groups[groupOf(index)] == nil {
			u.groups[groupOf(index)] = &parityGroup{Blocks: map[int]blockSummary{}}
		}
	}
	for _, number := range slices.Sorted(maps.Keys(u.groups)) {
		groupErr := u.updateGroup(&pass, number)
		g := u.groups[number]
		isLast := number == groupOf(pass.last)
		due := pass.flush || groupErr != nil || !isLast || g.unsaved >= maxUnsavedBytes || time.Since(u.saved) > maxUnsavedAge
		if g.unsaved > 0 && due {
			u.saved = time.Now()
			if err := g.save(u.dir, number); err != nil {
				slog.Warn("the log's parity was not saved", "error", err)
			}
		}
		if g.unsaved == 0 && !isLast {
			g.xor = nil
		}
		err = cmp.Or(err, groupErr)
	}
	return err
}

// updateGroup adds the bytes that were appended to a group's blocks. If a block has been rewritten, or the XOR is damaged,
// it computes the group's parity again.
func (u *parityUpdater) updateGroup(pass *parityPass, number int) error {
	stale, err := u.addBlocks(pass, number)
	// The repair of a damaged block needs the existing parity, so that is kept, unless it contains erased bytes.
	if stale == notStale || stale == staleXOR && err != nil {
		return err
	}
	u.groups[number] = &parityGroup{Blocks: map[int]blockSummary{}}
	if err := os.RemoveAll(parityPath(u.dir, number)); err != nil {
		return err
	}
	pass.flush = true
	_, secondErr := u.addBlocks(pass, number)
	return cmp.Or(err, secondErr)
}

// staleness says why a group's parity must be computed again.
type staleness int

const (
	notStale staleness = iota
	staleXOR
	staleBlock
)

// addBlocks checks the changed blocks of a group, and adds their new bytes to its XOR.
func (u *parityUpdater) addBlocks(pass *parityPass, number int) (stale staleness, damaged error) {
	g := u.groups[number]
	if pass.recheck != nil && g.unsaved == 0 && len(g.Blocks) > 0 {
		g.xor = nil // This makes load read, and so check, the parity file too.
	}
	for index := number*groupSize + 1; index <= (number+1)*groupSize; index++ {
		before, known := g.Blocks[index]
		file := pass.files[index]
		unchanged := known && file != nil && file.Size() == int64(before.Size) && file.ModTime().UnixNano() == before.Modified
		absent := !known && file == nil
		recheck := unchanged && pass.recheck != nil && pass.recheck(index, pass.last)
		if absent || unchanged && !recheck {
			continue
		}
		b, records, rewritten, err := pass.readAndCheck(u.dir, index, before)
		switch {
		case err != nil:
			damaged = cmp.Or(damaged, err)
		case rewritten || file == nil:
			stale = staleBlock
		case stale != notStale: // The group will be computed again anyway.
		case !u.load(number):
			stale = staleXOR
		default:
			now := summarizeMessages(records, math.MaxUint64)
			now.Size = len(b.data)
			now.Hash = xxhash.Sum64(b.data)
			now.Modified = file.ModTime().UnixNano()
			g.add(b.data, before.Size)
			if now != before {
				g.Blocks[index] = now
				g.unsaved = max(g.unsaved, 1)
			}
		}
	}
	return stale, damaged
}

// load reads a group's XOR unless it is in memory, and reports whether it is available.
func (u *parityUpdater) load(number int) bool {
	g := u.groups[number]
	if g.xor != nil || g.unsaved > 0 || len(g.Blocks) == 0 {
		return true
	}
	saved, ok := readParity(u.dir, number, true)
	if ok {
		g.xor = saved.xor
	}
	return ok
}

// readAndCheck reads a block up to its last complete record. It reports whether an erasure has rewritten the block, and
// fails if it is damaged.
func (p *parityPass) readAndCheck(dir string, index int, before blockSummary) (b block, records []record, rewritten bool, err error) {
	if b, err = readBlock(dir, index, p.buf); err != nil {
		return b, nil, false, err
	}
	p.buf = b.data
	records, damaged := b.records()
	for _, r := range damaged {
		if index != p.last || !b.isPartialWrite(r) {
			return b, nil, false, streams.DamageError(describeCorruption(index, r))
		}
		b.data = b.data[:r.offset]
	}
	if before.isPrefixOf(b) {
		return b, records, false, nil
	}
	erased, err := p.readErased()
	if err == nil && !before.survivesIn(records, erased) {
		err = streams.DamageError(describeChange(index))
	}
	return b, records, true, err
}

func describeCorruption(index int, r record) string {
	return fmt.Sprintf("its file %s is corrupt in bytes %d to %d", blockName(index), r.offset, r.offset+len(r.raw))
}

func describeChange(index int) string {
	return fmt.Sprintf("its file %s is missing, cut short or changed", blockName(index))
}
