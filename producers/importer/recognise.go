package importer

import (
	"bytes"
	"io"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	// initialHeadBytes is how much of a file is first read to recognise it. If that is not enough, up to maxSniffedRecords
	// records are read, however large they are.
	initialHeadBytes  = 32 << 10
	maxSniffedRecords = 200
	// maxPreamble is how far to look for a first record.
	maxPreamble = 1 << 20
)

const (
	errEmpty        skipError = "empty"
	errUnrecognised skipError = "not a record of any harness that ebo knows"
	errUTF16        skipError = "UTF-16 text; save it as UTF-8"
	errArchive      skipError = "an archive; unpack it"
)

// format is how a file is to be read.
type format struct {
	harness string
	framing contracts.Framing
}

// recognise reads as much of a file as is needed to detect its format. It appends the bytes that it has read to head, which
// must be empty, and returns them too.
func (t *transfer) recognise(r io.Reader, head []byte) (format, []byte, error) {
	opaque := format{t.binding.Harness, contracts.FramingBytes}
	if t.role == contracts.FileOpaque {
		return opaque, nil, nil
	}
	for size := initialHeadBytes; ; size *= 8 {
		head = slices.Grow(head, size-len(head))
		n, ended, err := fill(r, head[len(head):size])
		head = head[:len(head)+n]
		if err != nil && len(head) == 0 {
			return format{}, nil, err
		}
		harness, records := t.sniff(head)
		switch {
		case harness != "" && jsonl.IsDocument(head):
			return format{harness, contracts.FramingDocument}, head, nil
		case harness != "":
			return format{harness, contracts.FramingLines}, head, nil
		case err != nil:
			return format{}, nil, err
		case !ended && records < maxSniffedRecords && size < jsonl.MaxRecord && (records > 0 || size < maxPreamble):
			// Read more.
		case t.binding != contracts.Binding{}:
			return opaque, head, nil
		default:
			return format{}, nil, unrecognisedReason(head)
		}
	}
}

// sniff returns the harness whose adapter recognises one of the first records, and how many records it has tried.
func (t *transfer) sniff(head []byte) (harness string, records int) {
	if t.role == contracts.FileOwn {
		return t.harness, 0
	}
	if isArchive(head) {
		return "", maxSniffedRecords // an uncompressed archive may contain lines that look like records
	}
	for record := range jsonl.Sniff(head) {
		for _, adapter := range t.Adapters {
			if adapter.Recognise(t.path, record) {
				return adapter.Harness().Name, records
			}
		}
		records++
		if records == maxSniffedRecords {
			break
		}
	}
	return "", records
}

func unrecognisedReason(head []byte) error {
	switch {
	case len(bytes.TrimSpace(head)) == 0:
		return errEmpty
	case bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")):
		return errUTF16
	case isArchive(head):
		return errArchive
	}
	return errUnrecognised
}

func isArchive(head []byte) bool {
	const tarMagicAt = 257
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || len(head) > tarMagicAt && head[tarMagicAt-1] == 0 && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar"))
}

// fill reads until buf is full or r has ended.
func fill(r io.Reader, buf []byte) (n int, ended bool, err error) {
	n, err = io.ReadFull(r, buf)
	if err == io.EOF || err == io.ErrUnexpectedEOF {
		return n, true, nil
	}
	return n, false, err
}
