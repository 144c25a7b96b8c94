package seal

import (
	"archive/tar"
	"bufio"
	"cmp"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/klauspost/compress/gzip"
)

// An archive is refused if it expands to more than maxExpanded bytes and more than maxExpansion times its size,
// or if it has more than maxEntries entries.
const (
	maxExpanded  = 256 << 20
	maxExpansion = 200
	maxEntries   = 2_000_000
)

// archiveName reports whether a path names an archive, and returns the name of the folder inside it.
func archiveName(file string) (top string, ok bool) {
	name := filepath.Base(file)
	for _, ending := range []string{".tar.gz", ".tgz"} {
		if strings.HasSuffix(strings.ToLower(name), ending) {
			return cmp.Or(strings.Trim(name[:len(name)-len(ending)], "."), "bundle"), true
		}
	}
	return "", false
}

// pack writes an archive that reveals nothing about the machine: its files have no owner and no time.
func pack(to, top string, files fs.FS) error {
	file, err := os.OpenFile(to, os.O_RDWR|os.O_CREATE|os.O_EXCL, 0o600)
	if err != nil {
		return err
	}
	buffered := bufio.NewWriterSize(file, 64<<10)
	zipped := gzip.NewWriter(buffered)
	zipped.Comment = commentPrefix + strings.Repeat("0", 2*sha256.Size) // room for the digest
	archive := tar.NewWriter(zipped)
	add := func(name string) error {
		in, err := files.Open(name)
		if err != nil {
			return err
		}
		defer func() { _ = in.Close() }()
		info, err := in.Stat()
		if err == nil {
			err = archive.WriteHeader(&tar.Header{Name: top + "/" + name, Size: info.Size(), Mode: 0o600})
		}
		if err == nil {
			_, err = io.Copy(archive, in)
		}
		return err
	}
	writeHeader := func() error {
		head, err := expectedHeader(file)
		if err == nil {
			_, err = file.WriteAt([]byte(head), 0)
		}
		return err
	}
	walkErr := fs.WalkDir(files, ".", func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		return add(name)
	})
	// Every step runs, in this order, so that the file is closed after an error too.
	return cmp.Or(walkErr, archive.Close(), zipped.Close(), buffered.Flush(), writeHeader(), file.Sync(), file.Close())
}

// errUnsafePath is the error for an entry that lies outside the bundle, or that could lead outside, as a link can.
var errUnsafePath = errors.New("leaves the bundle, or is no ordinary file")

// walkArchive calls visit for each file of an archive, and stops at the first error.
func walkArchive(from string, visit func(name string, content io.Reader) error) error {
	file, err := os.Open(from)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := checkHeader(file); err != nil {
		return err
	}
	zipped, err := gzip.NewReader(file)
	if err != nil {
		return errors.New("it is neither a folder nor a .tar.gz")
	}
	limited := &io.LimitedReader{R: zipped, N: max(maxExpanded, info.Size()*maxExpansion)}
	archive := tar.NewReader(limited)
	room := limited.N
	for range maxEntries {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			// The checksum lies at the very end.
			_, err = io.Copy(io.Discard, limited)
			if err == nil && limited.N > 0 {
				return nil
			}
		}
		if header != nil {
			room -= min(header.Size, room) // a sparse file is larger than its bytes in the archive
		}
		switch {
		case limited.N <= 0 || room <= 0:
			return fmt.Errorf("it expands to over %d MiB and %d times its size; unpack it yourself if that is meant", maxExpanded>>20, maxExpansion)
		case err != nil:
			return fmt.Errorf("the archive is damaged: %w", err)
		case header.Typeflag == tar.TypeDir || header.Typeflag == tar.TypeXGlobalHeader:
		case header.Typeflag != tar.TypeReg || !filepath.IsLocal(header.Name):
			return fmt.Errorf("the path %.100q %w", header.Name, errUnsafePath)
		default:
			if err := visit(path.Clean(header.Name), archive); err != nil {
				return err
			}
		}
	}
	return fmt.Errorf("it has over %d entries", maxEntries)
}

// unpack writes an archive's files into a folder. It fails if a name occurs twice.
func unpack(from, into string) error {
	return walkArchive(from, func(name string, content io.Reader) error {
		to := filepath.Join(into, filepath.FromSlash(name))
		if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
			return err
		}
		file, err := os.OpenFile(to, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o600)
		if err == nil {
			_, err = io.Copy(file, content)
			err = cmp.Or(err, file.Close())
		}
		if err != nil {
			return fmt.Errorf("unpack %.100q: %w", name, cmp.Or(errors.Unwrap(err), err))
		}
		return nil
	})
}
