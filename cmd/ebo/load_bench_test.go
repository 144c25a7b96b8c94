package main

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/client"
	"github.com/ebo/ebo/streams"
)

const (
	publishers = 64
	// outputBytes gives a record about the size of a real one, 2.4 KB on average.
	outputBytes = 4000
)

// sender connects one publisher to the log. The function that it returns sends a record, and is called with nil at the end.
type sender func(b *testing.B, url, source string) func(record []byte) error

// plainSender is any NATS client: one message for each record, which waits for its acknowledgement.
func plainSender(b *testing.B, url, source string) func([]byte) error {
	conn, err := streams.Connect(url)
	check(b, err)
	b.Cleanup(conn.Close)
	return func(record []byte) error {
		if record == nil {
			return nil
		}
		ack, err := conn.Request("ebo.native.claude.bench."+source, record, time.Minute)
		if err == nil && bytes.Contains(ack.Data, []byte(`"error"`)) {
			return fmt.Errorf("refused: %s", ack.Data)
		}
		return err
	}
}

func ownSender(b *testing.B, url, name string) func([]byte) error {
	c, err := client.Connect(url)
	check(b, err)
	b.Cleanup(c.Close)
	source, err := c.Source("claude", "bench", name)
	check(b, err)
	return func(record []byte) error {
		if record == nil {
			return source.Flush(b.Context())
		}
		return source.Add(b.Context(), record)
	}
}

// load has each publisher write one session at an even pace, and returns for each record how
// long after it was due a subscriber had its event, shortest first.
func (m *machine) load(b *testing.B, open sender, publisher string, analyst *nats.Conn, rate int, span time.Duration) (took []time.Duration) {
	calls, step := rate*int(span.Seconds())/publishers/2, time.Second/time.Duration(rate)
	sessions, sends := make([][][]byte, publishers), make([]func([]byte) error, publishers)
	for i := range publishers {
		name := fmt.Sprint("r", rate, "-", i)
		sessions[i], sends[i] = linesOf(transcript(name, calls, outputBytes)), open(b, publisher, name)
		check(b, cmp.Or(sends[i](sessions[i][0]), sends[i](nil)))
	}
	events, err := analyst.SubscribeSync("ebo.event.*.*.tool")
	check(b, err)
	defer func() { _ = events.Unsubscribe() }()
	check(b, cmp.Or(events.SetPendingLimits(-1, -1), analyst.Flush()))
	began := time.Now()
	due := func(publisher, record int) time.Time {
		return began.Add(time.Duration(record*publishers+publisher) * step)
	}
	var sending sync.WaitGroup
	defer sending.Wait()
	for i := range publishers {
		sending.Go(func() {
			for n, record := range append(sessions[i][1:], nil) {
				time.Sleep(time.Until(due(i, n)))
				if err := sends[i](record); err != nil {
					b.Error(err)
					return
				}
			}
		})
	}
	for range publishers * calls * 2 {
		message, err := events.NextMsg(time.Minute)
		check(b, err)
		var e struct {
			Kind contracts.Kind `json:"kind"`
			Call string         `json:"call"`
		}
		var i, call int
		check(b, json.Unmarshal(message.Data, &e))
		_, err = fmt.Sscanf(e.Call, "r%d-%d-%d", new(int), &i, &call)
		check(b, err)
		record := 2 * call
		if e.Kind == contracts.KindResult {
			record++
		}
		took = append(took, time.Since(due(i, record)))
	}
	slices.Sort(took)
	return took
}

func reportLatency(b *testing.B, took []time.Duration) (p99 time.Duration) {
	p99 = took[len(took)*99/100]
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(took[len(took)/2].Seconds()*1000, "median-ms")
	b.ReportMetric(p99.Seconds()*1000, "p99-ms")
	b.ReportMetric(took[len(took)-1].Seconds()*1000, "max-ms")
	return p99
}

// BenchmarkPublishers measures from publishing to a subscriber's event, under load for a minute.
func BenchmarkPublishers(b *testing.B) {
	const target = 100 * time.Millisecond
	for _, c := range []struct {
		name string
		open sender
		rate int
	}{{"plain", plainSender, 1000}, {"client", ownSender, 5000}} {
		b.Run(c.name, func(b *testing.B) {
			m, span := newMachine(b), time.Duration(intFromEnv(b, "EBO_TEST_SECONDS", 60))*time.Second
			node := m.serve()
			took := m.load(b, c.open, strings.TrimSpace(m.run("url", "--role", "publisher")), m.connect(streams.Analyst), c.rate, span)
			if p99 := reportLatency(b, took); p99 > target {
				b.Errorf("at %d records a second the 99th percentile is %v, and should be under %v; the median is %v", c.rate, p99, target, took[len(took)/2])
			}
			if calls := m.total(contracts.ToolCalls); 2*calls != len(took) {
				b.Errorf("%d records were announced, and the views have %d calls", len(took), calls)
			}
			b.ReportMetric(node.cpuTime().Seconds()/span.Seconds(), "node-cores")
		})
	}
}

// BenchmarkWorker raises the rate on a standalone NATS server. Where the latency runs to seconds, one worker has fallen behind.
func BenchmarkWorker(b *testing.B) {
	for _, rate := range []int{5000, 10_000, 15_000, 20_000} {
		b.Run(fmt.Sprint(rate), func(b *testing.B) {
			m := newMachine(b)
			url := m.startSingleServer()
			m.startWorker("worker", "announcing")
			analyst, err := streams.Connect(url)
			check(b, err)
			defer analyst.Close()
			reportLatency(b, m.load(b, ownSender, url, analyst, rate, 10*time.Second))
		})
	}
}
