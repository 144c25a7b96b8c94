// Package bundle exports attempts as a bundle, checks what such a bundle says, and imports one.
// docs/sharing.md is the manual.
//
//	manifest.json, seal.json    see package seal
//	report.html                 for people
//	totals.json                 the observations over all attempts, and what they and the rules mean
//	attempts/ID/attempt.json    an [export.Attempt]
//	attempts/ID/events.jsonl    an [export.Event] on each line
//	attempts/ID/diff.patch      what it changed, if a study ran it
//	studies.jsonl               an [export.Study] on each line
//	samples.jsonl               a [contracts.Sample] on each line
//	sources/ID                  exact bytes, in an internal bundle
package bundle

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"path"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// Kind is the manifest's kind for a bundle of attempts.
const Kind = "attempts"

const (
	reportFile  = "report.html"
	totalsFile  = "totals.json"
	studiesFile = "studies.jsonl"
	samplesFile = "samples.jsonl"

	attemptsDir = "attempts/"
	attemptFile = "/attempt.json"
	eventsFile  = "/events.jsonl"
	diffFile    = "/diff.patch"
	sourcesDir  = "sources/"

	// maxJSONValue bounds the size of an attempt.json, and of one line of a JSONL file.
	maxJSONValue = 256 << 20
)

// totals is the content of totals.json.
type totals struct {
	Attempts     int                              `json:"attempts"`
	Observations map[string]contracts.Observation `json:"observations"`
	Definitions  []contracts.Definition           `json:"definitions"`
	Rules        []contracts.Rule                 `json:"rules"`
}

func (t *totals) isPeak(name string) bool {
	for _, d := range t.Definitions {
		if d.Name == name {
			return d.Peak
		}
	}
	return false
}

// add adds an attempt to the totals. An unknown value counts as lacking, and its reason stays in the attempt's own file.
func (t *totals) add(row *contracts.Attempt) {
	t.Attempts++
	for name, o := range row.Observations {
		o.Reason = ""
		o.Lacking = min(o.Lacking, 1)
		if o.Value == nil {
			o.Lacking = 1
		}
		t.Observations[name] = t.Observations[name].Plus(o, t.isPeak(name))
	}
}

// attemptIDs lists the attempts that have an attempt.json in a bundle.
func attemptIDs(b *seal.Bundle) (ids []string) {
	for _, f := range b.Files {
		if strings.HasPrefix(f.Path, attemptsDir) && strings.HasSuffix(f.Path, attemptFile) {
			ids = append(ids, path.Dir(f.Path[len(attemptsDir):]))
		}
	}
	return ids
}

func readJSON(files fs.FS, name string, into any) error {
	file, err := files.Open(name)
	if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if err := json.UnmarshalRead(io.LimitReader(file, maxJSONValue), into); err != nil {
		return fmt.Errorf("%s cannot be read: %w", name, err)
	}
	return nil
}

func readAttempt(b *seal.Bundle, id string) (*export.Attempt, error) {
	attempt := &export.Attempt{}
	err := readJSON(b, attemptsDir+id+attemptFile, attempt)
	if err == nil && (attempt.Row.ID != id || !secrets.IsULID(id)) {
		err = fmt.Errorf("%s%s%s is not that of its folder's attempt", attemptsDir, id, attemptFile)
	}
	return attempt, err
}

// line is the value on one line of a JSONL file, with the line's byte range.
type line[T any] struct {
	value          T
	offset, length int64
}

// readLines yields the values of a JSONL file. It yields nothing if the manifest does not list the file.
func readLines[T any](b *seal.Bundle, name string) iter.Seq2[*line[T], error] {
	return func(yield func(*line[T], error) bool) {
		file, err := b.Open(name)
		if err != nil {
			if !errors.Is(err, fs.ErrNotExist) {
				yield(nil, err)
			}
			return
		}
		defer func() { _ = file.Close() }()
		lines := bufio.NewScanner(file)
		lines.Buffer(nil, maxJSONValue)
		for offset, n := int64(0), 1; lines.Scan(); n++ {
			l := &line[T]{offset: offset, length: int64(len(lines.Bytes()))}
			if err := json.Unmarshal(lines.Bytes(), &l.value); err != nil {
				yield(nil, fmt.Errorf("%s:%d cannot be read: %w", name, n, err))
				return
			}
			offset += l.length + 1
			if !yield(l, nil) {
				return
			}
		}
		if err := lines.Err(); err != nil {
			yield(nil, fmt.Errorf("%s cannot be read: %w", name, err))
		}
	}
}

// writeLine writes a value on a line, and returns its length without the newline.
func writeLine(out io.Writer, value any) (int64, error) {
	data, err := streams.Encode(value)
	if err == nil {
		_, err = out.Write(append(data, '\n'))
	}
	return int64(len(data)), err
}
