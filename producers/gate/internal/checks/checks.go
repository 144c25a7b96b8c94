// Package checks runs one check of a contract, judges its evidence, and keeps that in the log.
package checks

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"math"
	"os"
	"runtime"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/contracts/verification"
	"github.com/ebo/ebo/producers/internal/process"
)

const (
	// maxFile bounds each output and each artifact.
	maxFile = 64 << 20
	// maxLine bounds the line of evidence.
	maxLine      = 1 << 20
	excerptLines = 12
	excerptBytes = 1000
)

// Blobs is where evidence is kept.
type Blobs interface {
	PutBlob(ctx context.Context, digest string, content io.ReadSeeker) error
}

// Runner runs the checks of one run.
type Runner struct {
	Blobs    Blobs
	Contract *verification.Contract
	// Root is the contract's, and Env what a check gets beside the gate's own environment.
	Root string
	Env  []string
}

// Run runs a check for at most the given time. An error says that the gate failed, and not the check.
func (r *Runner) Run(ctx context.Context, check verification.Check, limit time.Duration) (result verification.CheckResult, err error) {
	stdout, err1 := newSpool()
	stderr, err2 := newSpool()
	defer stdout.discard()
	defer stderr.discard()
	if err := errors.Join(err1, err2); err != nil {
		return result, err
	}
	shell, flag := "sh", "-c"
	if runtime.GOOS == "windows" {
		shell, flag = "cmd", "/C"
	}
	ended := process.Run(ctx, process.Command{
		Path: shell, Args: []string{flag, check.Command}, Dir: r.Root, Env: append(os.Environ(), r.Env...),
		Stdout: stdout, Stderr: stderr, Timeout: limit, MaxOutput: maxFile,
	})
	if ended.End == process.Cancelled {
		return result, ended.Cause
	}
	result = verification.CheckResult{ID: check.ID, Status: verification.Passed, DurationMs: ended.Took.Milliseconds()}
	if ended.End == process.Exited {
		result.ExitCode = &ended.Code
	}
	err = errors.Join(r.keep(ctx, &result, stdout, verification.File{Kind: verification.Stdout}), r.keep(ctx, &result, stderr, verification.File{Kind: verification.Stderr}))
	if err != nil {
		return result, err
	}
	end := stdout.end(maxLine)
	said, problem := readEvidence(end)
	switch result.Structured = problem == nil; {
	case !ended.OK():
		result.Failures = []string{"it " + ended.String()}
	case problem != nil:
		result.Failures = []string{fmt.Sprintf("it exited with 0, but %v; end it with %s", problem, Line(r.Contract.OutcomesOf(check.ID)))}
	default:
		result.Failures = said.faults(check, r.Contract.OutcomesOf(check.ID))
		err = r.keepArtifacts(ctx, &result, said.Artifacts)
	}
	if len(result.Failures) > 0 {
		result.Status, result.Excerpt = verification.Failed, strings.TrimSpace(excerpt(end)+"\n"+excerpt(string(ended.Stderr)))
	}
	return result, err
}

func excerpt(output string) string {
	// Masking comes before the last cut, which could leave half of a credential.
	masked, _ := secrets.Mask(output[max(len(output)-16*excerptBytes, 0):])
	lines := strings.Split(strings.TrimSpace(masked[max(len(masked)-excerptBytes, 0):]), "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(len(lines)-excerptLines, 0):], "\n"), "?")
}

// keep stores what a spool holds, unless that is nothing, and lists it in the result.
func (r *Runner) keep(ctx context.Context, result *verification.CheckResult, s spool, file verification.File) (err error) {
	if file.SHA256, file.Bytes, err = hash(io.NewSectionReader(s, 0, math.MaxInt64)); err != nil || file.Bytes == 0 {
		return err
	}
	result.Files = append(result.Files, file)
	if err := r.Blobs.PutBlob(ctx, file.SHA256, s); err != nil {
		return fmt.Errorf("store the %s of the check %s: %w", file.Kind, result.ID, err)
	}
	return nil
}

func hash(content io.Reader) (digest string, size int64, err error) {
	sum := sha256.New()
	size, err = io.Copy(sum, content)
	return fmt.Sprintf("%x", sum.Sum(nil)), size, err
}

// spool is a temporary file.
type spool struct{ *os.File }

func newSpool() (spool, error) {
	file, err := os.CreateTemp("", "ebo-check-")
	if err == nil {
		_ = os.Remove(file.Name()) // where that works, a kill leaves nothing behind
	}
	return spool{file}, err
}

func (s spool) discard() {
	if s.File != nil {
		_, _ = s.Close(), os.Remove(s.Name())
	}
}

// end returns the last bytes.
func (s spool) end(limit int64) string {
	size, _ := s.Seek(0, io.SeekEnd)
	data := make([]byte, min(size, limit))
	n, _ := s.ReadAt(data, size-int64(len(data)))
	return string(data[:n])
}
