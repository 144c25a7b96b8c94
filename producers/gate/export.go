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

// BundleKind is the kind of a bundle that holds a gate run.
const BundleKind = "gate-run"

const (
	factsFile = "facts.jsonl"
	runFile   = "run.json"
	// maxFactsBytes bounds the file of facts. A run's few facts cannot reach it.
	maxFactsBytes = 8 * streams.MaxMessage
)

// factLine is a line of the bundle's file of facts. SHA256 is the hash of Previous and Fact, unless the fact has been scrubbed.
type factLine struct {
	Previous string         `json:"previous"`
	SHA256   string         `json:"sha256"`
	Fact     jsontext.Value `json:"fact"`
}

// Export writes a complete run as a bundle: its facts, the run that they lead to, and its evidence. A public bundle has no text
// and no evidence. A partner's bundle has scrubbed text, and no artifacts.
func (g *Gate) Export(ctx context.Context, id string, o seal.Options) (*seal.Result, error) {
	o.Kind = BundleKind
	a, err := g.Audit(ctx, id)
	if err != nil {
		return nil, err
	} else if a.State != verification.Complete {
		return nil, refusal("export", a.Run)
	} else if err := g.RequireSameSource(ctx, "export", a.Run); err != nil {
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
		line, err := json.Marshal(factLine{f.previous, f.SHA256, f.payload})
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
	run, err := replayFacts(facts, false)
	if err != nil {
		return nil, fmt.Errorf("the policy removes what the run rests on: %w", err)
	}
	writeFacts := func(out io.Writer) error {
		_, err := out.Write(facts)
		return err
	}
	if err := errors.Join(w.WriteJSON(runFile, run), w.Write(factsFile, writeFacts)); err != nil {
		return nil, err
	}
	return w.Finish()
}

// withoutText returns the lines of facts without their text, for a public bundle.
func withoutText(lines []byte, c *verification.Contract) (public []byte, err error) {
	for line := range bytes.Lines(lines) {
		l, fact, step, err := parseFactLine(line)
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

func parseFactLine(line []byte) (l factLine, fact contracts.Fact, step verification.Step, err error) {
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
	// A secret that is recognized in one output is scrubbed from all of them, so the outputs are read twice.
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

// eachFile visits each piece of evidence with its name in a bundle. The name uses the check's index, because its id can be any
// text.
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
