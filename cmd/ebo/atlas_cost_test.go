package main

import (
	"bytes"
	"slices"
	"strings"
	"testing"

	"github.com/chromedp/chromedp"
	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

func TestAtlasCostsAreThoseOfTheCommands(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", native(""))
	got := fetch[struct {
		Buckets      []report.CostPart   `json:"buckets"`
		Models       report.Report       `json:"models"`
		Repositories report.Report       `json:"repositories"`
		Attempts     []contracts.Attempt `json:"attempts"`
	}](m.atlas(), "/api/cost?harness=claude")
	for key, shown := range map[string]report.Report{"model": got.Models, "repository": got.Repositories} {
		want := jsonRows[report.Report](m, "report", "--by", key, "--where", "harness=claude")[0]
		slices.SortStableFunc(want.Groups, func(x, y *query.Group) int {
			return report.CostlierFirst(x.Observations[contracts.EstimatedCost].Observation, y.Observations[contracts.EstimatedCost].Observation)
		})
		if diff := cmp.Diff(want, shown); diff != "" {
			t.Errorf("by %s, -command +Atlas:\n%s", key, diff)
		}
	}
	if diff := cmp.Diff(report.CostParts(got.Models.Total), got.Buckets); diff != "" || len(got.Buckets) < 4 {
		t.Errorf("the buckets are %+v:\n%s", got.Buckets, diff)
	}
	want := jsonRows[contracts.Attempt](m, "attempts", "--where", "harness=claude", "--sort", "-estimated_cost_usd", "--limit", "10")
	if diff := cmp.Diff(want, got.Attempts); diff != "" {
		t.Errorf("the costliest attempts, -command +Atlas:\n%s", diff)
	}
}

func TestBrowserOpensTheBreakdownOfCost(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := demoMachine(t)
	b := m.atlas().browse()
	b.open("/?harness=claude")
	total := b.value(element("#cost b") + ".textContent")
	b.click("#cost")
	b.await(`location.pathname === "/cost" && location.search === "?harness=claude"`)
	b.expect("#total", total)

	printed := linesOf([]byte(m.run("report", "--full", "--by", "model", "--where", "harness=claude")))
	shown := strings.Fields(b.value(element("#by-model tbody tr") + ".innerText"))
	at := slices.IndexFunc(printed, func(line []byte) bool { return bytes.HasPrefix(line, []byte(shown[0]+" ")) })
	cells := strings.Fields(string(printed[max(at, 0)]))
	// The page has the estimate before the buckets, and the command after them.
	if got, want := slices.Concat(shown[4:], shown[2:3]), cells[len(cells)-5:]; !slices.Equal(got, want) {
		t.Errorf("the page has %v for %s, and the command %v", got, shown[0], want)
	}
	b.expect("#buckets", "cache read")
	b.await(element("#insights") + `.getAttribute("href") === "/insights?harness=claude"`)

	b.click("#by-repository tbody a")
	b.await(`location.search.includes("repository=") && document.querySelectorAll("#by-repository tbody tr").length === 1`)
	b.do(chromedp.EmulateViewport(380, 800))
	b.await(`document.documentElement.scrollWidth <= innerWidth`)
	b.click("#costliest a")
	b.await(`location.pathname.startsWith("/attempts/")`)
}
