// Package verifier runs a verifier, and derives a verdict from its output and exit code.
package verifier

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"syscall"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/producers/internal/process"
)

// A verdict lists at most maxListed assertions, with ids of at most maxIDBytes. The verifier's stored output has them all.
const (
	maxListed  = 200
	maxIDBytes = 200
)

// RunFile runs a verifier that prints its assertions.
func RunFile(ctx context.Context, command process.Command) (study.Verdict, process.Result) {
	result := process.Run(ctx, command)
	// A process that another attempt is forking may briefly hold the new file open for writing, so retry once.
	if errors.Is(result.Cause, syscall.ETXTBSY) && clock.Pause(ctx, time.Second) {
		result = process.Run(ctx, command)
	}
	return fileVerdict(result), result
}

// fileVerdict returns passed or failed only if the verifier's output and its exit code agree. Otherwise the status is a verifier error.
func fileVerdict(result process.Result) study.Verdict {
	assertions, score, err := parse(result.Stdout)
	var failed, passed []study.Assertion
	for _, a := range assertions {
		a.ID = contracts.Clip(a.ID, maxIDBytes)
		if a.Status == study.Failed {
			failed = append(failed, a)
		} else {
			passed = append(passed, a)
		}
	}
	exitedAsFailed := result.End == process.Exited && result.Code == 1 && len(failed) > 0
	if !result.OK() && !exitedAsFailed {
		return study.Verdict{Status: study.VerifierError, Reason: "the verifier " + result.String() + errorLine(result.Stderr)}
	}
	if err != nil {
		return study.Verdict{Status: study.VerifierError, Reason: "the verifier " + err.Error()}
	}
	verdict := study.Verdict{Status: study.Passed, Checked: len(assertions), Assertions: slices.Concat(failed, passed)[:min(len(assertions), maxListed)]}
	verdict.Score = score
	if len(failed) > 0 {
		verdict.Status = study.Failed
	} else if len(assertions) == 0 {
		verdict.Status = study.Scored
	}
	return verdict
}

func parse(output []byte) (_ []study.Assertion, score *float64, _ error) {
	var printed struct {
		Assertions []study.Assertion `json:"assertions"`
	}
	output = bytes.TrimSpace(bytes.TrimPrefix(output, []byte("\ufeff")))
	if len(output) == 0 {
		return nil, nil, errors.New("printed nothing")
	}
	if json.Unmarshal(output, &printed, jsontext.AllowInvalidUTF8(true)) != nil {
		return nil, nil, errors.New(`printed something other than one {"assertions":[{"id":"…","status":"…"}]}; all else belongs on stderr`)
	}
	score = scoreOf(output)
	if len(printed.Assertions) == 0 && score == nil {
		return nil, nil, errors.New("made no assertion")
	}
	for i, a := range printed.Assertions {
		if a.ID == "" {
			return nil, nil, fmt.Errorf("gave assertion %d no id", i+1)
		}
		if a.Status != study.Passed && a.Status != study.Failed {
			return nil, nil, fmt.Errorf("gave %.80q the status %.40q, which is neither passed nor failed", a.ID, a.Status)
		}
	}
	return printed.Assertions, score, nil
}

// maxScore keeps the sums and the squares of scores finite.
const maxScore = 1e15

// scoreOf returns the number that a JSON object has as its score. A score of another type is the verifier's own business.
func scoreOf(object []byte) *float64 {
	var printed struct {
		Score *float64 `json:"score"`
	}
	err := json.Unmarshal(object, &printed, jsontext.AllowInvalidUTF8(true))
	if err != nil || printed.Score == nil || math.Abs(*printed.Score) > maxScore {
		return nil
	}
	return printed.Score
}

// errorLine returns the line of a verifier's standard error that most likely says why it failed, after a colon. Node.js ends
// with a stack trace and its version, so the last line often does not.
func errorLine(stderr []byte) string {
	var last, lastError []byte
	for line := range bytes.Lines(stderr) {
		line = bytes.TrimSpace(line)
		if bytes.Contains(line, []byte("Error: ")) || bytes.HasPrefix(line, []byte("Error [")) {
			lastError = line
		} else if len(line) > 0 {
			last = line
		}
	}
	if line := cmp.Or(string(lastError), string(last)); line != "" {
		return ": " + line
	}
	return ""
}
