package checks

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/verification"
)

const (
	maxArtifacts = 100
	maxText      = 300
)

// evidence is the JSON on the last line of a check's output.
type evidence struct {
	Status     string     `json:"status"`
	Criteria   []string   `json:"criteria"`
	Capability string     `json:"capability,omitzero"`
	Artifacts  []artifact `json:"artifacts,omitzero"`
}

type artifact struct {
	Type   string `json:"type"`
	Path   string `json:"path"`
	SHA256 string `json:"sha256"`
	// Viewport is text, or {width, height}.
	Viewport any `json:"viewport"`
}

// Line returns the evidence that a check of these outcomes prints when it passes.
func Line(outcomes []string) string {
	line, _ := json.Marshal(evidence{Status: string(verification.Passed), Criteria: outcomes})
	return string(line)
}

func readEvidence(output string) (e evidence, err error) {
	output = strings.TrimSpace(strings.TrimPrefix(output, "\uFEFF"))
	if output == "" {
		return e, errors.New("printed no evidence")
	}
	if json.Unmarshal([]byte(output[strings.LastIndexByte(output, '\n')+1:]), &e) != nil || e.Status == "" {
		return e, errors.New("its last line is no structured evidence")
	}
	return e, nil
}

// problems says what the evidence lacks, without looking at any file.
func (e evidence) problems(check verification.Check, outcomes []string) (all []string) {
	if e.Status != string(verification.Passed) {
		all = append(all, fmt.Sprintf("its evidence has the status %.40q", e.Status))
	}
	if missing := slices.DeleteFunc(outcomes, func(id string) bool { return slices.Contains(e.Criteria, id) }); len(missing) > 0 {
		all = append(all, "its evidence does not list among its criteria: "+strings.Join(missing, ", "))
	}
	if check.Category != verification.CategoryUI {
		return all
	}
	if e.Capability != verification.RealBrowser {
		all = append(all, "its evidence does not have the capability "+verification.RealBrowser)
	}
	if !slices.ContainsFunc(e.Artifacts, func(a artifact) bool { return a.Type == verification.Screenshot }) {
		all = append(all, "its evidence has no artifact of the type "+verification.Screenshot)
	}
	if slices.ContainsFunc(e.Artifacts, func(a artifact) bool { return a.Type == verification.Screenshot && a.viewport() == "" }) {
		all = append(all, "a screenshot has no viewport")
	}
	return all
}

func (a artifact) viewport() string {
	size, _ := a.Viewport.(map[string]any)
	width, _ := size["width"].(float64)
	height, _ := size["height"].(float64)
	if width > 0 && height > 0 {
		return fmt.Sprintf("%gx%g", width, height)
	}
	text, _ := a.Viewport.(string)
	return contracts.Clip(text, maxText)
}

// storeArtifacts stores a copy of each artifact. An artifact that does not match its evidence fails the check.
func (r *Runner) storeArtifacts(ctx context.Context, result *verification.CheckResult, all []artifact) error {
	if len(all) > maxArtifacts {
		result.Failures = append(result.Failures, fmt.Sprintf("its evidence has more than the limit of %d artifacts", maxArtifacts))
		return nil
	}
	for _, a := range all {
		file := verification.File{
			Kind: verification.Artifact, Path: contracts.Clip(a.Path, maxText), Type: contracts.Clip(a.Type, maxText), Viewport: a.viewport(),
		}
		copied, err := newTempFile()
		if err != nil {
			return err
		}
		if problem := r.copyArtifact(copied, a); problem != nil {
			result.Failures = append(result.Failures, fmt.Sprintf("the artifact %q %v", file.Path, problem))
		} else {
			err = r.store(ctx, result, copied, file)
		}
		copied.discard()
		if err != nil {
			return err
		}
	}
	return nil
}

func (r *Runner) copyArtifact(to tempFile, a artifact) error {
	if !filepath.IsLocal(a.Path) {
		return errors.New("needs a path that starts from the root and stays inside it")
	}
	root, err := os.OpenRoot(r.Root)
	if err != nil {
		return err
	}
	defer func() { _ = root.Close() }()
	// The root refuses a link that leads out of it. Opening a pipe would wait for ever.
	info, err := root.Stat(a.Path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return errors.New("does not exist")
	case err != nil:
		return fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	case !info.Mode().IsRegular() || info.Size() == 0 || info.Size() > maxFile:
		return fmt.Errorf("must be a file of 1 byte to %d MiB", maxFile>>20)
	}
	file, err := root.Open(a.Path)
	if err != nil {
		return fmt.Errorf("cannot be read: %w", errors.Unwrap(err))
	}
	defer func() { _ = file.Close() }()
	digest, _, err := hash(io.TeeReader(io.LimitReader(file, maxFile), to))
	if err == nil && !strings.EqualFold(digest, a.SHA256) {
		return fmt.Errorf("has the SHA-256 %s, which is not the one in the evidence", digest)
	}
	return err
}
