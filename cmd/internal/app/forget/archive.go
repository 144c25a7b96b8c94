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
	// maxZip is lower, as a zip file is read from its end, and no temporary file may hold the text.
	maxZip = 512 << 20
)

// search looks for a text in some bytes, and in all that is compressed or archived in them.
type search struct {
	text  *Text
	found bool
	// unread says of each part that could not be unpacked why that is so.
	unread   []string
	unpacked int64
}

// in searches a file to its end, or until the text is found. The name is its path in the archives around it.
func (s *search) in(r io.Reader, name string, nesting int) error {
	f := &finder{text: s.text}
	file := bufio.NewReader(io.TeeReader(r, f))
	head, _ := file.Peek(512) // a failure shows again below
	if err := s.unpack(file, head, name, nesting); err != nil && !s.found {
		s.unread = append(s.unread, strings.TrimPrefix(fmt.Sprintf("%s: %v", name, err), ": "))
	}
	if s.found {
		return nil
	}
	_, err := io.Copy(io.Discard, file)
	s.found = f.finish()
	return err
}

func (s *search) unpack(file io.Reader, head []byte, name string, nesting int) error {
	starts := func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) }
	inner := func(r io.Reader, member string) error {
		if nesting == maxNesting {
			return fmt.Errorf("it has archives more than %d deep", maxNesting)
		}
		return s.in(&limited{r, s}, strings.Trim(name+"/"+member, "/"), nesting+1)
	}
	switch {
	case len(head) > 262 && string(head[257:262]) == "ustar":
		return s.inTar(file, inner)
	case starts("PK\x03\x04"):
		return s.inZip(file, inner)
	case starts("\x1f\x8b"):
		r, err := gzip.NewReader(file)
		if err != nil {
			return err
		}
		return inner(r, "")
	case starts("\x28\xb5\x2f\xfd"):
		r, err := zstd.NewReader(file, zstd.WithDecoderConcurrency(1))
		if err != nil {
			return err
		}
		defer r.Close()
		return inner(r, "")
	case starts("BZh") && len(head) > 10 && string(head[4:10]) == "1AY&SY":
		return inner(bzip2.NewReader(file), "")
	case starts("\x78\x01") || starts("\x78\x5e") || starts("\x78\x9c") || starts("\x78\xda"):
		// Git's loose objects are such files. As other files may start like this, a failure means nothing.
		if r, err := zlib.NewReader(file); err == nil {
			_ = inner(r, "")
		}
		return nil
	}
	for magic, format := range unknownFormats {
		if starts(magic) {
			return fmt.Errorf("ebo cannot unpack %s", format)
		}
	}
	return nil
}

var unknownFormats = map[string]string{
	"\xfd7zXZ\x00": "xz", "7z\xbc\xaf\x27\x1c": "7z", "Rar!\x1a\x07": "RAR", "\x04\x22\x4d\x18": "LZ4", "PACK\x00\x00\x00": "git's packs",
}

func (s *search) inTar(file io.Reader, member func(io.Reader, string) error) error {
	for archive := tar.NewReader(file); !s.found; {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return err
		}
		if err := member(archive, header.Name); err != nil {
			return err
		}
	}
	return nil
}

func (s *search) inZip(file io.Reader, member func(io.Reader, string) error) error {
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
	var failure error
	for _, entry := range archive.File {
		r, err := entry.Open()
		if err == nil {
			err = errors.Join(member(r, entry.Name), r.Close())
		}
		if s.found {
			return nil
		} else if errors.Is(err, errTooLarge) {
			return err
		}
		failure = cmp.Or(failure, err)
	}
	return failure
}

var errTooLarge = fmt.Errorf("it unpacks to over %d GiB", maxUnpacked>>30)

// limited counts what a search unpacks.
type limited struct {
	io.Reader
	search *search
}

func (l *limited) Read(p []byte) (int, error) {
	if l.search.unpacked > maxUnpacked {
		return 0, errTooLarge
	}
	n, err := l.Reader.Read(p)
	l.search.unpacked += int64(n)
	return n, err
}
