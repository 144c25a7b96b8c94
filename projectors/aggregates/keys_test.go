package aggregates

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow/rowtest"
)

func TestConditions(t *testing.T) {
	// A started late on a Sunday, which in Tokyo is the Monday of the next week and month.
	sunday := contracts.TimeOf(time.Date(2026, 5, 31, 20, 0, 0, 0, time.UTC))
	views := stored(t, rowtest.Lines(fmt.Sprintf(`
		A started=%d version=2.9.1 tool_calls=10 project=/ana/acme/cli changed=/ana/acme/cli/src/cart.go committed=1a2b3c4d reward=0.5
		B version=2.10.0 tool_calls=>=10 project=/bo/cli remote=git@example.com:acme/cli changed=/bo/cli/src/minicart.go opened=example.com/acme/cli/pull/12
		C version=2.10.0-beta tool_calls=null team=red commit=nightly`, sunday))...)
	for conditions, want := range map[string]string{
		"tool_calls>9": "AB", "tool_calls>10": "", "tool_calls>=10": "AB", "tool_calls<11": "A", "tool_calls<=1e1": "A",
		"tool_calls>1 tool_calls>10": "", "reward<1": "A",
		"version>2.9.1": "BC", "version<2.10.0": "AC", "version=2.10.0": "B",
		"week=2026-w22": "A", "week=2026-W23 Asia/Tokyo": "A", "month=2026-06": "", "month>2026-05 Asia/Tokyo": "A", "day=null": "BC",
		"file=cart.go": "A", "file=./src/cart.go": "A", "file=art.go": "", "file=/src/cart.go": "", "file=cart.go file=minicart.go": "AB", "file=null": "C",
		"commit=1a2b3c4": "A", "commit=1A2B3C4D5E6F": "A", "commit=1a2b3c4e": "", "commit=nightly": "C",
		"pr=https://example.com/Acme/cli/pull/12/files": "B", "pr=12": "B", "pr=2": "", "pr=https://example.com/acme/cli/pull/1": "",
		"repository=cli": "AB", "repository=acme/cli": "B", "repository=https://example.com/acme/cli.git": "B", "repository=null": "C",
		"team=blue": "",

		"taem=red": "did you mean team?", "repo=x": "did you mean repository?", "cost>1": "did you mean estimated_cost_usd?",
		"zzzz=1": "filter by a label", "tool_calls>many": "takes a number", "tool_calls>NaN": "takes a number",
		"week=22": "2026-W02", "branch>a": "takes only =",
	} {
		filter := contracts.Filter{Where: map[string][]string{}}
		for word := range strings.FieldsSeq(conditions) {
			if contracts.AddCondition(filter.Where, word) != nil {
				filter.Zone = word
			}
		}
		set, err := New(nil).Select(views, filter)
		if isError := len(want) > 3; isError || err != nil {
			if !isError || !strings.Contains(fmt.Sprint(err), want) {
				t.Errorf("%s fails with %v, want %q", conditions, err, want)
			}
			continue
		}
		got := ""
		for row := range set {
			got += row.ID
		}
		same(t, conditions, want, got)
	}
}

func TestAnEmptyLogKnowsEveryKey(t *testing.T) {
	if _, err := New(nil).Select(stored(t), contracts.Filter{Where: map[string][]string{"team": {"red"}}}); err != nil {
		t.Error(err)
	}
}

func TestVersionsSortAsVersions(t *testing.T) {
	var got []string
	for _, g := range report(t, query.ReportRequest{By: []string{"version"}}, rowtest.Lines(`
		A version=2.10
		B version=2.9
		C version=2.10.1
		D version=2.10-rc.2
		E version=10.0`)...)[1:] {
		got = append(got, *g.Key["version"])
	}
	same(t, "versions", []string{"2.9", "2.10-rc.2", "2.10", "2.10.1", "10.0"}, got)
}
