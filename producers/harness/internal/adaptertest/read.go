package adaptertest

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// Result is an adapter's output for one source.
type Result struct {
	Records   []contracts.Record
	Malformed int
	Torn      bool
	// StateSize is the size in bytes of the largest state that the normalizer saved.
	StateSize int
}

// Read normalizes a source as the pipeline does in the worst case: after each record, the normalizer is replaced by a
// new one that is restored from the saved state.
func Read(adapter contracts.Adapter, path string, source []byte) (Result, error) {
	return read(adapter, path, source, true)
}

func read(adapter contracts.Adapter, path string, source []byte, restart bool) (Result, error) {
	r := &reader{
		adapter: adapter, path: path, source: source, restart: restart,
		normalizer: adapter.NewNormalizer(path), out: contracts.NewOutput(adapter.Harness(), contracts.Session{}),
	}
	splitter := jsonl.Splitter{Document: jsonl.IsDocument(source)}
	err := splitter.Feed(source, false, r)
	r.result.Torn = splitter.Torn()
	return r.result, err
}

type reader struct {
	adapter    contracts.Adapter
	path       string
	source     []byte
	restart    bool
	normalizer contracts.Normalizer
	out        *contracts.Output
	result     Result
}

func (r *reader) Record(value []byte, _ jsonl.Place) error {
	records, err := r.out.Read(r.normalizer, value)
	if err != nil {
		return err
	}
	for _, record := range records {
		record.Events = append([]contracts.Event(nil), record.Events...)
		r.result.Records = append(r.result.Records, record)
	}
	if !r.restart {
		return nil
	}
	state, err := contracts.SaveNormalizer(r.normalizer)
	r.result.StateSize = max(r.result.StateSize, len(state))
	r.normalizer = r.adapter.NewNormalizer(r.path)
	return errors.Join(err, contracts.RestoreNormalizer(state, r.normalizer))
}

func (r *reader) Malformed([]byte, jsonl.Place, string) { r.result.Malformed++ }

func (r *reader) Reread(from, to int64) ([]byte, error) { return bytes.Clone(r.source[from:to]), nil }

// Events returns the events of all records, before deduplication.
func (r Result) Events() (events []contracts.Event) {
	for _, record := range r.Records {
		events = append(events, record.Events...)
	}
	return events
}

// String lists sessions, records and events, as the golden files do.
func (r Result) String() string {
	var (
		text    strings.Builder
		session contracts.Session
	)
	for _, record := range r.Records {
		if record.Session != session {
			session = record.Session
			fmt.Fprintf(&text, "session %s\n", compactJSON(session))
		}
		if !record.Mapped {
			fmt.Fprintf(&text, "unmapped %s\n", record.Type)
		}
		for _, key := range slices.Sorted(maps.Keys(record.Labels)) {
			fmt.Fprintf(&text, "label %s=%s\n", key, record.Labels[key])
		}
		for _, note := range record.Notes {
			fmt.Fprintf(&text, "note %s\n", compactJSON(note))
		}
		for _, capability := range record.Proves {
			fmt.Fprintf(&text, "proves %s\n", capability)
		}
		for _, e := range record.Events {
			kind := e.Kind
			e.Kind = ""
			e.Text = contracts.Clip(e.Text, 120)
			fmt.Fprintf(&text, "%s %s\n", kind, compactJSON(struct {
				contracts.Event `json:",inline"`
				Key             string `json:"key"`
				Revision        int64  `json:"revision"`
				Inherited       bool   `json:"inherited"`
			}{e, e.Key, e.Revision, e.Inherited}))
		}
	}
	return text.String()
}

func compactJSON(value any) string {
	text, err := json.Marshal(value, json.OmitZeroStructFields(true), json.Deterministic(true))
	if err != nil {
		return err.Error()
	}
	return string(text)
}
