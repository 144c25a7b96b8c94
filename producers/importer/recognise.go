package importer

import (
	"bytes"
	"io"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const (
	// firstHead is how much of a file is read to recognise it. If that is too
	// little, up to maxRecords records are looked at, however large.
	firstHead  = 32 << 10
	maxRecords = 200
	// maxPreamble is how far to look for a first record.
	maxPreamble = 1 << 20
)

const (
	errEmpty   skipped = "empty"
	errForeign skipped = "not a record of any harness that ebo knows"
	errUTF16   skipped = "UTF-16 text; save it as UTF-8"
	errArchive skipped = "an archive; unpack it"
)

// format is how a file is to be read.
type format struct {
	harness string
	framing contracts.Framing
}

// recognise reads as much of a file as it takes to tell its format, and returns that too,
// appended to the empty head.
func (t *transfer) recognise(r io.Reader, head []byte) (format, []byte, error) {
	opaque := format{t.binding.Harness, contracts.FramingBytes}
	if t.role == contracts.FileOpaque {
		return opaque, nil, nil
	}
	for size := firstHead; ; size *= 8 {
		head = slices.Grow(head, size-len(head))
		n, ended, err := fill(r, head[len(head):size])
		if head = head[:len(head)+n]; err != nil && len(head) == 0 {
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
		case !ended && records < maxRecords && size < jsonl.MaxRecord && (records > 0 || size < maxPreamble):
		case t.binding != contracts.Binding{}:
			return opaque, head, nil
		default:
			return format{}, nil, whyForeign(head)
		}
	}
}

// sniff returns the harness that claims one of the first records, and how many it looked at.
func (t *transfer) sniff(head []byte) (harness string, records int) {
	if t.role == contracts.FileOwn {
		return t.owner, 0
	}
	if isArchive(head) {
		return "", maxRecords // the lines in it may well be records
	}
	for record := range jsonl.Sniff(head) {
		for _, adapter := range t.Adapters {
			if adapter.Recognise(t.path, record) {
				return adapter.Harness().Name, records
			}
		}
		if records++; records == maxRecords {
			break
		}
	}
	return "", records
}

func whyForeign(head []byte) error {
	switch {
	case len(bytes.TrimSpace(head)) == 0:
		return errEmpty
	case bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff")):
		return errUTF16
	case isArchive(head):
		return errArchive
	}
	return errForeign
}

func isArchive(head []byte) bool {
	const tarMagicAt = 257
	return bytes.HasPrefix(head, []byte("PK\x03\x04")) || len(head) > tarMagicAt && head[tarMagicAt-1] == 0 && bytes.HasPrefix(head[tarMagicAt:], []byte("ustar"))
}

// fill reads until buf is full or r has ended.
func fill(r io.Reader, buf []byte) (n int, ended bool, err error) {
	if n, err = io.ReadFull(r, buf); err == io.EOF || err == io.ErrUnexpectedEOF {
		return n, true, nil
	}
	return n, false, err
}
