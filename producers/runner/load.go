package runner

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/labfile"
	"github.com/ebo/ebo/producers/runner/internal/studyfile"
	"github.com/ebo/ebo/streams"
)

// load treats the name as a study file if such a file exists or the name looks like a path, and otherwise as the name of a
// study in the log.
func (r *Runner) load(ctx context.Context, name string) error {
	info, statErr := os.Stat(name)
	if statErr == nil && info.IsDir() {
		_, statErr = os.Stat(filepath.Join(name, exampleFile))
		if statErr == nil {
			name = filepath.Join(name, exampleFile)
		}
	}
	if statErr == nil && labfile.IsLab(name) {
		return r.loadLab(ctx, name)
	}
	if r.Lab != (LabOptions{}) && statErr == nil {
		return contracts.Usagef("--local and --live are for a lab's manifest, and %s is none", name)
	}
	if statErr == nil {
		return r.loadStudy(ctx, name)
	}
	if strings.ContainsAny(name, `/\`) || slices.Contains([]string{".yaml", ".yml", ".json"}, strings.ToLower(filepath.Ext(name))) {
		return fmt.Errorf("%w; 'ebo init' writes an example of a study", statErr)
	}
	if r.Lab.Live {
		return contracts.Usagef("--live needs the lab's manifest, and there is no file %s", name)
	}
	log, err := r.node.Log(ctx)
	if err != nil {
		return err
	}
	status, err := streams.One(ctx, log.Conn(), query.Study, name)
	if err != nil {
		return fmt.Errorf("there is no such study file, and %w", err)
	}
	if status.Derived {
		return fmt.Errorf("%s came in a bundle, which has no workspaces; to run it, get its files from its author", status.Definition.Name())
	}
	r.frozen = study.Frozen{Study: status.Definition, Time: status.Frozen, Folder: status.Folder}
	if r.frozen.Digest() != r.frozen.Revision {
		return fmt.Errorf("%s does not match its digest; run it with the version of ebo that froze it, or from its file if a part of it was erased", r.frozen.Name())
	}
	return nil
}

func (r *Runner) loadStudy(ctx context.Context, path string) error {
	file, err := studyfile.Load(path, r.launchers)
	if err != nil {
		return err
	}
	if _, err = r.node.Log(ctx); err != nil {
		return err
	}
	r.fromFile = true
	return (&freezer{Runner: r, file: file, workspaces: map[string]study.Task{}}).freeze(ctx)
}

func (r *Runner) loadLab(ctx context.Context, path string) error {
	lab, err := labfile.Load(path, r.Lab, r.launchers)
	if err != nil {
		return err
	}
	for _, warning := range lab.Warnings {
		r.Notice("warning: " + warning)
	}
	if _, err = r.node.Log(ctx); err != nil {
		return err
	}
	r.fromFile = true
	return (&freezer{Runner: r}).freezeLab(ctx, lab)
}

// storeStudy puts the study into the log, unless it is there, and makes it the current revision.
func (r *Runner) storeStudy(ctx context.Context) error {
	if !r.fromFile {
		return nil
	}
	// Store the blobs first, so that any runner that sees the study can run it.
	for _, blob := range r.frozen.Blobs() {
		if err := r.storeBlob(ctx, blob.Digest); err != nil {
			return fmt.Errorf("store %s: %w", blob.Description, err)
		}
	}
	return r.node.Retry(ctx, func(log *streams.Log) error {
		return streams.Decide(ctx, log, study.FactStudy, r.frozen.ID, func(last *streams.Message) (*study.Frozen, error) {
			if stored, _ := streams.Fact(last, study.FactStudy); stored.Name() == r.frozen.Name() && stored.Folder == r.frozen.Folder {
				return nil, nil
			}
			return &r.frozen, nil
		})
	})
}
