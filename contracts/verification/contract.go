// Package verification holds the contract of the verification gate, its facts, and the rules
// by which those move a run from state to state. The gate and its view both follow them.
package verification

import (
	"crypto/sha256"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// Contract says what a task must achieve, and which checks show it. Its profiles are resolved.
type Contract struct {
	SchemaVersion int    `json:"schemaVersion"`
	Project       string `json:"project"`
	// Root is where checks run, from the contract's folder. The other paths start from it.
	Root string `json:"root"`
	// StateDir is where checks may leave files without changing the source.
	StateDir  string             `json:"stateDir"`
	Profile   string             `json:"profile,omitzero"`
	Task      Task               `json:"contract"`
	Surfaces  map[string]Surface `json:"surfaces"`
	Checks    []Check            `json:"checks"`
	Tracking  Tracking           `json:"tracking"`
	Budget    Budget             `json:"budget"`
	Cleanup   Cleanup            `json:"cleanup"`
	Benchmark *Benchmark         `json:"benchmark,omitzero"`
}

// Task is what a person agrees to.
type Task struct {
	Intent string `json:"intent"`
	Scope  Scope  `json:"scope"`
	// Ambiguities are the open questions. No run is planned while there is one.
	Ambiguities []string  `json:"ambiguities"`
	Outcomes    []Outcome `json:"outcomes"`
}

// Scope is for people to read, and is not enforced.
type Scope struct {
	InScope    []string `json:"inScope"`
	OutOfScope []string `json:"outOfScope"`
}

// Outcome is something that holds once all of its checks pass.
type Outcome struct {
	ID        string   `json:"id"`
	Statement string   `json:"statement"`
	Checks    []string `json:"checks"`
}

// Surface says whether the task needs a check of one side of the product, such as its CLI.
type Surface struct {
	Required *bool  `json:"required"`
	Reason   string `json:"reason,omitzero"`
}

// SetShorthand reads true or false.
func (s *Surface) SetShorthand(text string) error {
	required, err := strconv.ParseBool(text)
	if err != nil {
		return errors.New(`must be true, false or {"required": false, "reason": "…"}`)
	}
	s.Required = &required
	if !required {
		s.Reason = "not applicable"
	}
	return nil
}

// Check is a shell command whose last line of output is its evidence.
type Check struct {
	ID       string `json:"id"`
	Category string `json:"category"`
	Command  string `json:"command"`
	// Required is true if left out.
	Required     *bool    `json:"required,omitzero"`
	TimeoutMs    *int64   `json:"timeoutMs,omitzero"`
	Execution    string   `json:"execution,omitzero"`
	Capabilities []string `json:"capabilities,omitempty"`
	Evidence     string   `json:"evidence"`
}

// Optional reports whether the check may fail, as long as no outcome depends on it.
func (c Check) Optional() bool { return c.Required != nil && !*c.Required }

// Tracking says whether a person must also authorize a report to a tracker.
type Tracking struct {
	Required bool   `json:"required"`
	Target   string `json:"target,omitzero"`
	Reason   string `json:"reason,omitzero"`
}

// Budget bounds all checks together.
type Budget struct {
	MaxDurationMs *int64 `json:"maxDurationMs,omitzero"`
}

// Cleanup lists what the task may leave behind, and the gate may remove.
type Cleanup struct {
	Roots []string `json:"roots"`
}

// Benchmark names the task, so that its runs in any repository are compared.
type Benchmark struct {
	SuiteID string `json:"suiteId"`
	TaskID  string `json:"taskId"`
	Mode    string `json:"mode"`
}

// The words that a contract and the evidence of a UI check share.
const (
	CategoryUI  = "ui"
	RealBrowser = "real-browser"
	Screenshot  = "screenshot"
)

// OutcomesOf lists the outcomes that depend on a check.
func (c *Contract) OutcomesOf(check string) (ids []string) {
	for _, o := range c.Task.Outcomes {
		if slices.Contains(o.Checks, check) {
			ids = append(ids, o.ID)
		}
	}
	return ids
}

// Digest returns the SHA-256 of a value's JSON, which must be one that can be encoded.
func Digest(value any) string {
	data, err := json.Marshal(value, json.Deterministic(true), jsontext.AllowInvalidUTF8(true))
	if err != nil {
		panic(err)
	}
	return fmt.Sprintf("%x", sha256.Sum256(data))
}
