package aggregates

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/attemptrow"
	"github.com/ebo/ebo/projectors/internal/attemptrow/rowtest"
)

func pages(t *testing.T, request query.AttemptListRequest, all ...attemptrow.Inputs) (first *query.AttemptPage, ids string) {
	t.Helper()
	err := New(nil).list(t.Context(), stored(t, all...), request, func(p *query.AttemptPage) error {
		if first == nil {
			first = p
		}
		for _, row := range p.Rows {
			ids += row.ID
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
	return first, ids
}

func TestListsAreFilteredSortedAndPaged(t *testing.T) {
	all := rowtest.Lines(`
		A started=30 tool_calls=10 project=/src/shop team=red
		B started=20 tool_calls=9 project=/src/workshop failure-loop=1/1 state=failed
		C started=10 tool_calls=null verified=true own_steps=2
		D tool_calls=9 failure-loop=null`)
	where := func(key string, values ...string) contracts.Filter {
		return contracts.Filter{Where: map[string][]string{key: values}}
	}
	for _, c := range []struct {
		want    string
		request query.AttemptListRequest
	}{
		{"DCBA", query.AttemptListRequest{}}, {"ABCD", query.AttemptListRequest{Descending: true}},
		{"DBAC", query.AttemptListRequest{Sort: "tool_calls"}}, {"ABDC", query.AttemptListRequest{Sort: "tool_calls", Descending: true}},
		{"CB", query.AttemptListRequest{Offset: 1, Limit: 2}}, {"", query.AttemptListRequest{Offset: 9}},
		{"A", query.AttemptListRequest{Filter: where("project", "shop")}}, {"B", query.AttemptListRequest{Filter: where("state", "FAILED")}},
		{"DCB", query.AttemptListRequest{Filter: where("team", "null")}}, {"DBA", query.AttemptListRequest{Filter: where("tool_calls", "9", "10")}},
		{"CA", query.AttemptListRequest{Filter: where("failure-loop", "false")}}, {"C", query.AttemptListRequest{Filter: where("own_steps", "2")}},
		{"B", query.AttemptListRequest{Filter: contracts.Filter{Findings: []string{"failure-loop"}}}},
		{"CB", query.AttemptListRequest{Filter: contracts.Filter{Since: 10, Until: 30}}},
	} {
		_, got := pages(t, c.request, all...)
		same(t, fmt.Sprintf("%+v", c.request), c.want, got)
	}
	first, _ := pages(t, query.AttemptListRequest{Limit: 1}, all...)
	same(t, "what the first page says of all", "4 [team] [own_steps]", fmt.Sprint(first.Total, first.Labels, first.Extra))
}

func TestALongListComesWhole(t *testing.T) {
	var (
		all  []attemptrow.Inputs
		want string
	)
	for i := range 2*pageRows + 1 {
		all = append(all, rowtest.Parse(fmt.Sprintf("%03d", i)))
		want += fmt.Sprintf("%03d", i)
	}
	_, got := pages(t, query.AttemptListRequest{}, all...)
	same(t, "ids", want, got)
}

func TestRowsFindTheirAttempts(t *testing.T) {
	set := rowtest.Set(rowtest.Lines(`
		AAAA1 session=run-1 task=t trial=1 note=old
		AAAA2 session=run-10 task=t trial=2
		BBBB1 session=BBBB-x`)...)
	matches := func(request contracts.MatchRequest, rows ...string) (found []string) {
		for _, row := range rows {
			request.Rows = append(request.Rows, strings.Split(row, ","))
		}
		_ = match(set, request, func(m contracts.Match) error {
			found = append(found, fmt.Sprint(m.Row, " ", m.Attempt, "+", m.Others, m.Values))
			return nil
		})
		return found
	}
	byID := contracts.MatchRequest{Keys: []string{contracts.AttemptKey}, MinPrefix: 4}
	same(t, "by id", []string{"0 AAAA1+0 []", "1 AAAA2+0 []", "2 AAAA1+1 []", "3 BBBB1+0 []"}, matches(byID, "run-1", "aaaa2", "AAAA", "BBBB", "BBB", "", "nobody"))
	same(t, "by task", []string{"0 AAAA1+1 []"}, matches(contracts.MatchRequest{Keys: []string{"task"}}, "t", "", "u"))
	same(t, "by run", []string{"1 AAAA1+0 [old]"}, matches(contracts.MatchRequest{Keys: []string{"task", "trial"}, Labels: []string{"note"}}, "t,3", "t,1", ","))
	same(t, "all", 3, len(matches(contracts.MatchRequest{}, "")))
}

func TestLabelsOutrankAndRemoveWhatAnImportGave(t *testing.T) {
	row := contracts.Attempt{Model: new("seen"), Labels: map[string]string{"task": "old", "trial": "1", "team": "red"}}
	relabel(&row, map[string]string{"task": "new", "trial": "", "verified": "false", "model": "named"})
	same(t, "row", contracts.Attempt{
		Model: new("named"), Task: new("new"), Verified: new(false), Labels: map[string]string{"task": "new", "team": "red", "verified": "false", "model": "named"},
	}, row)
}
