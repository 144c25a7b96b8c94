package server

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"iter"
	"maps"
	"os"
	"slices"
	"unique"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// Effort is the size of the largest message in which [ReadFiles] looks for a flipped bit that no parity covers.
type Effort int

const (
	// Quick takes under a second for each damaged message. It is enough to tell whether there is damage.
	Quick Effort = 32 << 10
	// Thorough covers every message of a source or a blob, and may take minutes.
	Thorough Effort = 2 << 20
)

// ReadFiles opens the log in a folder for reading only, with no server, and changes no file. What is damaged
// is rebuilt from the parity or corrected, where that is possible, and [streams.Log.Verify] names it either way.
func ReadFiles(ctx context.Context, dir string, effort Effort) (*streams.Log, error) {
	files := &blockFiles{dir: dir, effort: effort, blocks: map[int]*blockIndex{}}
	// A node may be appending, so the files that describe the blocks are read before the blocks.
	mark, markErr := streams.ReadHighWaterMark(dir)
	id, err := readLogID(dir, markErr)
	if err != nil {
		return nil, err
	}
	var faults []string
	if markErr != nil {
		faults = append(faults, "its file "+streams.HighWaterMarkFile+" cannot be read")
	}
	parities, _, err := readParities(dir)
	if err != nil {
		return nil, err
	}
	if err := files.scan(ctx, parities); err != nil {
		return nil, err
	}
	gone, err := streams.OpenStore(files, id, nil).ErasedPositions(ctx)
	if err != nil {
		return nil, err
	}
	for _, index := range slices.Sorted(maps.Keys(files.blocks)) {
		if !files.blocks[index].suspect {
			continue
		}
		found, err := files.recoverBlock(ctx, index, gone)
		if err != nil {
			return nil, err
		}
		faults = append(faults, found...)
	}
	if err := files.showUnfinishedDeletion(gone); err != nil {
		return nil, err
	}
	files.order()
	log := streams.OpenStore(files, id, faults)
	if markErr == nil {
		err = mark.Check(ctx, log)
	}
	return log, cmp.Or(err, ctx.Err())
}

// readLogID reads the log's id from the stream's metadata, and checks the format named there.
// If the metadata cannot be corrected, only the high-water mark tells the format, so markErr is returned.
func readLogID(dir string, markErr error) (string, error) {
	d, err := readDefinition(dir)
	if err != nil {
		return "", err
	}
	if !d.correct() {
		return "", markErr
	}
	return streams.ParseMetadata(d.metadata())
}

// blockFiles is a [streams.Store] on the block files themselves.
type blockFiles struct {
	dir    string
	effort Effort
	blocks map[int]*blockIndex
	// lastBlock is the number of the one that may end in an unfinished write.
	lastBlock int
	// messages are those of all blocks, by position, and end is the highest position that was given out.
	messages []locator
	end      uint64
}

// blockIndex is what one block holds.
type blockIndex struct {
	messages []locator
	deleted  []uint64
	end      uint64
	// suspect is set if it has a bad record, or is not as its parity describes it.
	suspect bool
	covered covered
}

// locator says where a message's record lies, or holds one that was recovered.
type locator struct {
	// position is the stored one, unless that was given out twice.
	position, stored      uint64
	subject               unique.Handle[string]
	block, offset, length int
	recovered             []byte
}

func (x *blockIndex) add(index int, r record, recovered bool) {
	x.end = max(x.end, r.position())
	if r.isTombstone() {
		x.deleted = append(x.deleted, r.position())
	}
	if !r.isMessage() {
		return
	}
	at := locator{position: r.position(), stored: r.position(), subject: unique.Make(string(r.subject())), block: index, offset: r.offset, length: len(r.raw)}
	if recovered {
		at.recovered = r.raw
	}
	x.messages = append(x.messages, at)
}

