package main

import (
	"maps"
	"os"
	"slices"
	"strconv"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
)

// timePages reports the median time in which each page arrives whole, and fails for one that is over a limit.
func (s *site) timePages(b *testing.B, limit time.Duration, pages map[string]string) {
	s.timePagesAfter(b, func() {}, limit, pages)
}

// timePagesAfter is like timePages, and calls prepare before each request.
func (s *site) timePagesAfter(b *testing.B, prepare func(), limit time.Duration, pages map[string]string) {
	const rounds = 9
	b.ReportMetric(0, "ns/op")
	for _, name := range slices.Sorted(maps.Keys(pages)) {
		var times []time.Duration
		for range rounds {
			prepare()
			began := time.Now()
			s.get(pages[name])
			times = append(times, time.Since(began))
		}
		slices.Sort(times)
		median := times[rounds/2]
		b.ReportMetric(median.Seconds()*1000, name+"-ms")
		if median > limit {
			b.Errorf("%s takes %v, which is over %v", name, median, limit)
		}
	}
}

// BenchmarkAtlas times pages, data and layout together: on the benchmark corpus with the demo's
// study and gates, on one attempt of 20,000 events, and on 100,000 attempts.
func BenchmarkAtlas(b *testing.B) {
	b.Run("corpus", func(b *testing.B) {
		m := demoMachine(b)
		maker := m.program(shared(b, "bench/make-corpus"), "corpus")
		maker.Env = os.Environ()
		check(b, maker.Run())
		m.run("import", "corpus/projects")
		m.run("review", "sample")
		s, longest := m.atlas(), m.ids("attempts", "--sort", "-tool_calls", "--limit", "2")
		event := m.ids("events", longest[0], "--kind", "result")[0]
		s.timePages(b, 200*time.Millisecond, map[string]string{
			"overview": "/", "attempts": "/attempts?sort=-estimated_cost_usd", "search": "/attempts?q=pytest", "search-nothing": "/attempts?q=xyzzy",
			"attempt": "/attempts/" + longest[0], "record": "/attempts/" + longest[0] + "/events/" + event, "study": "/studies/tests-first",
			"compare": "/compare?split=2025-10-01&measure=tool_calls", "pair": "/compare/pair?a=" + longest[0] + "&b=" + longest[1],
			"review": "/review?reviewer=ana", "calibration": "/review/calibration", "gates": "/gates", "operations": "/operations", "metrics": "/metrics",
		})
	})
	b.Run("events", func(b *testing.B) {
		m := newMachine(b)
		m.run("import", m.write("long.jsonl", transcript("long", 20_000/3+1, 600)))
		all := jsonRows[contracts.Event](m, "events")
		last := all[len(all)-1]
		m.atlas().timePages(b, time.Second, map[string]string{
			"first": "/attempts/" + last.Attempt, "last": "/attempts/" + last.Attempt + "?event=" + last.ID,
			"find": "/attempts/" + last.Attempt + "?q=part6000", "record": "/attempts/" + last.Attempt + "/events/" + last.ID,
		})
	})
	b.Run("attempts", func(b *testing.B) {
		m := newMachine(b)
		m.study(0, 100_000)
		s, first := m.atlas(), m.ids("attempts", "--limit", "1")[0]
		s.timePages(b, 300*time.Millisecond, map[string]string{
			"attempts": "/attempts", "sorted": "/attempts?sort=-output_tokens&page=1000", "filtered": "/attempts?condition=a&verified=false", "overview": "/",
		})
		s.timePages(b, 3*time.Second, map[string]string{"search": "/attempts?q=parser", "search-nothing": "/attempts?q=xyzzy", "attempt": "/attempts/" + first})
		// The Atlas has no answer in its cache once the log has changed.
		changes := 0
		s.timePagesAfter(b, func() {
			changes++
			m.run("label", first, "change="+strconv.Itoa(changes))
			m.run("show", first)
		}, 2*time.Second, map[string]string{"attempts-changed": "/attempts", "overview-changed": "/"})
	})
}
