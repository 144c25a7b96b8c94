package main

import (
	"bytes"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// plainClient connects with the NATS client alone, without any of ebo's packages.
func (m *machine) plainClient(role string) *nats.Conn {
	m.t.Helper()
	conn, err := nats.Connect(strings.TrimSpace(m.run("url", "--role", role)), nats.ReconnectWait(20*time.Millisecond), nats.MaxReconnects(-1))
	check(m.t, err)
	m.t.Cleanup(conn.Close)
	return conn
}

func TestAPlainSubscriberGetsEachEventLiveAndNoneFromAReplay(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", m.write("before.jsonl", transcript("before", 2, 10)))
	conn := m.plainClient("analyst")
	sub, err := conn.SubscribeSync("ebo.event.>")
	check(t, err)
	// Anything that the disruption announced would come before the events of the next session.
	for _, step := range []struct {
		session string
		disrupt func()
	}{
		{"first", func() {}},
		{"after-a-replay", func() { m.run("replay"); m.run("replay", "--check") }},
		{"after-a-label", func() { m.run("import", "first.jsonl", "--label", "team=core") }},
		{"after-a-restart", func() { m.run("stop"); m.run("status"); m.eventually("it reconnects", conn.IsConnected) }},
	} {
		step.disrupt()
		check(t, conn.Flush())
		m.run("import", m.write(step.session+".jsonl", transcript(step.session, 3, 10)))
		want := linesOf([]byte(m.run("events", step.session, "--json")))
		for _, line := range want {
			var e contracts.Event
			check(t, json.Unmarshal(line, &e))
			msg, err := sub.NextMsg(time.Minute)
			check(t, err)
			if msg.Subject != "ebo.event.claude."+e.Attempt+"."+string(e.Family) || string(msg.Data)+"\n" != string(line) {
				t.Fatalf("%s: got on %s\n%s\nwant\n%s", step.session, msg.Subject, msg.Data, line)
			}
		}
		if len(want) < 10 {
			t.Fatalf("%s has %d events", step.session, len(want))
		}
	}
}

func TestRecordsThatArriveDuringAReplayAreAnnounced(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", m.writeHistory(32).dir)
	conn := m.plainClient("publisher")
	sub, err := conn.SubscribeSync("ebo.event.>")
	check(t, err)
	replay, replayed := m.command("replay"), make(chan error, 1)
	go func() { replayed <- replay.Run() }()
	for _, line := range linesOf(transcript("live", 2000, 10)) {
		ended := len(replayed) > 0
		_, err := conn.Request("ebo.native.claude.laptop.live", line, time.Minute)
		check(t, err)
		if ended {
			break
		}
		time.Sleep(5 * time.Millisecond)
	}
	check(t, <-replayed)
	for _, id := range m.ids("events", "live") {
		msg, err := sub.NextMsg(time.Minute)
		check(t, err)
		if m.idsIn(string(msg.Data))[0] != id {
			t.Fatalf("want the event %s, got %s", id, msg.Data)
		}
	}
}

func TestAnyClientCanPublishRecords(t *testing.T) {
	t.Parallel()
	m, imported := newMachine(t), newMachine(t)
	path, _ := filepath.Abs("../internal/demo/samples/codex-failure-loop.jsonl")
	imported.run("import", path)
	conn, lines := m.plainClient("publisher"), linesOf(m.read(path))
	findings, err := conn.SubscribeSync("ebo.assertion.codex.*.failure-loop")
	check(t, err)
	publish := func(id string, records []byte) (duplicate bool) {
		reply, err := conn.RequestMsg(&nats.Msg{Subject: "ebo.native.codex.laptop.run-1", Data: records, Header: nats.Header{"Nats-Msg-Id": {id}}}, time.Minute)
		check(t, err)
		if !bytes.Contains(reply.Data, []byte(`"seq":`)) || bytes.Contains(reply.Data, []byte("error")) {
			t.Fatalf("the acknowledgement is %s", reply.Data)
		}
		return bytes.Contains(reply.Data, []byte(`"duplicate"`))
	}
	// A message's end ends a record.
	if publish("run-1/0", bytes.TrimSpace(lines[0])) || publish("run-1/1", bytes.Join(lines[1:], nil)) {
		t.Error("a new message was taken for a repeat")
	}
	msg, err := findings.NextMsg(time.Minute)
	check(t, err)
	if !slices.Contains(m.ids("findings"), m.idsIn(string(msg.Data))[0]) {
		t.Errorf("announced %s", msg.Data)
	}
	m.run("stop")
	conn = m.plainClient("publisher")
	if !publish("run-1/1", bytes.Join(lines[1:], nil)) {
		t.Error("a retry after a restart was stored again")
	}
	if diff := cmp.Diff(imported.run("attempts", "--json"), m.run("attempts", "--json")); diff != "" {
		t.Errorf("(-imported +published):\n%s", diff)
	}
	if source := jsonRows[contracts.Source](m, "sources")[0]; !source.Unchained {
		t.Errorf("got %+v", source)
	}
	m.run("verify")
}

func TestTheClientsExamplesRun(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	if said, err := exec.CommandContext(t.Context(), "go", "build", "-o", m.dir, "../../producers/client/examples/...").CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, said)
	}
	m.env = append(m.env, "EBO_SERVER="+strings.TrimSpace(m.run("url", "--role", "publisher")))
	subscriber := m.start(m.program(filepath.Join(m.dir, "subscribe")), "listening")
	alarm := m.start(m.program(filepath.Join(m.dir, "alarm"), "-limit", "0"), "listening")
	text, publisher := transcript("sent", 50, 10), m.program(filepath.Join(m.dir, "publish"), "claude")
	publisher.Stdin = bytes.NewReader(text)
	check(t, publisher.Run())
	if m.run("native", m.ids("sources")[0]) != string(text) {
		t.Error("the records come back changed")
	}
	m.eventually("the last call is printed", func() bool { return strings.Contains(subscriber.stdout.String(), `claude "Bash" "cat part49"`) })
	if calls := strings.Count(subscriber.stdout.String(), "\n"); calls != 50 {
		t.Errorf("%d calls were printed", calls)
	}
	m.eventually("the alarm is raised", func() bool { return strings.Contains(alarm.stdout.String(), " has cost $") })
	if alarms := alarm.stdout.String(); strings.Count(alarms, "\n") != 1 || !strings.HasPrefix(alarms, m.ids("attempts")[0]) {
		t.Errorf("the alarms are\n%s", alarms)
	}
}

func TestARecordPublishedOntoAFileIsInItsDigest(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	lines := linesOf(transcript("mixed", 1, 10))
	m.run("import", m.write("mixed.jsonl", bytes.Join(lines[:2], nil)))
	conn := m.connect(streams.Operator)
	log, err := streams.Open(t.Context(), conn)
	check(t, err)
	last, err := log.Get(t.Context(), jsonRows[query.NodeStatus](m, "status")[0].Log.Position)
	check(t, err)
	_, err = conn.Request(last.Subject, lines[2], time.Minute)
	check(t, err)
	if source := jsonRows[contracts.Source](m, "sources")[0]; !source.Unchained || source.SHA256 != digestOf(bytes.Join(lines, nil)) {
		t.Errorf("got %+v", source)
	}
}
