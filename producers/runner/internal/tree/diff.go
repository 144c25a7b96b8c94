package tree

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/rogpeppe/go-internal/diff"
)

// maxPatch is the size up to which a patch has the changed lines of text files. For other files it has only the names.
const maxPatch = 16 << 20

const modeLink = 0o120000

// gitMode returns a version's mode in git's format. It is zero for a folder, as for a file that does not exist.
func (v version) gitMode() int {
	switch {
	case !v.exists || v.mode.IsDir():
		return 0
	case v.isLink():
		return modeLink
	}
	return 0o100000 | int(normalizedMode(v.mode))
}

// Patch returns the changes that git would see, as a patch in its format, and in how many files they are.
func (c *Changes) Patch(ctx context.Context) (patch []byte, files int, err error) {
	var changes []change
	for _, change := range c.all {
		if change.before.mode.IsDir() {
			change.before = version{}
		}
		if change.after.mode.IsDir() {
			change.after = version{}
		}
		if !inGit(change.name) && (change.before.gitMode() != change.after.gitMode() || change.before.sum != change.after.sum) {
			changes = append(changes, change)
		}
	}
	// Existing files come first, and new files in order of depth, so that installed packages are the first to lose their
	// content when the patch is too large.
	rank := func(c change) int {
		if c.before.exists {
			return -1
		}
		return strings.Count(c.name, "/")
	}
	slices.SortStableFunc(changes, func(x, y change) int { return cmp.Compare(rank(x), rank(y)) })
	var out bytes.Buffer
	for _, file := range changes {
		if file.before.exists && file.after.exists && file.before.isLink() != file.after.isLink() {
			// In git's format, a file that becomes a link, or the reverse, is a deletion and an addition.
			err = c.writePatch(&out, change{name: file.name, before: file.before})
			file.before = version{}
		}
		if err = errors.Join(err, c.writePatch(&out, file), ctx.Err()); err != nil {
			return nil, 0, err
		}
	}
	return out.Bytes(), len(changes), nil
}

func (c *Changes) writePatch(out *bytes.Buffer, file change) (err error) {
	from := quoteName("a/" + file.name)
	to := quoteName("b/" + file.name)
	fmt.Fprintf(out, "diff --git %s %s\n", from, to)
	oldMode, newMode := file.before.gitMode(), file.after.gitMode()
	switch {
	case oldMode == 0:
		from = "/dev/null"
		fmt.Fprintf(out, "new file mode %o\n", newMode)
	case newMode == 0:
		to = "/dev/null"
		fmt.Fprintf(out, "deleted file mode %o\n", oldMode)
	case oldMode != newMode:
		fmt.Fprintf(out, "old mode %o\nnew mode %o\n", oldMode, newMode)
	}
	if file.before.sum == file.after.sum {
		return nil
	}
	if file.before.length < 0 || file.after.length < 0 || out.Len() > maxPatch {
		fmt.Fprintf(out, "Binary files %s and %s differ\n", from, to)
		return nil
	}
	before := make([]byte, file.before.length)
	after := []byte(nil)
	_, err = c.before.texts.ReadAt(before, file.before.offset)
	if err == nil && file.after.exists {
		after, err = readContent(filepath.Join(c.after.dir, file.name), file.after)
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