// scan indexes the intact records of every block.
func (f *blockFiles) scan(ctx context.Context, parities map[int]*parityGroup) error {
	files, err := listBlocks(f.dir)
	if err != nil {
		return err
	}
	known := map[int]covered{}
	for index := range files {
		known[index], f.lastBlock = covered{}, max(f.lastBlock, index)
	}
	for _, g := range parities {
		maps.Copy(known, g.Blocks)
	}
	var buf []byte
	for i, index := range slices.Sorted(maps.Keys(known)) {
		b, err := readBlock(f.dir, index, buf)
		if err = cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		intact, damaged := b.records()
		x := &blockIndex{covered: known[index], suspect: len(damaged) > 0 || !known[index].startsBlock(b)}
		for _, r := range intact {
			x.add(index, r, false)
		}
		f.blocks[index], buf = x, b.data
		streams.Report(ctx, streams.Progress{Task: "checking the log's files", Done: uint64(i + 1), Total: uint64(len(known))})
	}
	f.order()
	return nil
}

// order lists the messages of all blocks. A server that has truncated its last block gives the same positions
// out again, so those later messages move up behind the recovered ones.
func (f *blockFiles) order() {
	deleted := map[uint64]bool{}
	for _, x := range f.blocks {
		f.end = max(f.end, x.end)
		for _, position := range x.deleted {
			deleted[position] = true
		}
	}
	f.messages = f.messages[:0]
	var previous uint64
	for _, index := range slices.Sorted(maps.Keys(f.blocks)) {
		for _, at := range f.blocks[index].messages {
			// The server also writes a tombstone for the last message that it has lost.
			if deleted[at.position] && at.recovered == nil {
				continue
			}
			at.position = max(at.position, previous+1)
			f.messages, previous = append(f.messages, at), at.position
		}
	}
	f.end = max(f.end, previous)
}

// from returns the messages from a position on.
func (f *blockFiles) from(position uint64) []locator {
	i, _ := slices.BinarySearchFunc(f.messages, position, func(at locator, position uint64) int { return cmp.Compare(at.position, position) })
	return f.messages[i:]
}

func (f *blockFiles) At(ctx context.Context, position uint64) (*jetstream.RawStreamMsg, error) {
	rest := f.from(position)
	if len(rest) == 0 || rest[0].position != position {
		return nil, ctx.Err()
	}
	return f.read(ctx, rest[0])
}

func (f *blockFiles) Next(ctx context.Context, pattern string, after uint64) (*jetstream.RawStreamMsg, error) {
	return f.first(ctx, slices.All(f.from(after+1)), pattern)
}

func (f *blockFiles) Last(ctx context.Context, pattern string) (*jetstream.RawStreamMsg, error) {
	return f.first(ctx, slices.Backward(f.messages), pattern)
}

func (f *blockFiles) first(ctx context.Context, messages iter.Seq2[int, locator], pattern string) (*jetstream.RawStreamMsg, error) {
	for _, at := range messages {
		if natsserver.SubjectMatchesFilter(at.subject.Value(), pattern) {
			return f.read(ctx, at)
		}
	}
	return nil, nil
}

func (f *blockFiles) State(context.Context) (query.LogState, error) {
	state := query.LogState{Format: streams.Format, Position: f.end, Messages: uint64(len(f.messages))}
	for _, at := range f.messages {
		state.Bytes += uint64(at.length)
	}
	return state, nil
}

var errFilesChanged = errors.New("the log's files have changed while they were read, as in an erasure; run the command again")

func (f *blockFiles) read(ctx context.Context, at locator) (*jetstream.RawStreamMsg, error) {
	r := record{raw: at.recovered}
	if at.recovered == nil {
		file, err := os.Open(blockPath(f.dir, at.block))
		if err != nil {
			return nil, fmt.Errorf("%w (%w)", errFilesChanged, err)
		}
		defer func() { _ = file.Close() }()
		r.raw = make([]byte, at.length)
		if _, err := file.ReadAt(r.raw, int64(at.offset)); err != nil {
			return nil, fmt.Errorf("%w (%w)", errFilesChanged, err)
		}
		if !r.intact(block{index: at.block}.digest()) || r.sequence() != at.stored {
			return nil, errFilesChanged
		}
	}
	m := r.message()
	m.Sequence = at.position
	return m, ctx.Err()
}
