package aggregate

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/query"
)

// canonicalDigest returns the digest of a document's JSON in the canonical form of RFC 8785. The observatory names documents by
// it.
func canonicalDigest(document any) (string, error) {
	data, err := json.Marshal(document)
	if err == nil {
		err = (*jsontext.Value)(&data).Canonicalize()
	}
	return query.Digest(data), err
}

func digestFile(path string) (string, error) {
	data, err := os.ReadFile(path)
	return query.Digest(data), err
}

// loader reads the files that a request names.
type loader struct {
	*Plan
	dir     string
	digests map[string]string
}

func (l *loader) path(name string) string {
	if filepath.IsAbs(name) {
		return name
	}
	return filepath.Join(l.dir, filepath.FromSlash(name))
}

// addInput records a file's digest for the lineage, and returns the file's path.
func (l *loader) addInput(name string) (path string, err error) {
	l.digests[name], err = digestFile(l.path(name))
	return l.path(name), err
}

func (l *loader) loadSources(s *query.AggregateSources) error {
	listed, err := l.readIndex(s)
	if err != nil {
		return err
	}
	l.Bundles = listed
	if len(listed) == 0 && s.Root != "" {
		l.Bundles = []string{l.path(s.Root)}
	}
	for _, file := range slices.Concat(s.Observations, s.Assertions) {
		if file.Bundle != "" {
			l.Bundles = append(l.Bundles, l.path(file.Bundle))
		}
	}
	slices.Sort(l.Bundles)
	l.Bundles = slices.Compact(l.Bundles)
	if len(l.Bundles) == 0 {
		return errors.New("sources names no bundles; give corpusRoot, or leave sources out to use the log")
	}
	if len(s.Observations) > 0 {
		l.Notes = append(l.Notes, "Observations are derived again from the bundles, so the files of observationSets are not read.")
	}
	if len(s.Assertions) > 0 {
		l.Notes = append(l.Notes, "An assertion's citations are found among its bundle's records. "+
			"The observatory's own events, and so its dataset's digest, are not checked.")
	}
	if err := l.loadAssertions(s.Assertions); err != nil {
		return err
	}
	return l.loadCalibrations(s.Calibrations)
}

// readIndex returns the bundles that the corpus index lists, if there is one.
func (l *loader) readIndex(s *query.AggregateSources) (bundles []string, err error) {
	if s.Index == "" {
		return nil, nil
	}
	data, err := os.ReadFile(l.path(s.Index))
	if errors.Is(err, fs.ErrNotExist) {
		l.Notes = append(l.Notes, "The corpus index does not exist, so all bundles under corpusRoot are read.")
		return nil, nil
	} else if err != nil {
		return nil, err
	}
	l.digests[s.Index] = query.Digest(data)
	for i, line := range bytes.Split(bytes.TrimPrefix(data, []byte("\ufeff")), []byte("\n")) {
		var entry struct {
			Kind   string `json:"manifestKind"`
			Path   string `json:"manifestPath"`
			Digest string `json:"manifestDigest"`
		}
		place := fmt.Sprintf("%s:%d", l.path(s.Index), i+1)
		switch {
		case len(bytes.TrimSpace(line)) > 0 && json.Unmarshal(line, &entry) != nil:
			return nil, fmt.Errorf("%s: not an entry of a corpus index; rebuild the index, or leave corpusIndex out", place)
		case entry.Kind != "run":
			continue
		case !filepath.IsLocal(filepath.FromSlash(entry.Path)):
			return nil, fmt.Errorf("%s: the manifest's path is not within corpusRoot", place)
		}
		manifest := filepath.Join(l.path(s.Root), filepath.FromSlash(entry.Path))
		if digest, err := digestFile(manifest); err != nil {
			return nil, fmt.Errorf("%s: %w", place, err)
		} else if digest != entry.Digest {
			return nil, fmt.Errorf("%s: %s has changed since it was indexed; rebuild the index, or leave corpusIndex out", place, entry.Path)
		}
		bundles = append(bundles, filepath.Dir(manifest))
	}
	return bundles, nil
}
