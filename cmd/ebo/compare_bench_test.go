package main

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"strconv"
	"strings"
	"testing"
	"time"
)

// study imports and labels attempts from one number up to another: five trials of each task under two conditions.
func (m *machine) study(from, to int) {
	random, labels := rand.New(rand.NewPCG(uint64(from), 0)), bytes.NewBufferString("session,task,condition,trial,verified\n")
	const perFile = 250
	for first := from; first < to; first += perFile {
		var sessions bytes.Buffer
		for i := first; i < min(first+perFile, to); i++ {
			s := fakeSession{name: fmt.Sprint("session-", i), model: []string{"claude-sonnet-4-5", "claude-opus-4-5"}[i%2], calls: 1 + random.IntN(4), output: random.IntN(5000)}
			s.started, s.failures = time.Date(2026, 1, 1, 0, 5*i, 0, 0, time.UTC), random.IntN(2)
			// The number of different errors, and so of insights, grows with the attempts.
			s.result = "error: the " + strings.Map(func(digit rune) rune { return digit - '0' + 'k' }, strconv.Itoa(i/25)) + " table is locked"
			s.write(&sessions)
			fmt.Fprintf(labels, "%s,task-%d,%c,%d,%t\n", s.name, i/10, "ab"[i%2], i%10/2+1, random.IntN(10) < 5+i%2)
		}
		m.write(fmt.Sprintf("sessions-%d/%d.jsonl", from, first), sessions.Bytes())
	}
	m.run("import", fmt.Sprint("sessions-", from))
	m.run("label", "--from", m.write("labels.csv", labels.Bytes()))
}

// BenchmarkHundredThousand times whole commands over 25,000 attempts and then over 100,000. Its
// "growth" is the cost of one attempt in the second over that in the first, which must stay near 1.
func BenchmarkHundredThousand(b *testing.B) {
	const few, many, rounds, noise = 25_000, 100_000, 7, 1.5
	commands := [][2]string{
		{"report", "report --by condition"},
		{"report-day", "report --by day,model"},
		{"report-tool", "report --by tool"},
		{"report-latest", "report --by condition --attempts latest"},
		{"compare", "compare --left condition=a --right condition=b --match-by task --measure verified"},
		{"compare-json", "compare --left condition=a --right condition=b --match-by task,trial --measure output_tokens --json"},
		{"compare-cohorts", "compare --split-at 2026-02-01 --measure tool_calls"},
		{"insights", "insights"},
		{"page", "attempts --sort -output_tokens --limit 50"},
	}
	m, fastest := newMachine(b), map[string][]float64{}
	for _, span := range [][2]int{{0, few}, {few, many}} {
		m.study(span[0], span[1])
		for _, command := range commands {
			best := time.Hour
			for range rounds {
				began := time.Now()
				m.run(strings.Fields(command[1])...)
				best = min(best, time.Since(began))
			}
			fastest[command[0]] = append(fastest[command[0]], best.Seconds())
		}
	}
	b.ReportMetric(0, "ns/op")
	for name, seconds := range fastest {
		growth := seconds[1] / many / (seconds[0] / few)
		b.ReportMetric(seconds[1], name+"-s")
		b.ReportMetric(growth, name+"-growth")
		if growth > noise {
			b.Errorf("%s costs %.1f times as much for each of %d attempts as for each of %d", name, growth, many, few)
		}
	}
}
