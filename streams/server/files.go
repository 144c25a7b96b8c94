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

// Effort limits the search for a flipped bit that no parity covers. It is the size of the largest message that [ReadFiles] searches.
type Effort int

const (
	// Quick takes under a second for each damaged message. It is enough to tell whether there is damage.
	Quick Effort = 32 << 10
	// Thorough covers every message of a source or a blob, and may take minutes.
	Thorough Effort = 2 << 20
)

// ReadFiles opens the log in a folder for reading only. It needs no server, and changes no file. Damaged records are
// rebuilt from the parity or corrected where that is possible, and [streams.Log.Verify] reports them either way.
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
	erased, err := streams.OpenStore(files, id, nil).ErasedPositions(ctx)
	if err != nil {
		return nil, err
	}
	for _, index := range slices.Sorted(maps.Keys(files.blocks)) {
		if !files.blocks[index].suspect {
			continue
		}
		found, err := files.recoverBlock(ctx, index, erased)
		if err != nil {
			return nil, err
		}
		faults = append(faults, found...)
	}
	if err := files.showUnfinishedDeletion(erased); err != nil {
		return nil, err
	}
	files.buildMessageList()
	log := streams.OpenStore(files, id, faults)
	if markErr == nil {
		err = mark.Check(ctx, log)
	}
	return log, cmp.Or(err, ctx.Err())
}

// readLogID reads the log's id from the stream's metadata, and checks the format named there.
// If the metadata cannot be corrected, only the high-water mark tells the format, so markErr is returned.
func readLogID(dir string, markErr error) (string, error) {
	meta, err := readStreamMeta(dir)
	if err != nil {
		return "", err
	}
	if !meta.correct() {
		return "", markErr
	}
	return streams.ParseMetadata(meta.metadata())
}

// blockFiles is a [streams.Store] that reads the block files directly.
type blockFiles struct {
	dir    string
	effort Effort
	blocks map[int]*blockIndex
	// lastBlock is the number of the last block, which alone may end in a partial write.
	lastBlock int
	// messages lists the messages of all blocks, by position. End is the highest position that was assigned.
	messages []locator
	end      uint64
}

// blockIndex lists the messages and the tombstones of one block.
type blockIndex struct {
	messages []locator
	deleted  []uint64
	end      uint64
	// suspect is set if the block has a corrupt record, or does not match its summary in the parity file.
	suspect bool
	summary blockSummary
}

// locator says where a message's record lies, or holds the record if it was recovered.
type locator struct {
	// position equals stored, the position in the record, unless the server assigned that position twice.
	position, stored      uint64
	subject               unique.Handle[string]
	block, offset, length int
	recovered             []byte
}

func (content *blockIndex) add(index int, r record, recovered bool) {
	content.end = max(content.end, r.position())
	if r.isTombstone() {
		content.deleted = append(content.deleted, r.position())
	}
	if !r.isMessage() {
		return
	}
	loc := locator{
		position: r.position(), stored: r.position(), subject: unique.Make(string(r.subject())),
		block: index, offset: r.offset, length: len(r.raw),
	}
	if recovered {
		loc.recovered = r.raw
	}
	content.messages = append(content.messages, loc)
}

// scan indexes the intact records of every block.
func (f *blockFiles) scan(ctx context.Context, parities map[int]*parityGroup) error {
	files, err := listBlocks(f.dir)
	if err != nil {
		return err
	}
	known := map[int]blockSummary{}
	for index := range files {
		known[index] = blockSummary{}
		f.lastBlock = max(f.lastBlock, index)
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
		content := &blockIndex{summary: known[index], suspect: len(damaged) > 0 || !known[index].isPrefixOf(b)}
		for _, r := range intact {
			content.add(index, r, false)
		}
		f.blocks[index] = content
		buf = b.data
		streams.Report(ctx, streams.Progress{Task: "checking the log's files", Done: uint64(i + 1), Total: uint64(len(known))})
	}
	f.buildMessageList()
	return nil
}

// buildMessageList lists the messages of all blocks. A server that has truncated its last block reuses the lost positions,
// so the messages that it stored later are moved up behind the recovered ones.
func (f *blockFiles) buildMessageList() {
	deleted := map[uint64]bool{}
	for _, content := range f.blocks {
		f.end = max(f.end, content.end)
		for _, position := range content.deleted {
			deleted[position] = true
		}
	}
	f.messages = f.messages[:0]
	var previous uint64
	for _, index := range slices.Sorted(maps.Keys(f.blocks)) {
		for _, loc := range f.blocks[index].messages {
			// A recovered message is kept despite a tombstone, because the server also writes one for the last message that it has lost.
			if deleted[loc.position] && loc.recovered == nil {
				continue
			}
			loc.position = max(loc.position, previous+1)
			f.messages = append(f.messages, loc)
			previous = loc.position
		}
	}
	f.end = max(f.end, previous)
}

// from returns the messages from a position on.
func (f *blockFiles) from(position uint64) []locator {
	i, _ := slices.BinarySearchFunc(f.messages, position, func(loc locator, position uint64) int { return cmp.Compare(loc.position, position) })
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
	for _, loc := range messages {
		if natsserver.SubjectMatchesFilter(loc.subject.Value(), pattern) {
			return f.read(ctx, loc)
		}
	}
	return nil, nil
}

func (f *blockFiles) State(context.Context) (query.LogState, error) {
	state := query.LogState{Format: streams.Format, Position: f.end, Messages: uint64(len(f.messages))}
	for _, loc := range f.messages {
		state.Bytes += uint64(loc.length)
	}
	return state, nil
}

var errFilesChanged = errors.New("the log's files have changed while they were read, as in an erasure; run the command again")

func (f *blockFiles) read(ctx context.Context, loc locator) (*jetstream.RawStreamMsg, error) {
	r := record{raw: loc.recovered}
	if loc.recovered == nil {
		file, err := os.Open(blockPath(f.dir, loc.block))
		if err != nil {
			return nil, fmt.Errorf("%w (%w)", errFilesChanged, err)
		}
		defer func() { _ = file.Close() }()
		r.raw = make([]byte, loc.length)
		if _, err := file.ReadAt(r.raw, int64(loc.offset)); err != nil {
			return nil, fmt.Errorf("%w (%w)", errFilesChanged, err)
		}
		if !r.intact(block{index: loc.block}.digest()) || r.sequence() != loc.stored {
			return nil, errFilesChanged
		}
	}
	m := r.message()
	m.Sequence = loc.position
	return m, ctx.Err()
}
