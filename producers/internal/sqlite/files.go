package sqlite

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
)

// Magic starts every database file.
const Magic = "SQLite format 3\x00"

const walSuffix = "-wal"

// MayBeDatabase reports whether a file consists of whole pages.
func MayBeDatabase(info fs.FileInfo) bool {
	return info.Mode().IsRegular() && info.Size() > 0 && info.Size()%minPageSize == 0
}

// WALPath returns the path of a database's write-ahead log, which lies beside the file that any link leads to.
func WALPath(database string) string {
	if target, err := filepath.EvalSymlinks(database); err == nil {
		database = target
	}
	return database + walSuffix
}

// Owner returns the database that a write-ahead log, its index or a journal at this path would belong to, or else "".
func Owner(path string) string {
	for _, suffix := range []string{walSuffix, "-shm", "-journal"} {
		if database, ok := strings.CutSuffix(path, suffix); ok {
			return database
		}
	}
	return ""
}

// files presents a database file and the committed pages of its write-ahead log as one file.
type files struct {
	main *os.File
	// opened describes the database file as it was before the log was read.
	opened fs.FileInfo
	// wal is nil if there is no log.
	wal   *os.File
	index *WALIndex
}

func (f *files) open(path string) (err error) {
	if f.main, err = os.Open(path); err != nil {
		return err
	}
	if f.opened, err = f.main.Stat(); err != nil {
		return err
	}
	f.wal, err = os.Open(WALPath(path))
	if errors.Is(err, fs.ErrNotExist) {
		*f.index = WALIndex{}
		return nil
	} else if err != nil {
		return err
	}
	return f.index.update(f.wal)
}

func (f *files) close() {
	_ = f.main.Close()
	_ = f.wal.Close()
}

// overwritten reports whether the writer may have replaced a page since the files were opened. A commit only appends to
// the log. Pages are replaced by a checkpoint, which changes the database file, and by a restart of the log, which changes its header first.
func (f *files) overwritten() bool {
	now, err := f.main.Stat()
	if err != nil || now.Size() != f.opened.Size() || !now.ModTime().Equal(f.opened.ModTime()) {
		return true
	}
	if f.wal == nil {
		return false
	}
	header, err := readWALHeader(f.wal)
	return err != nil || header != f.index.header
}

func (f *files) Size() (int64, error) {
	if f.index.pageCount > 0 {
		return f.index.pageCount * f.index.pageSize(), nil
	}
	return f.opened.Size(), nil
}

// ReadAt reads within one page, as SQLite does.
func (f *files) ReadAt(p []byte, offset int64) (int, error) {
	if f.index.pageCount > 0 {
		size := f.index.pageSize()
		if start, inLog := f.index.pages[offset/size+1]; inLog {
			return f.wal.ReadAt(p, start+offset%size)
		}
	}
	return f.main.ReadAt(p, offset)
}
