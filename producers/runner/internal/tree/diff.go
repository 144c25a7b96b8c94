package tree

import (
	"bytes"
	"cmp"
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// A patch has the changed lines of text files of up to maxText bytes, until the patch has reached maxPatch bytes. For other
// files it has only the names.
const (
	maxText  = 1 << 20
	maxPatch = 16 << 20
)

// Baseline is a snapshot of a folder, without git's own files.
type Baseline struct {
	dir   string
	files map[string]version
	// texts is a temporary file with the content of each text file, so that the content is not kept in memory.
	texts *os.File
}

// version is the state of a file or a link. Its mode is in git's format, and is zero if the file does not exist.
type version struct {
	mode int
	sum  [sha256.Size]byte
	// offset and length locate the content in Baseline.texts. The length is -1 for a binary or very large file.
	offset, length int64
}

const modeLink = 0o120000

// readVersion returns an entry's version, and its content if that is text.
func readVersion(e entry) (v version, text []byte, err error) {
	v.mode = 0o100000 | int(normalizedMode(e.Mode()))
	v.length = -1
	switch {
	case e.isLink():
		var link string
		link, err = os.Readlink(e.path)
		v.mode = modeLink
		text = []byte(link)
	case e.Size() <= maxText:
		text, err = os.ReadFile(e.path)
	default:
		digest := sha256.New()
		err = withFile(e.path, func(r io.Reader) error { _, err := io.Copy(digest, r); return err })
		digest.Sum(v.sum[:0])
		return v, nil, err
	}
	v.sum = sha256.Sum256(text)
	if bytes.IndexByte(text, 0) >= 0 {
		return v, nil, err
	}
	v.length = int64(len(text))
	return v, text, err
}

// NewBaseline takes a snapshot of a folder, and keeps the text files' content in the file at store. The baseline must be closed.
func NewBaseline(ctx context.Context, dir, store string) (*Baseline, error) {
	texts, err := os.Create(store)
	if err != nil {
		return nil, err
	}
	b := &Baseline{dir: dir, files: map[string]version{}, texts: texts}
	offset := int64(0)
	if err := walk(ctx, dir, SkipGit, func(e entry) error {
		if e.IsDir() {
			return nil
		}
		v, text, err := readVersion(e)
		v.offset = offset
		offset += int64(len(text))
		b.files[e.name] = v
		_, writeErr := texts.Write(text)
		return errors.Join(err, writeErr)
	}); err != nil {
		b.Close()
		return nil, err
	}
	return b, nil
}

// Close releases the baseline's file.
func (b *Baseline) Close() { _ = b.texts.Close() }

type change struct {
	current       entry
	before, after version
}

// Diff returns what has changed in the folder as a patch in git's format, and in how many files.
func (b *Baseline) Diff(ctx context.Context) (patch []byte, files int, err error) {
	changes, err := b.changes(ctx)
	if err != nil {
		return nil, 0, err
	}
	// Existing files come first, and new files in order of depth, so that installed packages are the first to lose their
	// content when the patch is too large.
	rank := func(c change) int {
		if c.before.mode != 0 {
			return -1
		}
		return strings.Count(c.current.name, "/")
	}
	slices.SortFunc(changes, func(x, y change) int {
		return cmp.Or(cmp.Compare(rank(x), rank(y)), strings.Compare(x.current.name, y.current.name))
	})
	var out bytes.Buffer
	for _, c := range changes {
		typeChanged := c.before.mode != 0 && c.after.mode != 0 && (c.before.mode == modeLink) != (c.after.mode == modeLink)
		if typeChanged {
			// In git's format, a file that becomes a link, or the reverse, is a deletion and an addition.
			err = b.write(&out, change{current: c.current, before: c.before})
			c.before = version{}
		}
		if err = errors.Join(err, b.write(&out, c), ctx.Err()); err != nil {
			return nil, 0, err
		}
	}
	return out.Bytes(), len(changes), nil
}

func (b *Baseline) changes(ctx context.Context) (all []change, err error) {
	seen := map[string]bool{}
	if info, err := os.Lstat(b.dir); err == nil && info.IsDir() { // else the agent has deleted it
		if err := walk(ctx, b.dir, SkipGit, func(e entry) error {
			if e.IsDir() {
				return nil
			}
			seen[e.name] = true
			after, _, err := readVersion(e)
			if before := b.files[e.name]; before.mode != after.mode || before.sum != after.sum {
				all = append(all, change{e, before, after})
			}
			return err
		}); err != nil {
			return nil, err
		}
	}
	for name, before := range b.files {
		if !seen[name] {
			all = append(all, change{current: entry{name: name}, before: before})
		}
	}
	return all, nil
}

func (b *Baseline) write(out *bytes.Buffer, c change) (err error) {
	from := quoteName("a/" + c.current.name)
	to := quoteName("b/" + c.current.name)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	switch {
	case c.before.mode == 0:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %o\n", c.after.mode)
	case c.after.mode == 0:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %o\n", c.before.mode)
	case c.before.mode != c.after.mode:
		fmt.Fprintf(out, "old mode %o\nnew mode %o\n", c.before.mode, c.after.mode)
	}
	if c.before.sum == c.after.sum {
		return nil
	}
	if c.before.length < 0 || c.after.length < 0 || out.Len() > maxPatch {
		fmt.Fprintf(out, "Binary files %s and %s differ\n", from, to)
		return nil
	}
	before := make([]byte, c.before.length)
	after := []byte(nil)
	_, err = b.texts.ReadAt(before, c.before.offset)
	if err == nil && c.after.mode != 0 {
		_, after, err = readVersion(c.current)
	}
	// Drop the first line, which is the diff package's own header.
	_, hunks, _ := bytes.Cut(diff.Diff(from, before, to, after), []byte("\n"))
	out.Write(hunks)
	return err
}

// quoteName quotes a name as git does, so that no name can be mistaken for a line of the patch.
func quoteName(name string) string {
	var escaped strings.Builder
	for _, c := range []byte(name) {
		if c < ' ' || c == '"' || c == '\\' || c == 0x7f {
			fmt.Fprintf(&escaped, `\%03o`, c)
		} else {
			escaped.WriteByte(c)
		}
	}
	if escaped.Len() == len(name) && !strings.Contains(name, " ") {
		return name
	}
	return `"` + escaped.String() + `"`
}
