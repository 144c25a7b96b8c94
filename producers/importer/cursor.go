package importer

import (
	"context"
	"errors"
	"os"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

const (
	// minCursorSize is the size below which a file gets no cursor, because hashing all of it costs less than a sync.
	minCursorSize = 256 << 10
	// edgeSize is how many bytes at each end of a file are compared, to tell that the file has only been appended to.
	edgeSize = 4 << 10
)

// cursor is a checkpoint in a followed file, from which reading and hashing can resume.
//
// It assumes that a file was only appended to if it is the same file, is longer, and has the same bytes at the edges of its
// old content. Since that is not verified, messages sent from a cursor carry no stat, and the next import without a cursor
// compares the whole file with the log.
type cursor struct {
	// writer has hashed the content of the file's bytes before offset.
	writer *streams.Writer
	offset int64
	// info and edgeHash describe the file as it was when it was last read.
	info     os.FileInfo
	edgeHash uint64
	// database is set in place of all the other fields if the file is a database.
	database *databaseCursor
}

// newCursor starts the cursor that reading c will leave behind, or returns nil if the file is not followed. It must be
// called before reading, so that a rewrite during the read is detected next time.
func (t *transfer) newCursor(c *content) *cursor {
	if !t.following {
		return nil
	}
	return &cursor{info: c.info, edgeHash: c.edgeHash(c.info.Size())}
}

// complete fills in the cursor once w has all of c, which was read from start. It returns nil if the file needs no cursor.
func (next *cursor) complete(c *content, w *streams.Writer, start *cursor) *cursor {
	switch {
	case next == nil || w.Tail.Size < minCursorSize:
		return nil
	case c.truncated:
		// A frame can only be decompressed from its start.
		next.writer = start.writer
		next.offset = start.offset
	default:
		next.writer = w
		next.offset = c.info.Size()
	}
	return next
}

// edgeHash hashes the start and the end of the file's first size bytes.
func (c *content) edgeHash(size int64) uint64 {
	digest := xxhash.New()
	buf := make([]byte, min(edgeSize, size))
	for _, offset := range []int64{0, size - int64(len(buf))} {
		n, _ := c.handle.ReadAt(buf, offset) // a failure makes the edges differ
		_, _ = digest.Write(buf[:n])
	}
	return digest.Sum64()
}

// sendFromCursor sends the bytes that a file has gained since its cursor. If done is false, the file has to be read from its start.
func (t *transfer) sendFromCursor(ctx context.Context, c *content, tail contracts.Tail) (done bool, err error) {
	start := t.cursor
	switch {
	case start == nil || start.database != nil || tail.Subject != start.writer.Tail.Subject || !os.SameFile(c.info, start.info):
		return false, nil
	case c.stat == statOf(start.info):
		return true, nil
	case c.info.Size() <= start.info.Size() || c.edgeHash(start.info.Size()) != start.edgeHash:
		return false, nil
	}
	next := t.newCursor(c)
	if c.seek(start.offset) != nil {
		return false, nil
	}
	// Another importer may have stored some of it.
	w, _ := start.writer.Resume(tail, c)
	if w == nil {
		return false, nil
	}
	err = t.send(ctx, w, c, c.maxSize(), "", false)
	if err == nil {
		t.cursor = next.complete(c, w, start)
		return true, nil
	}
	// After a read error, try again from the start of the file, where the bytes may be readable.
	_, raced := errors.AsType[conflictError](err)
	_, fatal := errors.AsType[logError](err)
	return raced || fatal, err
}
