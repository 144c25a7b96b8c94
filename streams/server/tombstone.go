package server

import (
	"errors"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
)

// To delete a message, JetStream first appends a tombstone, and then rewrites the message's block through a temporary file
// (removeMsgFromBlock in its filestore.go). If it is killed in between, the message cannot be read, but its bytes stay on
// disk for good. Nothing is appended between the two steps, so that tombstone is the log's last record.

// tombstone is the location of a tombstone record, and the position that it deletes.
type tombstone struct {
	block, offset int
	position      uint64
}

// unfinishedDeletion returns the log's last record, if that is the tombstone of a message that has not been overwritten.
func unfinishedDeletion(dir string) (*tombstone, error) {
	files, err := listBlocks(dir)
	if err != nil || len(files) == 0 {
		return nil, err
	}
	indexes := slices.Sorted(maps.Keys(files))
	last := indexes[len(indexes)-1]
	t := &tombstone{block: last, offset: int(files[last].Size()) - recordHeadSize - checksumSize}
	r, err := readRecordStart(dir, last, t.offset)
	if err != nil || !r.intact(block{index: last}.digest()) || !r.isTombstone() {
		return nil, err
	}
	t.position = r.position()
	for _, index := range slices.Backward(indexes) {
		first, err := readRecordStart(dir, index, 0)
		if err != nil {
			return nil, err
		}
		if len(first.raw) > 0 && !first.isTombstone() && first.position() > t.position {
			continue
		}
		b, err := readBlock(dir, index, nil)
		if err != nil {
			return nil, err
		}
		records, _ := b.records()
		if slices.ContainsFunc(records, func(r record) bool { return r.isMessage() && r.position() == t.position }) {
			return t, nil
		}
		if slices.ContainsFunc(records, func(r record) bool { return !r.isTombstone() && r.position() <= t.position }) {
			break
		}
	}
	return nil, nil
}

// readRecordStart reads as many bytes as a tombstone has. The record is empty if the block does not have them.
func readRecordStart(dir string, index, offset int) (record, error) {
	file, err := os.Open(blockPath(dir, index))
	if errors.Is(err, fs.ErrNotExist) {
		return record{}, nil
	} else if err != nil {
		return record{}, err
	}
	defer func() { _ = file.Close() }()
	raw := make([]byte, recordHeadSize+checksumSize)
	if n, _ := file.ReadAt(raw, int64(offset)); n < len(raw) {
		return record{}, nil
	}
	return record{offset, raw}, nil
}

// undoUnfinishedDeletion removes the tombstone of an unfinished deletion, so that a [streams.Eraser] finds the message
// again and overwrites it. It also deletes the server's temporary copies of blocks. The server must not be running.
func undoUnfinishedDeletion(dir string, readErased func() (erasedSet, error)) error {
	blocks := filepath.Dir(blockPath(dir, 0))
	entries, _ := os.ReadDir(blocks) // A new log has no such folder.
	for _, entry := range entries {
		if strings.HasSuffix(entry.Name(), ".blk.tmp") || strings.HasSuffix(entry.Name(), ".new") {
			if err := os.Remove(filepath.Join(blocks, entry.Name())); err != nil {
				return err
			}
		}
	}
	t, err := unfinishedDeletion(dir)
	if t == nil {
		return err
	}
	erased, err := readErased()
	if err != nil || !erased.has(t.position) {
		return err
	}
	return os.Truncate(blockPath(dir, t.block), int64(t.offset))
}

// showUnfinishedDeletion ignores the tombstone of an unfinished deletion, so that the message's erasure counts as pending.
func (f *blockFiles) showUnfinishedDeletion(erased erasedSet) error {
	t, err := unfinishedDeletion(f.dir)
	if t == nil || !erased.has(t.position) || f.blocks[t.block] == nil {
		return err
	}
	x := f.blocks[t.block]
	x.deleted = slices.DeleteFunc(x.deleted, func(position uint64) bool { return position == t.position })
	return nil
}
