package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/bundle/scrub"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// BundleKind is that of the bundle of a run.
const BundleKind = "gate-run"

const (
	factsFile = "facts.jsonl"
	runFile   = "run.json"
	// maxFacts is more than a run's few facts can have.
	maxFacts = 8 * streams.MaxMessage
)

// link is a line of the bundle's facts. Its hash is that of the one before and the fact, unless that has been sanitized.
type link struct {
	Previous string         `json:"previous"`
	SHA256   string         `json:"sha256"`
	Fact     jsontext.Value `json:"fact"`
}

// Export writes a complete run as a bundle: its facts, the run that they give, and its evidence.
// A public one has no text and no evidence. A partner's has its text sanitized, and no artifacts.
func (g *Gate) Export(ctx context.Context, id string, o seal.Options) (*seal.Sealed, error) {
	o.Kind = BundleKind
	a, err := g.Audit(ctx, id)
	if err != nil {
		return nil, err
	} else if a.State != verification.Complete {
		return nil, refusal("export", a.Run)
	} else if err := g.Holds(ctx, "export", a.Run); err != nil {
		return nil, err
	}
	o.About = []string{a.ID, a.Source.Commit, a.Baseline.Commit}
	w, err := seal.Create(o)
	if err != nil {
		return nil, err
	}
	defer w.Discard()
	if err := g.exportFiles(ctx, w, a.Run); err != nil {
		return nil, err
	}
	var facts []byte
	for _, f := range a.Facts {
		line, err := json.Marshal(link{f.previous, f.SHA256, f.payload})
		if err != nil {
			return nil, err
		}
		facts = append(append(facts, line...), '\n')
	}
	switch o.Policy.Class {
	case contracts.SharePublic:
		facts, err = withoutText(facts, &a.Contract)
	case contracts.SharePartner:
		facts, err = w.Scrubber.JSON(facts)
	}
	if err != nil {
		return nil, err
	}
	run, err := fold(facts, false)
	if err != nil {
		return nil, fmt.Errorf("the policy removes what the run rests on: %w", err)
	}
	if err := errors.Join(w.WriteJSON(runFile, run), w.Write(factsFile, func(out io.Writer) error { _, err := out.Write(facts); return err })); err != nil {
		return nil, err
	}
	return w.Finish()
}

// withoutText returns a bundle's facts as a public one has them.
func withoutText(lines []byte, c *verification.Contract) (public []byte, err error) {
	for line := range bytes.Lines(lines) {
		l, fact, step, err := readLink(line)
		if err != nil {
			return nil, err
		}
		if fact.Data, err = streams.Encode(step.WithoutText(c)); err != nil {
			return nil, err
		}
		if l.Fact, err = streams.Encode(fact); err != nil {
			return nil, err
		}
		if line, err = json.Marshal(l); err != nil {
			return nil, err
		}
		public = append(append(public, line...), '\n')
	}
	return public, nil
}

func readLink(line []byte) (l link, fact contracts.Fact, step verification.Step, err error) {
	if json.Unmarshal(line, &l) != nil || json.Unmarshal(l.Fact, &fact) != nil || json.Unmarshal(fact.Data, &step) != nil {
		err = errors.New("it cannot be read")
	}
	return l, fact, step, err
}

func (g *Gate) exportFiles(ctx context.Context, w *seal.Writer, run *verification.Run) error {
	if w.Policy.Class == contracts.SharePublic {
		return eachFile(run, func(_ string, f verification.File) error {
			w.Scrubber.Count(scrub.Kind(f.Kind), 1)
			return nil
		})
	}
	if w.Policy.Class == contracts.ShareInternal {
		return eachFile(run, func(name string, f verification.File) error {
			return w.Write(name, func(out io.Writer) error { return g.log.CopyBlob(ctx, out, f.SHA256) })
		})
	}
	// What one output shows to be a secret is removed from all, so they are read twice.
	outputs := func(use func(name, text string) error) error {
		return eachFile(run, func(name string, f verification.File) error {
			if f.Kind == verification.Artifact {
				return nil
			}
			var text strings.Builder
			if err := g.log.CopyBlob(ctx, &text, f.SHA256); err != nil {
				return err
			}
			return use(name, strings.ToValidUTF8(text.String(), "\uFFFD"))
		})
	}
	for _, check := range run.Contract.Checks {
		w.Scrubber.Learn(check.Command)
	}
	return errors.Join(
		outputs(func(_, text string) error { w.Scrubber.Learn(text); return nil }), outputs(w.WriteText),
		eachFile(run, func(_ string, f verification.File) error {
			if f.Kind == verification.Artifact {
				w.Scrubber.Count(verification.Artifact, 1)
			}
			return nil
		}),
	)
}

// eachFile names each piece of evidence in a bundle by its place, as a check's id could be anything.
func eachFile(run *verification.Run, visit func(name string, f verification.File) error) error {
	extension := regexp.MustCompile(`^\.\w{1,8}$`)
	for i, check := range run.Verification.Checks {
		for j, f := range check.Files {
			name := f.Kind + ".txt"
			if f.Kind == verification.Artifact {
				name = fmt.Sprintf("file-%d%s", j+1, extension.FindString(path.Ext(f.Path)))
			}
			if err := visit(fmt.Sprintf("checks/%d/%s", i+1, name), f); err != nil {
				return err
			}
		}
	}
	return nil
}
