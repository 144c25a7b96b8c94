package client

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/internal/logtest"
	"github.com/ebo/ebo/streams"
)

const subject = "ebo.native.toy.here.one"

func connect(t *testing.T, server *logtest.Server, role streams.Role) (*Client, *Source) {
	t.Helper()
	c, err := Connect(server.URL(role))
	logtest.Check(t, err)
	t.Cleanup(c.Close)
	source, err := c.Source("toy", "here", "one")
	logtest.Check(t, err)
	return c, source
}

// add adds numbered records through one buffer, and returns them as lines.
func add(t *testing.T, source *Source, from, to, padding int) string {
	t.Helper()
	var lines strings.Builder
	var record []byte
	for i := from; i < to; i++ {
		record = fmt.Appendf(record[:0], `{"n":%d,"text":"%*s"}`, i, padding, "")
		lines.Write(record)
		lines.WriteByte('\n')
		if i%2 == 0 {
			record = append(record, '\n')
		}
		logtest.Check(t, source.Add(t.Context(), record))
	}
	return lines.String()
}

func TestQueuedRecordsShareAMessage(t *testing.T) {
	t.Parallel()
	server := logtest.Start(t)
	_, source := connect(t, server, streams.Publisher)
	want := add(t, source, 0, 1, 0)
	logtest.Eventually(t, "a lone record is stored unasked", func() bool { return server.Sources()[subject].Text == want })
	logtest.Check(t, source.Flush(t.Context()))
	server.Stop()
	want += add(t, source, 1, 1000, 0)
	server.Restart()
	logtest.Check(t, source.Flush(t.Context()))
	if got := server.Sources()[subject]; got.Text != want || got.Messages > 3 {
		t.Errorf("stored %d bytes in %d messages, want %d in 3 at most", len(got.Text), got.Messages, len(want))
	}
}

func TestRestartsLoseAndDoubleNothing(t *testing.T) {
	t.Parallel()
	server := logtest.Start(t)
	_, source := connect(t, server, streams.Publisher)
	var want string
	for round := range 2 {
		want += add(t, source, round*100, round*100+100, 40_000)
		server.Restart()
	}
	logtest.Check(t, source.Flush(t.Context()))
	if got := server.Sources()[subject].Text; got != want {
		t.Errorf("stored %d bytes, want %d", len(got), len(want))
	}
}

func TestAFullQueueBlocksTheCaller(t *testing.T) {
	t.Parallel()
	server := logtest.Start(t)
	c, source := connect(t, server, streams.Publisher)
	server.Stop()
	add(t, source, 0, maxQueued+1, maxBatchSize)
	ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
	defer cancel()
	for _, err := range []error{source.Add(ctx, []byte("{}")), source.Flush(ctx)} {
		if !errors.Is(err, context.DeadlineExceeded) {
			t.Errorf("got %v", err)
		}
	}
	c.Close()
	if source.Flush(t.Context()) == nil || source.Add(t.Context(), []byte("{}")) == nil {
		t.Error("records were lost without an error")
	}
}

func TestMistakesAreNamed(t *testing.T) {
	t.Parallel()
	server := logtest.Start(t)
	c, source := connect(t, server, streams.Analyst)
	_, noURL := Connect("")
	_, badURL := Connect("nats://user:hunter2@127.0.0.1:port")
	_, badName := c.Source("toy", "here", "run.jsonl")
	large := source.Add(t.Context(), make([]byte, streams.MaxMessage))
	add(t, source, 0, 1, 0)
	for want, err := range map[string]error{
		"no URL": noURL, "cannot be read": badURL, "without spaces, dots": badName, "more than the": large, "--role publisher": source.Flush(t.Context()),
	} {
		if err == nil || !strings.Contains(err.Error(), want) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}

func TestFiltersSelectByEachFieldThatIsSet(t *testing.T) {
	t.Parallel()
	server := logtest.Start(t)
	c, _ := connect(t, server, streams.Analyst)
	events, err := c.Events(EventFilter{Harness: "toy", Family: contracts.FamilyTool})
	logtest.Check(t, err)
	assertions, err := c.Assertions(AssertionFilter{Author: "my.rubric"})
	logtest.Check(t, err)
	node, _ := connect(t, server, streams.Operator)
	for i, subject := range []string{"event.other.A.tool", "event.toy.A.message", "event.toy.A.tool", "assertion.toy.A.rule", "assertion.other.B.my_rubric"} {
		logtest.Check(t, node.conn.Publish("ebo."+subject, fmt.Appendf(nil, `{"id":"%d"}`, i)))
	}
	if e, err := events.Next(t.Context()); err != nil || e.ID != "2" {
		t.Errorf("got %+v, %v", e, err)
	}
	if a, err := assertions.Next(t.Context()); err != nil || a.ID != "4" {
		t.Errorf("got %+v, %v", a, err)
	}
	events.Close()
	if _, err := events.Next(t.Context()); err == nil {
		t.Error("a closed subscription went on")
	}
}

func TestASlowSubscriberIsToldWhatItMissed(t *testing.T) {
	t.Parallel()
	c, _ := connect(t, logtest.Start(t), streams.Operator)
	events, err := c.Events(EventFilter{})
	logtest.Check(t, err)
	logtest.Check(t, events.sub.SetPendingLimits(1, -1))
	for range 3 {
		logtest.Check(t, c.conn.Publish("ebo.event.toy.A.tool", []byte("{}")))
	}
	logtest.Check(t, c.conn.Flush())
	if _, err := events.Next(t.Context()); !errors.Is(err, ErrMissed) {
		t.Errorf("got %v", err)
	}
	if _, err := events.Next(t.Context()); err != nil {
		t.Errorf("the subscription did not go on: %v", err)
	}
}
