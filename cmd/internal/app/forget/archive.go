package forget

import (
	"archive/tar"
	"archive/zip"
	"bufio"
	"bytes"
	"cmp"
	"compress/bzip2"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zlib"
	"github.com/klauspost/compress/zstd"
)

// The limits of a search within one source or blob.
const (
	maxNesting  = 8
	maxUnpacked = 16 << 30
	// maxZip is lower because a zip file must be held in memory: it is read from its end,
	// and the text must never be written to a temporary file.
	maxZip = 512 << 20
)

// archiveSearch looks for a text in a file, and in any compressed data or archives inside it.
type archiveSearch struct {
	text  *Text
	found bool
	// unsearched names each part that could not be unpacked, with the reason.
	unsearched []string
	unpacked   int64
}

// scan searches a file to its end, or until the text is found. The name is its path in the archives around it.
func (s *archiveSearch) scan(r io.Reader, name string, nesting int) error {
	f := &streamMatcher{text: s.text}
	file := bufio.NewReader(io.TeeReader(r, f))
	head, _ := file.Peek(512) // a read error recurs in the copy below
	if err := s.unpack(file, head, name, nesting); err != nil && !s.found {
		s.unsearched = append(s.unsearched, strings.TrimPrefix(fmt.Sprintf("%s: %v", name, err), ": "))
	}
	if s.found {
		return nil
	}
	_, err := io.Copy(io.Discard, file)
	s.found = f.finish()
	return err
}

func (s *archiveSearch) unpack(file io.Reader, head []byte, name string, nesting int) error {
	hasMagic := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	scanMember := func(r io.Reader, member string) error {
		if nesting == maxNesting {
			return fmt.Errorf("it has archives more than %d deep", maxNesting)
		}
		return s.scan(&countingReader{r, s}, strings.Trim(name+"/"+member, "/"), nesting+1)
	}
	switch {
	case len(head) > 262 && string(head[257:262]) == "ustar":
		return s.inTar(file, scanMember)
	case hasMagic("PK\x03\x04"):
		return s.inZip(file, scanMember)
	case hasMagic("\x1f\x8b"):
		r, err := gzip.NewReader(file)
		if err != nil {
			return err
		}
		return scanMember(r, "")
	case hasMagic("\x28\xb5\x2f\xfd"):
		r, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer r.Close()
		return scanMember(r, "")
	case hasMagic("BZh") && len(head) > 10 && string(head[4:10]) == "1AY&SY":
		return scanMember(bzip2.NewReader(file), "")
	case hasMagic("\x78\x01") || hasMagic("\x78\x5e") || hasMagic("\x78\x9c") || hasMagic("\x78\xda"):
		// Git's loose objects are such files. Other files may start with these bytes too, so a failure is not reported.
		if r, err := zlib.NewReader(file); err == nil {
			_ = scanMember(r, "")
		}
		return nil
	}
	for magic, format := range unknownFormats {
		if hasMagic(magic) {
			return fmt.Errorf("ebo cannot unpack %s", format)
		}
	}
	return nil
}

var unknownFormats = map[string]string{
	"\xfd7zXZ\x00": "xz", "7z\xbc\xaf\x27\x1c": "7z", "Rar!\x1a\x07": "RAR", "\x04\x22\x4d\x18": "LZ4", "PACK\x00\x00\x00": "git's packs",
}

func (s *archiveSearch) inTar(file io.Reader, scanMember func(io.Reader, string) error) error {
	for archive := tar.NewReader(file); !s.found; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := scanMember(archive, header.Name); err != nil {
			return err
		}
	}
	return nil
}

func (s *archiveSearch) inZip(file io.Reader, scanMember func(io.Reader, string) error) error {
	data, err := io.ReadAll(io.LimitReader(file, maxZip+1))
	if err != nil {
		return err
	} else if len(data) > maxZip {
		return fmt.Errorf("it is a zip file of over %d MiB", maxZip>>20)
	}
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return err
	}
	var firstErr error
	for _, entry := range archive.File {
		r, err := entry.Open()
		if err == nil {
			err = errors.Join(scanMember(r, entry.Name), r.Close())
		}
		if s.found {
			return nil
		} else if errors.Is(err, errTooLarge) {
			return err
		}
		firstErr = cmp.Or(firstErr, err)
	}
	return firstErr
}

var errTooLarge = fmt.Errorf("it unpacks to over %d GiB", maxUnpacked>>30)

// countingReader counts the bytes that a search unpacks, and fails once they exceed the limit.
type countingReader struct {
	io.Reader
	search *archiveSearch
}

func (l *countingReader) Read(p []byte) (int, error) {
	if l.search.unpacked > maxUnpacked {
		return 0, errTooLarge
	}
	n, err := l.Reader.Read(p)
	l.search.unpacked += int64(n)
	return n, err
}
