package importer

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/sqlite"
)

// A compressed file is refused once it has expanded to more than maxExpandedBytes and to more than maxExpansionRatio times its size.
const (
	maxExpandedBytes  = 1 << 30
	maxExpansionRatio = 1000
)

// codec is the way in which a file is compressed.
type codec int

const (
	uncompressed codec = iota
	gzipped
	zstandard
)

// content reads a file up to the size that it had when it was opened, and decompresses it.
type content struct {
	handle *os.File
	info   os.FileInfo
	stat   string
	codec  codec
	// isDatabase is set for an SQLite database that is not to be stored as it is.
	isDatabase bool
	reader     io.Reader
	// remaining is how many more bytes the file may expand to.
	remaining int64
	// truncated is set once a compressed stream has ended inside a frame.
	truncated bool
}

// openContent opens a file and detects its compression. Call seek before reading.
func openContent(f *file) (*content, error) {
	handle, err := os.Open(f.location)
	if err != nil {
		return nil, err
	}
	c := &content{handle: handle}
	if c.info, err = handle.Stat(); err != nil {
		c.close()
		return nil, err
	}
	if f.stat != "" {
		c.stat = statOf(c.info)
	}
	magic := make([]byte, len(sqlite.Magic))
	_, _ = handle.ReadAt(magic, 0) // an error here recurs in the first read
	switch {
	case f.role == contracts.FileOpaque: // it is stored as it is: nothing parses it, and its manifest has the digest of the raw file
	case string(magic) == sqlite.Magic:
		c.isDatabase = true
	case bytes.HasPrefix(magic, []byte{0x1f, 0x8b}):
		c.codec = gzipped
	// A zstd file may start with a frame that readers skip.
	case string(magic[:4]) == "\x28\xb5\x2f\xfd" || magic[0]&0xf0 == 0x50 && string(magic[1:4]) == "\x2a\x4d\x18":
		c.codec = zstandard
	}
	return c, nil
}

// seek starts reading at an offset in the file. In a compressed file, the offset must be the start of a frame.
func (c *content) seek(offset int64) (err error) {
	raw := io.NewSectionReader(c.handle, offset, c.info.Size()-offset)
	c.remaining = c.maxSize()
	c.truncated = false
	switch c.codec {
	case gzipped:
		c.reader, err = gzip.NewReader(raw)
		if errors.Is(err, io.ErrUnexpectedEOF) {
			c.reader = bytes.NewReader(nil)
			c.truncated = true
			err = nil
		}
	case zstandard:
		// Without concurrency, a decoder holds nothing that would have to be closed.
		c.reader, err = zstd.NewReader(raw, zstd.WithDecoderConcurrency(1))
	default:
		c.reader = raw
	}
	return err
}

// maxSize is the most bytes that the content may have.
func (c *content) maxSize() int64 {
	if c.codec == uncompressed {
		return c.info.Size()
	}
	return max(maxExpandedBytes, c.info.Size()*maxExpansionRatio)
}

func (c *content) close() { _ = c.handle.Close() }

// Read treats a truncated compressed stream as one that is still being written, and returns io.EOF for it.
func (c *content) Read(p []byte) (int, error) {
	n, err := c.reader.Read(p)
	c.remaining -= int64(n)
	switch {
	case c.remaining < 0:
		return n, fmt.Errorf("it expands to over 1 GiB and %d times its size; decompress it yourself if that is meant", maxExpansionRatio)
	case errors.Is(err, io.ErrUnexpectedEOF):
		c.truncated = true
		return n, io.EOF
	}
	return n, err
}
