package seal

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/producers/bundle/scrub"
)

// maxText bounds a file that is not JSON, as that is scanned in one piece.
const maxText = 64 << 20

// scanFile fails if a file holds anything that sanitizing should have removed. The error says where, and never shows the value.
func scanFile(s *scrub.Scrubber, files fs.FS, name string) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	scan := s.Locate
	switch path.Ext(name) {
	case ".json", ".jsonl", ".ndjson":
		return scanJSON(s, name, file)
	case ".html":
		scan = s.LocateInPage
	}
	var text strings.Builder
	if n, err := io.Copy(&text, io.LimitReader(file, maxText+1)); err != nil || n > maxText {
		return errors.Join(err, fmt.Errorf("%s cannot be scanned: a text may have %d MiB", name, maxText>>20))
	}
	if kind, line := scan(text.String()); kind != "" {
		return fmt.Errorf("%s:%d holds %s", name, line, kind.Phrase())
	}
	return nil
}

func scanJSON(s *scrub.Scrubber, name string, r io.Reader) error {
	dec := jsontext.NewDecoder(r)
	for value := 0; ; {
		if dec.StackDepth() == 0 {
			value++
		}
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return nil
		} else if err != nil {
			return fmt.Errorf("%s cannot be scanned: it is not JSON at byte %d", name, dec.InputOffset())
		}
		if token.Kind() != '"' {
			continue
		}
		kind := s.Scan(token.String())
		if kind == "" {
			continue
		}
		// The pointer may end with the very name that was found.
		pointer := dec.StackPointer()
		if s.Scan(pointer.LastToken()) != "" {
			pointer = pointer.Parent()
		}
		if path.Ext(name) != ".json" {
			name = fmt.Sprint(name, ":", value)
		}
		return fmt.Errorf("%s holds %s at %.200q", name, kind.Phrase(), string(pointer))
	}
}
