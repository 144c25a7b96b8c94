package aggregate

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// maxAssertions keeps a plan within one message.
const maxAssertions = 10_000

// assertionFile has the fields of an ebo.behavior-assertion/v1 that ebo reads.
type assertionFile struct {
	ID, RunID, AttemptID string
	Behavior             struct{ VocabularyVersion, CategoryID, DimensionID string }
	Rubric, Evaluator    struct{ ID, Version, ConfigurationDigest string }
	Judgment             struct {
		Disposition string
		Assessment  contracts.Assessment
		Citations   []struct {
			NativeReference struct{ ArtifactID, RecordLocator string }
		}
	}
}

// manifestFile has the fields of a run bundle's manifest that an assertion is validated against.
type manifestFile struct {
	Run, Attempt struct{ ID string }
	Evidence     []struct{ ID, RelativePath string }
}

// readJSON reads a file that the observatory wrote, and returns the digest of its canonical JSON.
func readJSON(path, schema string, into any) (digest string, err error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return "", err
	}
	var head struct{ SchemaVersion string }
	value := jsontext.Value(bytes.TrimPrefix(data, []byte("\ufeff")))
	if value.Canonicalize() != nil || decode(value, &head) != nil || head.SchemaVersion != schema || decode(value, into) != nil {
		return "", fmt.Errorf("%s is not JSON with the schema %s", path, schema)
	}
	return query.Digest(value), nil
}

// readInput is like [readJSON], and also records the file for the lineage.
func (l *loader) readInput(name, schema string, into any) (digest string, err error) {
	path, err := l.addInput(name)
	if err != nil {
		return "", err
	}
	return readJSON(path, schema, into)
}

// loadAssertions reads the assertions' files. An assertion that is named several times counts once.
func (l *loader) loadAssertions(sources []query.BundleFile) error {
	if len(sources) > maxAssertions {
		return fmt.Errorf("sources names more than the limit of %d assertions", maxAssertions)
	}
	all := map[[2]string]query.ExternalAssertion{}
	for _, source := range sources {
		a, err := l.readAssertion(source)
		if err != nil {
			return err
		}
		key := [2]string{a.Session, a.ID}
		if other, seen := all[key]; seen && other != a {
			return fmt.Errorf("%s: another assertion about %s has the id %q, and differs; leave one out", l.path(source.Path), a.Session, a.ID)
		}
		all[key] = a
	}
	l.Assertions = slices.SortedFunc(maps.Values(all), func(x, y query.ExternalAssertion) int {
		return cmp.Or(cmp.Compare(x.Session, y.Session), cmp.Compare(x.ID, y.ID))
	})
	return nil
}

func (l *loader) readAssertion(source query.BundleFile) (a query.ExternalAssertion, err error) {
	var f assertionFile
	digest, err := l.readInput(source.Path, "ebo.behavior-assertion/v1", &f)
	if err != nil {
		return a, err
	}
	if err := f.validate(l.path(source.Bundle)); err != nil {
		return a, fmt.Errorf("%s: %w", l.path(source.Path), err)
	}
	return query.ExternalAssertion{
		Session: f.RunID + "/" + f.AttemptID, ID: f.ID, Digest: digest,
		Author: contracts.Author{
			Rubric: f.Rubric.ID, RubricVersion: f.Rubric.Version,
			Evaluator: strings.TrimSpace(f.Evaluator.ID + " " + f.Evaluator.Version + " " + f.Evaluator.ConfigurationDigest),
		},
		Category: contracts.Category(f.Behavior.CategoryID + "@" + f.Behavior.VocabularyVersion), Dimension: f.Behavior.DimensionID,
		Assessment: f.Judgment.Assessment, Review: contracts.ReviewProposed,
	}, nil
}

// validate checks that the assertion is complete, is about the bundle, and cites only records that the bundle has.
func (f *assertionFile) validate(bundle string) error {
	var m manifestFile
	if _, err := readJSON(filepath.Join(bundle, "manifest.json"), "run-manifest/v1", &m); err != nil {
		return fmt.Errorf("its bundleRoot: %w", err)
	}
	j := f.Judgment
	assessed := j.Disposition == "assessed" && slices.Contains(contracts.Assessments(), j.Assessment) && len(j.Citations) > 0
	abstained := j.Disposition == "abstained" && j.Assessment == ""
	switch {
	case slices.Contains([]string{f.ID, f.Behavior.CategoryID, f.Behavior.DimensionID, f.Rubric.ID, f.Evaluator.ID}, ""):
		return errors.New("it lacks its id, behavior, rubric or evaluator")
	case f.RunID != m.Run.ID || f.AttemptID != m.Attempt.ID:
		return fmt.Errorf("it is about %s/%s, and its bundleRoot holds %s/%s", f.RunID, f.AttemptID, m.Run.ID, m.Attempt.ID)
	case !assessed && !abstained:
		return fmt.Errorf("its judgment is neither an abstention, nor one of %v with a citation", contracts.Assessments())
	}
	lines := map[string]int{}
	for _, citation := range j.Citations {
		cited := citation.NativeReference
		i := slices.IndexFunc(m.Evidence, func(e struct{ ID, RelativePath string }) bool { return e.ID == cited.ArtifactID })
		if i < 0 && cited.ArtifactID != "manifest" {
			return fmt.Errorf("it cites the artifact %q, which its bundle does not have", cited.ArtifactID)
		}
		var line int
		if _, err := fmt.Sscanf(cited.RecordLocator, "line:%d", &line); err != nil || i < 0 {
			continue // it cites a whole document, or a part of one
		}
		if _, counted := lines[cited.ArtifactID]; !counted {
			n, err := countLines(bundle, m.Evidence[i].RelativePath)
			if err != nil {
				return err
			}
			lines[cited.ArtifactID] = n
		}
		if line < 1 || line > lines[cited.ArtifactID] {
			return fmt.Errorf("it cites line %d of %s, which has %d; judge the attempt again", line, m.Evidence[i].RelativePath, lines[cited.ArtifactID])
		}
	}
	return nil
}

func countLines(bundle, name string) (n int, err error) {
	data, err := fs.ReadFile(os.DirFS(bundle), name)
	for range bytes.Lines(data) {
		n++
	}
	return n, err
}

// checkOneDimension refuses a comparison in a rubric that was used for several dimensions, because their assessments must not
// be pooled.
func (l *loader) checkOneDimension(c query.RequestedComparison) error {
	rubric, _, _ := strings.Cut(strings.TrimPrefix(c.Measure, "rubric:"), "=")
	dimensions := map[string]bool{}
	for _, a := range l.Assertions {
		if a.Rubric == rubric {
			dimensions[string(a.Category)+" "+a.Dimension] = true
		}
	}
	if len(dimensions) > 1 {
		return fmt.Errorf("the comparison %q: the assertions of the rubric %s are about several dimensions; name those of one", c.ID, rubric)
	}
	return nil
}
