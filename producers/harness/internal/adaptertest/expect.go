package adaptertest

import (
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// MustRead reads a source that has to be well formed.
func MustRead(t *testing.T, adapter contracts.Adapter, path, source string) Result {
	t.Helper()
	normalized, err := Read(adapter, path, []byte(source))
	if err != nil || normalized.Malformed > 0 || normalized.Torn {
		t.Fatalf("%d malformed records, torn: %t, error: %v", normalized.Malformed, normalized.Torn, err)
	}
	return normalized
}

// Recognises reports whether the adapter claims a file that starts with head.
func Recognises(adapter contracts.Adapter, path, head string) bool {
	for record := range jsonl.Sniff([]byte(head)) {
		if adapter.Recognise(path, record) {
			return true
		}
	}
	return false
}

// Expect compares the events of the given kinds with want, which has one line for each event. A line holds the event's
// kind, followed by its call, action, command, status, state and cause where they are not empty.
func (r Result) Expect(t *testing.T, want string, kinds ...contracts.Kind) {
	t.Helper()
	var got, wanted []string
	for _, e := range r.Events() {
		if slices.Contains(kinds, e.Kind) {
			fields := []string{string(e.Kind), e.Call, string(e.Action), e.Command, string(e.Status), string(e.State), string(e.Cause)}
			got = append(got, strings.Join(strings.Fields(strings.Join(fields, " ")), " "))
		}
	}
	for line := range strings.Lines(strings.TrimSpace(want)) {
		wanted = append(wanted, strings.TrimSpace(line))
	}
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

// Counted returns the events of a session that count. It drops inherited events. Among events with the same kind and
// key, it keeps the first one with the highest revision.
func Counted(events []contracts.Event) (counted []contracts.Event) {
	events = slices.DeleteFunc(slices.Clone(events), func(e contracts.Event) bool { return e.Inherited })
	for i, e := range events {
		outranked := false
		for j, other := range events {
			sameKey := e.Key != "" && other.Kind == e.Kind && other.Key == e.Key
			preferred := other.Revision > e.Revision || other.Revision == e.Revision && j < i
			outranked = outranked || sameKey && preferred
		}
		if !outranked {
			counted = append(counted, e)
		}
	}
	return counted
}

// OfKind returns the events of one kind.
func (r Result) OfKind(kind contracts.Kind) []contracts.Event {
	return slices.DeleteFunc(r.Events(), func(e contracts.Event) bool { return e.Kind != kind })
}

// Labels returns the labels of all records.
func (r Result) Labels() map[string]string {
	labels := map[string]string{}
	for _, record := range r.Records {
		maps.Copy(labels, record.Labels)
	}
	return labels
}
