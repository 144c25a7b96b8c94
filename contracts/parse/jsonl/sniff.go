package jsonl

import (
	"bytes"
	"errors"
	"io"
	"iter"

	"github.com/go-json-experiment/json/jsontext"
)

// Fields are the top-level members of a record, as far as they could be read.
// A member that is null or cut off is present and empty.
type Fields map[string]Raw

// Has reports whether the record has all the named members.
func (f Fields) Has(names ...string) bool {
	for _, name := range names {
		if _, ok := f[name]; !ok {
			return false
		}
	}
	return true
}

// IsDocument reports whether a file that starts with head holds JSON values that
// lines do not delimit: an array of objects, or an object spread over lines.
func IsDocument(head []byte) bool {
	head = skipPreamble(head)
	if rest, ok := bytes.CutPrefix(head, []byte("[")); ok {
		return bytes.HasPrefix(trimStart(rest), []byte("{"))
	}
	line, rest, more := bytes.Cut(head, []byte("\n"))
	if !more || !bytes.HasPrefix(line, []byte("{")) || new(scanner).findEnd(line) >= 0 {
		return false
	}
	// The line is unfinished. If the next one starts a record, it was torn.
	return !bytes.HasPrefix(rest, []byte("{"))
}

// maxPreambleLines is how many lines a program may print before its document. A longer text may only be quoting one.
const maxPreambleLines = 5

// skipPreamble returns head without the messages that a program has printed before an indented object, such as
// "Loaded cached credentials." The last of them may lack its newline.
func skipPreamble(head []byte) []byte {
	head = trimStart(head)
	start := bytes.IndexByte(head, '{')
	if start <= 0 || head[0] == '[' {
		return head
	}
	preamble, rest := head[:start], head[start:]
	isMessages := bytes.Count(preamble, []byte("\n")) <= maxPreambleLines && !bytes.ContainsAny(preamble, "`\x00")
	isIndented := bytes.HasPrefix(rest, []byte("{\n")) || bytes.HasPrefix(rest, []byte("{\r\n"))
	if !isMessages || !isIndented || bytes.Contains(rest, []byte("\n{\"")) {
		return head
	}
	return rest
}

// Sniff yields the first records of a file that starts with head: its lines, its
// one object, or the elements of its array.
func Sniff(head []byte) iter.Seq[Fields] {
	return func(yield func(Fields) bool) {
		if IsDocument(head) {
			dec := newDecoder(skipPreamble(head))
			if dec.PeekKind() == '[' {
				_, _ = dec.ReadToken()
			}
			for dec.PeekKind() == '{' {
				if fields, complete := readFields(dec); !yield(fields) || !complete {
					return
				}
			}
			return
		}
		for line := range bytes.Lines(head) {
			line = trimStart(line)
			if bytes.HasPrefix(line, []byte("{")) {
				if fields, _ := readFields(newDecoder(line)); !yield(fields) {
					return
				}
			}
		}
	}
}

func newDecoder(data []byte) *jsontext.Decoder {
	data, _ = Finite(data)
	return jsontext.NewDecoder(bytes.NewBuffer(data), lenient)
}

func readFields(dec *jsontext.Decoder) (fields Fields, complete bool) {
	fields = Fields{}
	_, _ = dec.ReadToken()
	for dec.PeekKind() == '"' {
		token, err := dec.ReadToken()
		if err != nil {
			return fields, false
		}
		name := token.String()
		var value Raw
		err = value.UnmarshalJSONFrom(dec)
		if err == nil || errors.Is(err, io.ErrUnexpectedEOF) {
			fields[name] = value
		}
		if err != nil {
			return fields, false
		}
	}
	_, err := dec.ReadToken()
	return fields, err == nil
}
