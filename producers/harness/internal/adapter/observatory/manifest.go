package observatory

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"io/fs"
	"slices"
	"strconv"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/bundlefile"
)

const (
	manifestName    = "manifest.json"
	maxDocumentSize = 16 << 20
)

type reference struct {
	ID      string `json:"id"`
	Version string `json:"version"`
	Digest  string `json:"digest"`
}

type manifest struct {
	BundleID string `json:"bundleId"`
	Run      struct {
		ID      string    `json:"id"`
		Task    reference `json:"task"`
		Fixture reference `json:"fixture"`
		Model   reference `json:"model"`
		Harness reference `json:"harness"`
		Trial   struct {
			Index contracts.Count `json:"index"`
		} `json:"trial"`
	} `json:"run"`
	Attempt struct {
		ID     string          `json:"id"`
		Number contracts.Count `json:"number"`
	} `json:"attempt"`
	Terminal struct {
		State        contracts.State `json:"state"`
		FailureClass contracts.Cause `json:"failureClass"`
		StopReason   contracts.Cause `json:"stopReason"`
	} `json:"terminal"`
	Evidence []evidence `json:"evidence"`
}

type evidence struct {
	Kind          string    `json:"kind"`
	Path          string    `json:"relativePath"`
	Digest        string    `json:"digest"`
	SanitizedFrom jsonl.Raw `json:"sanitizedFrom"`
}

// sessionID includes the run's id, because an operator may choose the same attempt id in several runs.
func (m manifest) sessionID() string { return m.Run.ID + "/" + cmp.Or(m.Attempt.ID, m.BundleID) }

func (adapter) Bundle(dir fs.FS, names []string) (*contracts.Bundle, error) {
	if !slices.Contains(names, manifestName) {
		return nil, nil
	}
	var m manifest
	data := readDocument(dir, manifestName)
	if !isManifest(data) {
		return nil, nil
	}
	if jsonl.Decode(data, &m) != nil {
		return nil, fmt.Errorf("%s %w", manifestName, contracts.ErrUnfinished)
	}
	roles := map[string]contracts.FileRole{}
	var verifiers []string
	for _, e := range m.Evidence {
		roles[e.Path] = contracts.FileOpaque
		switch {
		case len(e.SanitizedFrom) > 0: // a copy of other evidence
		case e.Kind == "session":
			roles[e.Path] = contracts.FileNative
		case e.Kind == "capture-report":
			roles[e.Path] = contracts.FileOwn
		case e.Kind == "verifier":
			verifiers = append(verifiers, e.Path)
		}
	}
	if len(verifiers) > 0 {
		roles[decidingResult(dir, verifiers)] = contracts.FileOwn
	}
	roles[manifestName] = contracts.FileOwn
	return &contracts.Bundle{Session: m.sessionID(), Role: func(name string) contracts.FileRole { return roles[name] }}, nil
}

// readDocument reads a small JSON file. It returns nil if the file cannot be read.
func readDocument(dir fs.FS, name string) []byte {
	data, _ := bundlefile.Head(dir, []string{name}, name, maxDocumentSize)
	return bytes.TrimPrefix(data, []byte("\ufeff"))
}

// isManifest reports whether data is a run manifest. It also recognises a manifest that is cut off before its schema,
// which comes late because the keys are sorted.
func isManifest(data []byte) bool {
	for fields := range jsonl.Sniff(data) {
		schema := fields["schemaVersion"].String()
		return schema == schemaManifest || schema == "" && fields.Has("attempt", "bundleId")
	}
	return false
}

func (m manifest) read(out *contracts.Output) {
	run := m.Run
	out.Session(contracts.Session{ID: m.sessionID(), Channel: channelBundle, Model: run.Model.ID, Version: run.Harness.Version})
	out.Label("task", run.Task.ID)
	// The observatory's studies combine each harness with each model, and do not name their conditions.
	out.Label("condition", strings.Trim(run.Harness.ID+"/"+run.Model.ID, "/"))
	out.Label("runtime", run.Harness.ID)
	out.Label("declared_model", run.Model.ID)
	out.Label("run", run.ID)
	if digests := run.Task.Digest + run.Fixture.Digest; digests != "" {
		out.Label("task_revision", fmt.Sprintf("%.6x", sha256.Sum256([]byte(digests))))
	}
	if m.Attempt.Number.Known {
		out.Label("attempt_number", strconv.FormatInt(m.Attempt.Number.N, 10))
	}
	if run.Trial.Index.Known {
		out.Label("trial", strconv.FormatInt(run.Trial.Index.N, 10))
	}
	if len(m.Evidence) == 0 {
		out.Reject(manifestName + " lists no evidence")
	}
	for _, e := range m.Evidence {
		digest, ok := strings.CutPrefix(e.Digest, "sha256:")
		if sum, err := hex.DecodeString(digest); ok && err == nil && len(sum) == 32 {
			out.Require(e.Path, digest)
		} else {
			out.Reject(e.Path + " has no SHA-256 digest in " + manifestName)
		}
	}
	out.Emit(m.outcome())
}

func (m manifest) outcome() contracts.Event {
	e := contracts.Event{Kind: contracts.KindOutcome, State: m.Terminal.State, NativeID: m.Attempt.ID}
	known := []contracts.State{contracts.StateCompleted, contracts.StateFailed, contracts.StateStopped, contracts.StateInterrupted}
	if !slices.Contains(known, e.State) {
		e.Text = string(e.State)
		e.State = contracts.StateUnknown
	}
	for _, cause := range []contracts.Cause{contracts.CauseInfrastructure, contracts.CauseTask, contracts.CauseBudget, contracts.CausePolicy} {
		if cause == m.Terminal.FailureClass || cause == m.Terminal.StopReason {
			e.Cause = cause
		}
	}
	return e
}
