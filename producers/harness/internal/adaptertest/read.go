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

// Reading is what an adapter made of one source.
type Reading struct {
	Records   []contracts.Record
	Malformed int
	Torn      bool
	// State is the size of the largest state that the normalizer asked to keep.
	State int
}

// Read normalizes a source as the pipeline does at its most awkward: after each
// record, the normalizer is replaced by one restored from its saved state.
func Read(adapter contracts.Adapter, path string, source []byte) (Reading, error) {
	return read(adapter, path, source, true)
}

func read(adapter contracts.Adapter, path string, source []byte, restart bool) (Reading, error) {
	r := &reader{
		adapter: adapter, path: path, source: source, restart: restart,
		normalizer: adapter.NewNormalizer(path), out: contracts.NewOutput(adapter.Harness(), contracts.Session{}),
	}
	splitter := jsonl.Splitter{Document: jsonl.IsDocument(source)}
	err := splitter.Feed(source, false, r)
	r.reading.Torn = splitter.Torn()
	return r.reading, err
}

type reader struct {
	adapter    contracts.Adapter
	path       string
	source     []byte
	restart    bool
	normalizer contracts.Normalizer
	out        *contracts.Output
	reading    Reading
}

func (r *reader) Record(value []byte, _ jsonl.Place) error {
	records, err := r.out.Read(r.normalizer, value)
	if err != nil {
		return err
	}
	for _, record := range records {
		record.Events = append([]contracts.Event(nil), record.Events...)
		r.reading.Records = append(r.reading.Records, record)
	}
	if !r.restart {
		return nil
	}
	state, err := contracts.SaveNormalizer(r.normalizer)
	r.reading.State = max(r.reading.State, len(state))
	r.normalizer = r.adapter.NewNormalizer(r.path)
	return errors.Join(err, contracts.RestoreNormalizer(state, r.normalizer))
}

func (r *reader) Malformed([]byte, jsonl.Place, string) { r.reading.Malformed++ }

func (r *reader) Reread(from, to int64) ([]byte, error) { return bytes.Clone(r.source[from:to]), nil }

// Events returns the events of all records, before any are dropped as repeats.
func (r Reading) Events() (events []contracts.Event) {
	for _, record := range r.Records {
		events = append(events, record.Events...)
	}
	return events
}

// String lists sessions, records and events, as the golden files do.
func (r Reading) String() string {
	var (
		text    strings.Builder
		session contracts.Session
	)
	for _, record := range r.Records {
		if record.Session != session {
			session = record.Session
			fmt.Fprintf(&text, "session %s\n", brief(session))
		}
		if !record.Mapped {
			fmt.Fprintf(&text, "unmapped %s\n", record.Type)
		}
		for _, key := range slices.Sorted(maps.Keys(record.Labels)) {
			fmt.Fprintf(&text, "label %s=%s\n", key, record.Labels[key])
		}
		for _, note := range record.Notes {
			fmt.Fprintf(&text, "note %s\n", brief(note))
		}
		for _, capability := range record.Proves {
			fmt.Fprintf(&text, "proves %s\n", capability)
		}
		for _, e := range record.Events {
			kind := e.Kind
			e.Kind, e.Text = "", contracts.Clip(e.Text, 120)
			fmt.Fprintf(&text, "%s %s\n", kind, brief(struct {
				contracts.Event `json:",inline"`
				Key             string `json:"key"`
				Revision        int64  `json:"revision"`
				Inherited       bool   `json:"inherited"`
			}{e, e.Key, e.Revision, e.Inherited}))
		}
	}
	return text.String()
}

func brief(value any) string {
	text, err := json.Marshal(value, json.OmitZeroStructFields(true), json.Deterministic(true))
	if err != nil {
		return err.Error()
	}
	return string(text)
}
