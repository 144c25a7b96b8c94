package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// requireTool returns the program that a variable names, and skips the test without one.
func requireTool(t testing.TB, variable, what string) string {
	t.Helper()
	if os.Getenv(variable) == "" {
		t.Skipf("needs %s: set %s to its program", what, variable)
	}
	path, err := exec.LookPath(os.Getenv(variable))
	check(t, err)
	return path
}

// dashboardQueries returns the queries of the panels in the dashboards under a folder.
func (m *machine) dashboardQueries(dir string) (queries []string) {
	paths, err := filepath.Glob(filepath.Join(m.dir, dir, "dashboards", "*.json"))
	check(m.t, err)
	for _, path := range paths {
		var dashboard struct {
			Panels []struct{ Targets []struct{ Expr string } }
		}
		check(m.t, json.Unmarshal(m.read(path), &dashboard, json.MatchCaseInsensitiveNames(true)))
		for _, panel := range dashboard.Panels {
			queries = append(queries, panel.Targets[0].Expr)
		}
	}
	if len(paths) < 2 || len(queries) == 0 {
		m.t.Fatalf("%v have no queries", paths)
	}
	return queries
}

func TestMetricsFeedTheDashboards(t *testing.T) {
	t.Parallel()
	m := demoMachine(t)
	publisher := m.connect(streams.Publisher)
	for i := range 3 {
		_, err := publisher.Request(contracts.NativeSubject(fmt.Sprint("invented", i), "test", "source"), []byte(`{"type":"x"}`), time.Minute)
		check(t, err)
	}
	s := m.atlas()
	scraped, manual := s.get("/metrics"), string(m.read("../../docs/atlas.md"))
	m.run("grafana", "monitoring", "--atlas", s.origin)
	queries := m.dashboardQueries("monitoring")
	for _, query := range queries {
		labels := regexp.MustCompile(`by \((\w+)\)`).FindStringSubmatch(query)
		for _, name := range regexp.MustCompile(`ebo_\w+`).FindAllString(query, -1) {
			series := `(?m)^` + name + `[ {]`
			if labels != nil {
				series += `.*\b` + labels[1] + `=`
			}
			if !regexp.MustCompile(series).MatchString(scraped) {
				t.Errorf("no series matches %s, for %s", series, query)
			}
		}
	}
	for _, name := range regexp.MustCompile(`(?m)^# TYPE (\w+)`).FindAllStringSubmatch(scraped, -1) {
		if !strings.Contains(manual, "`"+name[1]+"`") {
			t.Errorf("docs/atlas.md lacks %s", name[1])
		}
	}
	for line, wanted := range map[string]bool{
		`ebo_tool_calls_total{harness="codex"} 13`: true, `ebo_findings_total{harness="codex",rule="contradicted-claim"} 1`: true,
		`ebo_projector_failed{projector="events"} 0`: true, `ebo_unmapped_records{harness="other"} 3`: true, "invented": false,
		// What is unknown has no series.
		`ebo_tokens_total{bucket="cache_write",harness="deepseek"}`: false, `ebo_attempts_lacking{harness="deepseek",observation="cache_write_tokens"} 2`: true,
	} {
		if strings.Contains(scraped, line) != wanted {
			t.Errorf("/metrics has %s: %t", line, !wanted)
		}
	}

	t.Run("promtool", func(t *testing.T) {
		var rules []map[string]string
		for i, query := range queries {
			query = strings.NewReplacer("$__rate_interval_ms", "120000", "$__interval_ms", "30000", "$__rate_interval", "2m").Replace(query)
			rules = append(rules, map[string]string{"record": fmt.Sprint("panel", i), "expr": query})
		}
		text, err := json.Marshal(map[string]any{"groups": []any{map[string]any{"name": "dashboards", "rules": rules}}})
		check(t, err)
		for _, args := range [][]string{{"metrics"}, {"config", "monitoring/prometheus.yml"}, {"rules", m.write("rules.yml", text)}} {
			cmd := m.program(requireTool(t, "EBO_TEST_PROMTOOL", "Prometheus's promtool"), append([]string{"check"}, args...)...)
			cmd.Stdin = strings.NewReader(scraped)
			if output, err := cmd.CombinedOutput(); err != nil {
				t.Errorf("promtool check %v: %v\n%s", args, err, output)
			}
		}
	})
}
