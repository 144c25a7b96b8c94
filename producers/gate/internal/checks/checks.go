// Package checks runs one check of a contract, validates its evidence, and stores the evidence in the log.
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
	// Root is the contract's root folder, and Env has the variables that a check gets in addition to the gate's own.
	Root string
	Env  []string
}

// Run runs a check for at most the given time. An error says that the gate failed, and not the check.
func (r *Runner) Run(ctx context.Context, check verification.Check, limit time.Duration) (result verification.CheckResult, err error) {
	stdout, err1 := newTempFile()
	stderr, err2 := newTempFile()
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
	err = errors.Join(
		r.store(ctx, &result, stdout, verification.File{Kind: verification.Stdout}),
		r.store(ctx, &result, stderr, verification.File{Kind: verification.Stderr}),
	)
	if err != nil {
		return result, err
	}
	end := stdout.tail(maxLine)
	reported, problem := readEvidence(end)
	result.Structured = problem == nil
	switch {
	case !ended.OK():
		result.Failures = []string{"it " + ended.String()}
	case problem != nil:
		result.Failures = []string{fmt.Sprintf("it exited with 0, but %v; end it with %s", problem, Line(r.Contract.OutcomesOf(check.ID)))}
	default:
		result.Failures = reported.problems(check, r.Contract.OutcomesOf(check.ID))
		err = r.storeArtifacts(ctx, &result, reported.Artifacts)
	}
	if len(result.Failures) > 0 {
		result.Status = verification.Failed
		result.Excerpt = strings.TrimSpace(excerpt(end) + "\n" + excerpt(string(ended.Stderr)))
	}
	return result, err
}

func excerpt(output string) string {
	// Masking comes before the final truncation, which could leave half of a credential.
	masked, _ := secrets.Mask(output[max(len(output)-16*excerptBytes, 0):])
	lines := strings.Split(strings.TrimSpace(masked[max(len(masked)-excerptBytes, 0):]), "\n")
	return strings.ToValidUTF8(strings.Join(lines[max(len(lines)-excerptLines, 0):], "\n"), "?")
}

// store stores a temporary file as a blob, unless it is empty, and lists it in the result.
func (r *Runner) store(ctx context.Context, result *verification.CheckResult, s tempFile, file verification.File) (err error) {
	file.SHA256, file.Bytes, err = hash(io.NewSectionReader(s, 0, math.MaxInt64))
	if err != nil || file.Bytes == 0 {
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

type tempFile struct{ *os.File }

func newTempFile() (tempFile, error) {
	file, err := os.CreateTemp("", "ebo-check-")
	if err == nil {
		_ = os.Remove(file.Name()) // on systems that allow this, a killed process leaves no file behind
	}
	return tempFile{file}, err
}

func (s tempFile) discard() {
	if s.File != nil {
		_ = s.Close()
		_ = os.Remove(s.Name())
	}
}

// tail returns the file's last bytes, up to the limit.
func (s tempFile) tail(limit int64) string {
	size, _ := s.Seek(0, io.SeekEnd)
	data := make([]byte, min(size, limit))
	n, _ := s.ReadAt(data, size-int64(len(data)))
	return string(data[:n])
}
