package gate

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// replayFacts returns the complete run that a bundle's facts lead to. With checkHashes, each fact must also match its hash.
func replayFacts(lines []byte, checkHashes bool) (run *verification.Run, _ error) {
	n := 0
	for line := range bytes.Lines(lines) {
		n++
		l, fact, step, err := parseFactLine(line)
		switch {
		case err != nil:
		case checkHashes && l.SHA256 != streams.FactHash(l.Previous, l.Fact):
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
		run, err = replayFacts(facts, exact)
	}
	v.Add("facts", "they are legal steps to a run that a person has approved", err)
	if err != nil {
		return
	}
	var stated verification.Run
	data, err := readListed(b, runFile)
	if err == nil && (json.Unmarshal(data, &stated) != nil || verification.Digest(stated) != verification.Digest(run)) {
		err = errors.New(runFile + " is not the run that the facts give")
	}
	v.Add("run", fmt.Sprintf("run %s is %s, for the commit %.12q", run.ID, run.State, run.Source.Commit), err)
	if b.Class == contracts.SharePublic {
		v.Add("evidence", "the bundle has the run's states, numbers and digests, and no text or output", checkPublicContent(b, facts, run))
		return
	}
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

func checkPublicContent(b *seal.Bundle, facts []byte, run *verification.Run) error {
	for _, f := range b.Files {
		if strings.HasPrefix(f.Path, "checks/") {
			return fmt.Errorf("a public bundle has no %s", f.Path)
		}
	}
	public, err := withoutText(facts, &run.Contract)
	if err == nil && !bytes.Equal(public, facts) {
		err = errors.New(factsFile + " has text that a public bundle leaves out")
	}
	return err
}

func readListed(b *seal.Bundle, name string) ([]byte, error) {
	if listed, _ := b.Listed(name); listed.Bytes > maxFactsBytes {
		return nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, maxFactsBytes>>20)
	}
	return fs.ReadFile(b, name)
}
