package main

import (
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"fmt"
	"io"
	"os"
	"regexp"
	"strings"

	"github.com/klauspost/compress/zstd"
	"github.com/rogpeppe/go-internal/testscript"
)

// compressor makes the commands gzip FROM TO and zstd FROM TO.
func compressor(open func(io.Writer) io.WriteCloser) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if negated || len(args) != 2 {
			ts.Fatalf("usage: gzip|zstd FROM TO")
		}
		var packed bytes.Buffer
		w := open(&packed)
		_, _ = w.Write([]byte(ts.ReadFile(args[0])))
		ts.Check(w.Close())
		ts.Check(os.WriteFile(ts.MkAbs(args[1]), packed.Bytes(), 0o600))
	}
}

var (
	gzipFile = compressor(func(w io.Writer) io.WriteCloser { return gzip.NewWriter(w) })
	zstdFile = compressor(func(w io.Writer) io.WriteCloser { z, _ := zstd.NewWriter(w); return z })
)

// join TO FROM… writes files one after another, each without its last newline.
func joinFiles(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) < 2 {
		ts.Fatalf("usage: join TO FROM…")
	}
	var joined []byte
	for _, name := range args[1:] {
		joined = append(joined, strings.TrimSuffix(ts.ReadFile(name), "\n")...)
	}
	ts.Check(os.WriteFile(ts.MkAbs(args[0]), joined, 0o600))
}

// digest FILE MANIFEST puts a file's SHA-256 in the place of the manifest's.
func digestInto(ts *testscript.TestScript, negated bool, args []string) {
	if negated || len(args) != 2 {
		ts.Fatalf("usage: digest FILE MANIFEST")
	}
	digest := fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(ts.ReadFile(args[0]))))
	manifest := regexp.MustCompile(`sha256:\w+`).ReplaceAllString(ts.ReadFile(args[1]), digest)
	ts.Check(os.WriteFile(ts.MkAbs(args[1]), []byte(manifest), 0o600))
}
