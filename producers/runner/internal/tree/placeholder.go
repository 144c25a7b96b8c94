package tree

import (
	"bytes"
	"errors"
	"io"
	"slices"
)

// Placeholder stands in an archive for a value that must not be stored, or that will be another one when the files are made again.
type Placeholder struct {
	Name, Value string
	// TextOnly leaves the value in binary files, which a value of another length would break.
	TextOnly bool
}

func (p Placeholder) text() string { return "[ebo-placeholder:" + p.Name + "]" }

// replacer replaces strings in a stream. Of two that start at one place, the first in the list is replaced.
type replacer struct {
	replacements []replacement
	// used holds the names of the replacements that were made.
	used []string
}

type replacement struct {
	name     string
	from, to []byte
}

func hiding(placeholders []Placeholder, isText bool) *replacer {
	r := &replacer{}
	for _, p := range placeholders {
		if isText || !p.TextOnly {
			r.replacements = append(r.replacements, replacement{p.Name, []byte(p.Value), []byte(p.text())})
		}
	}
	return r
}

func restoring(placeholders []Placeholder) *replacer {
	r := &replacer{}
	for _, p := range placeholders {
		r.replacements = append(r.replacements, replacement{p.Name, []byte(p.text()), []byte(p.Value)})
	}
	return r
}

func (r *replacer) replace(text string) string {
	replaced, _ := r.appendReplaced(nil, []byte(text), len(text))
	return string(replaced)
}

// appendReplaced appends data up to an end, or to the end of a replacement that starts before that. It returns the rest too.
func (r *replacer) appendReplaced(out, data []byte, end int) (_, rest []byte) {
	for {
		first, at := -1, end
		for i, replacement := range r.replacements {
			found := bytes.Index(data[:min(len(data), max(at, 0)+len(replacement.from))], replacement.from)
			if found >= 0 && found < at {
				first, at = i, found
			}
		}
		out = append(out, data[:max(at, 0)]...)
		if first < 0 {
			return out, data[max(at, 0):]
		}
		replacement := r.replacements[first]
		if !slices.Contains(r.used, replacement.name) {
			r.used = append(r.used, replacement.name)
		}
		out = append(out, replacement.to...)
		data = data[at+len(replacement.from):]
		end -= at + len(replacement.from)
	}
}

// copy copies a stream with the replacements, and returns how many bytes it has written.
func (r *replacer) copy(w io.Writer, content io.Reader) (written int64, err error) {
	const chunk = 32 << 10
	longest := 0
	for _, replacement := range r.replacements {
		longest = max(longest, len(replacement.from))
	}
	var pending bytes.Buffer
	var out []byte
	for {
		_, err := io.CopyN(&pending, content, chunk)
		atEnd := errors.Is(err, io.EOF)
		if err != nil && !atEnd {
			return written, err
		}
		end := pending.Len()
		if !atEnd {
			end -= longest // the next chunk may complete a string
		}
		var rest []byte
		out, rest = r.appendReplaced(out[:0], pending.Bytes(), end)
		pending.Next(pending.Len() - len(rest))
		n, err := w.Write(out)
		written += int64(n)
		if err != nil || atEnd {
			return written, err
		}
	}
}
