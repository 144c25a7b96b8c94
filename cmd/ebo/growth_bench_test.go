package main

import (
	"fmt"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
)

// BenchmarkGrowth imports histories of two awkward shapes, at a quarter of the size and then whole.
// Its "growth" is the cost of one record in the second over that in the first, which must stay near 1.
func BenchmarkGrowth(b *testing.B) {
	const calls, noise = 100_000, 1.5
	for _, shape := range []struct {
		name  string
		write func(m *machine, calls int)
	}{
		{"one session of 200,000 records", func(m *machine, calls int) { m.write("history/one.jsonl", transcript("one", calls, 1000)) }},
		{"100,000 sessions", func(m *machine, calls int) {
			for i := range calls {
				m.write(fmt.Sprintf("history/%d/%d.jsonl", i/1000, i), transcript(fmt.Sprint("tiny", i), 1, 100))
			}
		}},
	} {
		b.Run(shape.name, func(b *testing.B) {
			var wall, cpu []time.Duration
			for _, size := range []int{calls / 4, calls} {
				m := newMachine(b)
				shape.write(m, size)
				node, began := m.serve(), time.Now()
				m.run("import", "history")
				wall = append(wall, time.Since(began))
				cpu = append(cpu, node.cpuTime())
				if counted := m.total(contracts.ToolCalls); counted != size {
					b.Errorf("%d of %d calls are counted", counted, size)
				}
			}
			growth := wall[1].Seconds() / 4 / wall[0].Seconds()
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(wall[1].Seconds(), "s")
			b.ReportMetric(cpu[1].Seconds()/4/cpu[0].Seconds(), "node-cpu-growth")
			b.ReportMetric(growth, "growth")
			if growth > noise {
				b.Errorf("a record costs %.1f times as much at four times the size", growth)
			}
		})
	}
}
