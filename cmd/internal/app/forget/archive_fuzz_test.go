package forget

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"strings"
	"testing"
)

func FuzzTextIsFoundAfterAnyFile(f *testing.F) {
	var zipped, packed bytes.Buffer
	inner := zip.NewWriter(&zipped)
	member, _ := inner.Create("notes.txt")
	_, _ = member.Write([]byte("nothing of note"))
	_ = inner.Close()
	compressor := gzip.NewWriter(&packed)
	outer := tar.NewWriter(compressor)
	_ = outer.WriteHeader(&tar.Header{Name: "notes.zip", Size: int64(zipped.Len())})
	_, _ = outer.Write(zipped.Bytes())
	_, _ = outer.Close(), compressor.Close()
	f.Add(zipped.Bytes())
	f.Add(packed.Bytes())
	f.Add([]byte(`{"a":"\u0070lum%20\\n\ud83d\`))
	const phrase = "plum tree/9"
	text, err := ReadText(strings.NewReader(phrase))
	if err != nil {
		f.Fatal(err)
	}
	f.Fuzz(func(t *testing.T, file []byte) {
		s := &archiveSearch{text: text}
		if err := s.scan(strings.NewReader(string(file)+phrase), "", 0); err != nil || !s.found {
			t.Errorf("found: %v, %v", s.found, err)
		}
	})
}
