package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"path"
	"regexp"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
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
// Unless that is internal, its text is sanitized and its artifacts are left out.
func (g *Gate) Export(ctx context.Context, id string, o seal.Options) (*seal.Sealed, error) {
	if o.Kind = BundleKind; o.Policy.Class == contracts.SharePublic {
		return nil, errors.New("a contract and its evidence are free text, which a public bundle leaves out; export it as partner or internal")
	}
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
	if o.Policy.Class != contracts.ShareInternal {
		if facts, err = w.Scrubber.JSON(facts); err != nil {
			return nil, err
		}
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

func (g *Gate) exportFiles(ctx context.Context, w *seal.Writer, run *verification.Run) error {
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

// fold returns the complete run that a bundle's facts give.
func fold(lines []byte, exact bool) (run *verification.Run, _ error) {
	n := 0
	for line := range bytes.Lines(lines) {
		var (
			l    link
			fact contracts.Fact
			step verification.Step
			err  error
		)
		switch n++; {
		case json.Unmarshal(line, &l) != nil || json.Unmarshal(l.Fact, &fact) != nil || json.Unmarshal(fact.Data, &step) != nil:
			err = errors.New("it cannot be read")
		case exact && l.SHA256 != streams.FactHash(l.Previous, l.Fact):
			err = errors.New("it does not have its hash")
		case run == nil && step.Plan != nil:
			run, err = verification.Open(&step, fact.Key, 0)
		case run != nil && run.Concerns(&step):
			err = run.Apply(&step)
		default:
			err = errors.New("it is not of this run")
		}
		if err != nil {
			return nil, fmt.Errorf("fact %d: %w", n, err)
		}
	}
	if run == nil || run.State != verification.Complete {
		return nil, errors.New("the facts do not end in a complete run")
	}
	return run, nil
}

// AuditBundle checks that a bundle's facts are legal steps to a complete run, and that it has that run's evidence.
func AuditBundle(_ context.Context, b *seal.Bundle, v *seal.Verification) {
	exact := b.Class == contracts.ShareInternal
	facts, err := readListed(b, factsFile)
	var run *verification.Run
	if err == nil {
		run, err = fold(facts, exact)
	}
	if v.Add("facts", "they are legal steps to a run that a person has approved", err); err != nil {
		return
	}
	var stated verification.Run
	data, err := readListed(b, runFile)
	if err == nil && (json.Unmarshal(data, &stated) != nil || verification.Digest(stated) != verification.Digest(run)) {
		err = errors.New(runFile + " is not the run that the facts give")
	}
	v.Add("run", fmt.Sprintf("run %s is %s, for the commit %.12q", run.ID, run.State, run.Source.Commit), err)
	passed := "every output is there, sanitized; artifacts are left out"
	if exact {
		passed = "every output and artifact has the digest that the facts give"
	}
	v.Add("evidence", passed, eachFile(run, func(name string, f verification.File) error {
		if listed, has := b.Listed(name); exact && listed.SHA256 != f.SHA256 || !has && f.Kind != verification.Artifact {
			return fmt.Errorf("%s is missing, or is not what the check gave", name)
		}
		return nil
	}))
}

func readListed(b *seal.Bundle, name string) ([]byte, error) {
	if listed, _ := b.Listed(name); listed.Bytes > maxFacts {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFacts>>20)
	}
	return fs.ReadFile(b, name)
}
