package main

import (
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
)

// TestAnnouncedCostsCountEachRequestOnce writes a session a record at a time. Sonnet costs $3 for a million tokens in, and $15 out.
func TestAnnouncedCostsCountEachRequestOnce(t *testing.T) {
	t.Parallel()
	type step struct{ record, cost, attemptCost string }
	claude := func(second int, message, record string) string {
		record = strings.Replace(record, "ID", message, 1)
		return fmt.Sprintf(`{"sessionId":"s","uuid":"u%d","parentUuid":null,"cwd":"/work/shop","timestamp":"2026-06-01T10:00:0%[1]dZ",%s}`, second, record)
	}
	output := func(record string) string { return `{"session_id":"s",` + record + `}` }
	for name, steps := range map[string][]step{
		"a response is restated": {
			{claude(1, "a", responseRecord("null", 1e5, 10, "")), "≥0.30015", "≥0.30015"},
			{claude(2, "a", finalRecord(1e5, 2000)), "0.33", "0.33"},
			{claude(3, "b", finalRecord(1e5, 0)), "0.3", "0.63"},
			{claude(4, "c", strings.Replace(finalRecord(1, 1), sonnetModel, "private", 1)), "null", "≥0.63"},
		},
		"usage stands in for the responses": {
			{output(`"type":"system","subtype":"init","tools":[],"cwd":"/work/shop"`) + "\n" + output(responseRecord("null", 1e5, 10, "")), "≥0.3", "≥0.3"},
			{output(`"type":"result","subtype":"success","usage":{"input_tokens":100000,"output_tokens":4000,` +
				`"cache_read_input_tokens":0,"cache_creation_input_tokens":0}`), "0.36", "0.36"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			m := newMachine(t)
			conn := m.plainClient("analyst")
			sub, err := conn.SubscribeSync("ebo.event.*.*.model-request")
			check(t, err)
			check(t, conn.Flush())
			m.write("s.jsonl", nil)
			for _, s := range steps {
				m.appendFile("s.jsonl", []byte(s.record+"\n"))
				m.run("import", "s.jsonl")
				msg, err := sub.NextMsg(time.Minute)
				check(t, err)
				var e contracts.Event
				check(t, json.Unmarshal(msg.Data, &e))
				if shownCost(e.Cost) != s.cost || shownCost(e.AttemptCost) != s.attemptCost || e.Project != "/work/shop" {
					t.Fatalf("want %s of %s in /work/shop, and got\n%s", s.cost, s.attemptCost, msg.Data)
				}
				if listed := m.run("events", "s", "--json"); !strings.Contains(listed, string(msg.Data)+"\n") {
					t.Errorf("the announcement\n%s\nis not among\n%s", msg.Data, listed)
				}
				if estimate := jsonRows[contracts.Attempt](m, "attempts")[0].Observations[contracts.EstimatedCost]; shownCost(&estimate) != s.attemptCost {
					t.Errorf("the attempt's estimate is %s, and %s was announced", shownCost(&estimate), s.attemptCost)
				}
			}
		})
	}
}

func shownCost(o *contracts.Observation) string {
	switch {
	case o == nil:
		return "absent"
	case o.Value == nil:
		return "null"
	}
	return withBound(*o)
}

func TestAnnouncedCostsFollowThePriceTable(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	conn := m.plainClient("analyst")
	sub, err := conn.SubscribeSync("ebo.event.*.*.model-request")
	check(t, err)
	check(t, conn.Flush())
	m.write("s.jsonl", nil)
	for i, want := range []float64{0.3, 20} {
		record := strings.Replace(finalRecord(1e5, 0), "ID", fmt.Sprint("m", i), 1)
		m.appendFile("s.jsonl", fmt.Appendf(nil, `{"sessionId":"s","uuid":"u%d","parentUuid":null,%s}`+"\n", i, record))
		m.run("import", "s.jsonl")
		msg, err := sub.NextMsg(time.Minute)
		check(t, err)
		var e contracts.Event
		check(t, json.Unmarshal(msg.Data, &e))
		if e.AttemptCost == nil || e.AttemptCost.Value == nil || math.Abs(*e.AttemptCost.Value-want) > 1e-9 {
			t.Fatalf("want $%v for the attempt, and got\n%s", want, msg.Data)
		}
		table := "schema: ebo.prices/v1\ndate: 2026-02-01\nmodels:\n  - {name: " + sonnetModel + ", input: 100, output: 1, date: 2026-02-01, source: ours}\n"
		m.run("prices", "set", m.write("prices.yaml", []byte(table)))
	}
}
