package forget

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"compress/zlib"
	"encoding/base64"
	"encoding/binary"
	"fmt"
	"io"
	"net/url"
	"strings"
	"testing"
	"testing/iotest"
	"unicode/utf16"

	"github.com/go-json-experiment/json"
	"github.com/klauspost/compress/zstd"
)

const secret = `p@ss/"wö\rd+<😀>&0123`

func textOf(t *testing.T, input string) *Text {
	t.Helper()
	text, err := ReadText(strings.NewReader(input))
	if err != nil {
		t.Fatal(err)
	}
	return text
}

func quoted(s string, times int) string {
	for range times {
		data, _ := json.Marshal(s)
		s = string(data)
	}
	return s
}

func codeUnits(s string) (escaped string) {
	for _, unit := range utf16.Encode([]rune(s)) {
		escaped += fmt.Sprintf(`\u%04X`, unit)
	}
	return escaped
}

func utf16LE(s string) string {
	data, _ := binary.Append(nil, binary.LittleEndian, utf16.Encode([]rune(s)))
	return string(data)
}

func encodings(s string) map[string]string {
	all := map[string]string{
		"plain": s, "JSON": quoted(s, 1), "JSON five times": quoted(s, 5), "escaped slash": strings.ReplaceAll(quoted(s, 1), "/", `\/`),
		"code units": codeUnits(s), "code units in JSON in JSON": quoted(codeUnits(s), 2),
		"query": url.QueryEscape(s), "path in JSON": quoted(url.PathEscape(s), 1), "UTF-16": utf16LE(s), "JSON in UTF-16": utf16LE(codeUnits(s)),
	}
	for _, before := range []string{"", "u", "u:"} {
		all["base64 after "+before] = base64.StdEncoding.EncodeToString([]byte(before + s + "!"))
	}
	return all
}

func TestATextIsFoundInEveryEncodingAndASimilarOneIsNot(t *testing.T) {
	text, near := textOf(t, secret), encodings(strings.Replace(secret, "ss/", "sz/", 1))
	for name, encoded := range encodings(secret) {
		if !text.foundInString(`100% \q \u12 ` + encoded + ` %4\`) {
			t.Errorf("%s: it is missed in %q", name, encoded)
		}
		far := strings.Repeat("x", 2000)
		if !text.foundInString(far + `\\n` + far + encoded + far + `\\t` + far) {
			t.Errorf("%s: it is missed far from other escapes", name)
		}
		if text.foundInString(near[name]) {
			t.Errorf("%s: it is found in %q", name, near[name])
		}
	}
}

func TestTheInputIsReadAsPeopleGiveIt(t *testing.T) {
	for _, input := range []string{"one\ntwo key\n", "one\r\ntwo key\r\n", "\ufeffone\ntwo key", utf16LE("\ufeffone\r\ntwo key\r\n"), `one\ntwo key`} {
		if !textOf(t, input).foundInString(`"one\ntwo key"`) {
			t.Errorf("%q is not found", input)
		}
	}
	for _, input := range []string{"", " \n", "short\n", strings.Repeat("x", maxText+1)} {
		if _, err := ReadText(strings.NewReader(input)); err == nil {
			t.Errorf("%.20q is taken", input)
		}
	}
}

func TestATextIsFoundWhereverWritesDivideIt(t *testing.T) {
	text, encoded := textOf(t, secret), quoted(codeUnits(secret), 3)
	filler := bytes.Repeat([]byte("."), 300<<10)
	for cut := 0; cut <= len(encoded); cut += 7 {
		f := &streamMatcher{text: text}
		_, _ = f.Write(append(filler, encoded[:cut]...))
		_, _ = f.Write(append([]byte(encoded[cut:]), filler...))
		if !f.finish() {
			t.Errorf("it is missed with a cut after %d bytes", cut)
		}
	}
}

func packed(format, content string) string {
	var out bytes.Buffer
	var w io.Closer
	var member io.Writer
	switch format {
	case "gzip":
		w = gzip.NewWriter(&out)
	case "zlib":
		w = zlib.NewWriter(&out)
	case "zstd":
		w, _ = zstd.NewWriter(&out)
	case "zip":
		archive := zip.NewWriter(&out)
		_, _ = archive.Create("empty")
		member, _ = archive.Create("member")
		w = archive
	case "tar":
		archive := tar.NewWriter(&out)
		_ = archive.WriteHeader(&tar.Header{Name: "member", Size: int64(len(content))})
		w = archive
	}
	if member == nil {
		member = w.(io.Writer)
	}
	_, _ = io.WriteString(member, content)
	_ = w.Close()
	return out.String()
}

func TestATextIsFoundInArchivesWithinArchives(t *testing.T) {
	for _, formats := range []string{"gzip", "zlib", "zstd", "zip", "gzip tar", "zip tar zstd zip tar"} {
		for content, want := range map[string]bool{secret: true, "harmless": false} {
			// Its halves come before it, so that it is not stored as it is.
			content = strings.Repeat("1"+secret[:12]+"2"+secret[12:], 100) + "1" + content
			for format := range strings.FieldsSeq(formats) {
				content = packed(format, content)
			}
			s := archiveSearch{text: textOf(t, secret)}
			if s.text.foundInString(content) {
				t.Fatalf("%s: the text can be read without unpacking", formats)
			}
			err := s.scan(iotest.HalfReader(strings.NewReader(content)), "", 0)
			if err != nil || s.found != want || len(s.unsearched) > 0 {
				t.Errorf("%s: found is %v, want %v; unread: %q, %v", formats, s.found, want, s.unsearched, err)
			}
		}
	}
}

func TestWhatCannotBeUnpackedIsNamed(t *testing.T) {
	deep := "harmless"
	for range maxNesting + 1 {
		deep = packed("gzip", deep)
	}
	for content, want := range map[string]string{
		packed("tar", "\xfd7zXZ\x00 packed"): "member: ebo cannot unpack xz",
		packed("gzip", "harmless")[:15]:      "unexpected EOF",
		deep:                                 "more than 8 deep",
	} {
		s := archiveSearch{text: textOf(t, secret)}
		if err := s.scan(strings.NewReader(content), "", 0); err != nil || s.found || !strings.Contains(strings.Join(s.unsearched, "\n"), want) {
			t.Errorf("got %q and %v, want %q", s.unsearched, err, want)
		}
	}
}

func TestRedactingKeepsTheRestOfAFact(t *testing.T) {
	text := textOf(t, "key-123456")
	for value, want := range map[string]string{
		`{"note":"use key-123456 here","n":1.50}`: `{"note":"use [erased] here","n":1.50}`,
		`{"key-123456":["a \\u006bey-123456"]}`:   `{"[erased]":["[erased]"]}`,
		`not JSON: key-123456`:                    ``,
	} {
		if got := redactJSON([]byte(value), text); string(got) != want {
			t.Errorf("%s gives %s, want %s", value, got, want)
		}
	}
	if got := redactJSON([]byte(`{"n":1234567}`), textOf(t, "1234567")); got != nil {
		t.Errorf("a number is left in %s", got)
	}
}
