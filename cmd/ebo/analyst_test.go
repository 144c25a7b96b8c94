package main

import (
	"bytes"
	"encoding/base64"
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// password has no recognisable format. Only its context shows it to be a credential, so the views do not mask it.
const password = "bluewhale"

func leakySession() []byte {
	return bytes.ReplaceAll(transcript("leaky", 2, 10), []byte("cat part1"), []byte("DB_PASSWORD="+password+" ./migrate"))
}

// answerTo returns all that a query gives, with its bytes decoded, or its error.
func answerTo(t *testing.T, conn *nats.Conn, subject, request string) (all []byte) {
	for row, err := range streams.Ask(t.Context(), conn, query.Query[jsontext.Value, jsontext.Value](subject), jsontext.Value(request)) {
		if err != nil {
			return append(all, err.Error()...)
		}
		all = append(all, row...)
		for text := range strings.SplitSeq(string(row), `"`) {
			decoded, _ := base64.StdEncoding.DecodeString(text)
			all = append(all, decoded...)
		}
	}
	return all
}

// The node lists its own queries, so a new query is tested too.
func TestNoQueryGivesAnAnalystACredential(t *testing.T) {
	t.Parallel()
	l := newLab(t)
	listener := l.plainClient("analyst")
	announced, err := listener.SubscribeSync("ebo.event.>")
	check(t, err)
	check(t, listener.Flush())
	l.run("import", l.write("leaky.jsonl", append(leakySession(), "DB_PASSWORD="+password+"\n"...)))
	l.script("judge.sh", "echo DB_PASSWORD="+password)
	l.try("judge", "--rubric", "avoids-waste", "--backend", "command", "--model", "m", "--executable", "./judge.sh")
	l.study("opening; echo DB_PASSWORD="+password+" | tee settings >&2; closing", "tasks: [{id: t, prompt: Set DB_PASSWORD="+password+", workspace: task, verifier: verify.sh}]", "c")
	l.runStudy()

	requests := []string{`{}`, `""`, `"s"`, `{"class":"internal"}`, `{"class":"partner"}`, `{"text":"DB_PASSWORD"}`}
	for _, a := range l.rows() {
		requests = append(requests, fmt.Sprintf("%q", a.ID), fmt.Sprintf(`{"attempt":%q}`, a.ID))
	}
	for _, id := range l.ids("sources") {
		requests = append(requests, fmt.Sprintf(`{"id":%q}`, id))
	}
	analyst, publisher := l.connect(streams.Analyst), l.connect(streams.Publisher)
	reply, err := l.plainClient("operator").Request("$SRV.INFO.ebo", nil, time.Minute)
	check(t, err)
	var service micro.Info
	check(t, json.Unmarshal(reply.Data, &service))
	var holding []string
	for _, endpoint := range service.Endpoints {
		name, isQuery := strings.CutPrefix(endpoint.Subject, contracts.QuerySubjects)
		if !isQuery || slices.Contains(strings.Split(name, "-"), "tail") {
			continue // a tail has no end
		}
		for _, request := range requests {
			if !bytes.Contains(answerTo(t, publisher, endpoint.Subject, request), []byte(password)) {
				continue
			}
			holding = append(holding, name)
			if bytes.Contains(answerTo(t, analyst, endpoint.Subject, request), []byte(password)) {
				t.Errorf("%s gives it for %s", name, request)
			}
		}
	}
	for _, name := range []string{"native", "events", "timeline", "dossiers", "judgments"} {
		if !slices.Contains(holding, name) {
			t.Errorf("%s does not give a publisher the credential, so it was not tried", name)
		}
	}
	for {
		msg, err := announced.NextMsg(time.Minute)
		check(t, err)
		if bytes.Contains(msg.Data, []byte(password)) {
			t.Fatalf("it is announced: %s", msg.Data)
		}
		if bytes.Contains(msg.Data, []byte("./migrate")) {
			return
		}
	}
}

func TestAnAnalystDoesNotFindAnAttemptByACredentialInALabel(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", "--label", "setup=DB_PASSWORD="+password, m.write("plain.jsonl", transcript("plain", 1, 0)))
	analyst := m.connect(streams.Analyst)
	for text, want := range map[string]int{"DB_PASSWORD=": 1, "DB_PASSWORD=b": 0} {
		page, err := streams.One(t.Context(), analyst, query.AttemptList, query.AttemptListRequest{Text: text})
		check(t, err)
		if page.Total != want {
			t.Errorf("%q finds %d attempts, want %d", text, page.Total, want)
		}
	}
}

func (m *machine) expectMaskedFor(analyst string) {
	m.t.Helper()
	exact := string(leakySession())
	m.run("import", m.write("leaky.jsonl", []byte(exact)))
	source := m.ids("sources")[0]
	if got := m.run("native", source); got != exact {
		m.t.Errorf("the owner gets %s", got)
	}
	got, said, _ := m.try("native", source, "--server", analyst)
	if got != strings.ReplaceAll(exact, password, strings.Repeat("*", len(password))) || !strings.Contains(said, "masked") {
		m.t.Errorf("an analyst gets %s\nand is told %q", got, said)
	}
	inside := fmt.Sprint(strings.Index(exact, password) + 3)
	if got := m.run("native", source, "--offset", inside, "--length", "5", "--server", analyst); got != "*****" {
		m.t.Errorf("from inside the credential, an analyst gets %q", got)
	}
	for text, want := range map[string]int{"DB_PASSWORD=": 1, "DB_PASSWORD=" + password[:1]: 0} {
		if got := len(m.ids("search", text, "--server", analyst)); got != want {
			m.t.Errorf("an analyst's search for %s finds %d events", text, got)
		}
	}
	m.expectFailure("an analyst", "export", "--class", "internal", "--out", "bundle", "--server", analyst)
}

func TestAnAnalystGetsMaskedBytesFromANode(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.expectMaskedFor(strings.TrimSpace(m.run("url")))
	// Analysts may listen on NATS's default inbox, whoever asks.
	reply, err := m.plainClient("operator").Request("ebo.query.events", []byte("{}"), time.Minute)
	check(t, err)
	if reply.Header.Get(streams.HeaderMasked) == "" || bytes.Contains(reply.Data, []byte(password)) {
		t.Errorf("the default inbox gets %v: %s", reply.Header, reply.Data)
	}
}

func TestAnAnalystGetsNeitherAPrintedCredentialNorARepeatedOne(t *testing.T) {
	t.Parallel()
	const printed, named = "Osprey5172!vn", "Tundra8841#Lq"
	session := strings.NewReplacer(
		"cat part0", "printenv DB_PASSWORD", `"content":""`, `"content":"`+printed+`"`,
		"cat part1", "SMTP_PASSWORD="+named+" ./mail", "cat part2", "./connect "+printed+" "+named,
	).Replace(string(transcript("leaky", 3, 0)))
	m := newMachine(t)
	analyst := strings.TrimSpace(m.run("url"))
	listener := m.plainClient("analyst")
	announced, err := listener.SubscribeSync("ebo.event.>")
	check(t, err)
	check(t, listener.Flush())
	m.run("import", m.write("leaky.jsonl", []byte(session)))
	for last := false; !last; {
		msg, err := announced.NextMsg(time.Minute)
		check(t, err)
		if bytes.Contains(msg.Data, []byte(printed)) {
			t.Errorf("it is announced: %s", msg.Data)
		}
		last = bytes.Contains(msg.Data, []byte("./connect"))
	}
	for _, args := range [][]string{{"native", m.ids("sources")[0]}, {"events", "--json"}, {"show", "leaky", "--full"}, {"search", "./connect", "--json"}} {
		got := m.run(append(args, "--server", analyst)...)
		if strings.Contains(got, printed) || strings.Contains(got, named) || !strings.Contains(got, "./connect ****") {
			t.Errorf("%s gives %s", args[0], got)
		}
	}
	if found := m.ids("search", printed[:6], "--server", analyst); len(found) > 0 {
		t.Errorf("a search finds %v", found)
	}
}

func TestAnAnalystGetsNoCredentialFromATitleOrABranch(t *testing.T) {
	t.Parallel()
	const secret = "vulturemarzipan"
	m := newMachine(t)
	prompt := `{"type":"user","sessionId":"leaky","uuid":"first","gitBranch":"try/` + secret + `","message":{"role":"user","content":"Log in with ` + secret + ` again"}}` + "\n"
	m.run("import", m.write("leaky.jsonl", []byte(prompt+strings.Replace(string(transcript("leaky", 2, 0)), "cat part1", "DB_PASSWORD="+secret+" ./migrate", 1))))
	analyst := strings.TrimSpace(m.run("url"))
	for _, args := range [][]string{{"attempts", "--json"}, {"report", "--by", "branch"}} {
		if own, got := m.run(args...), m.run(append(args, "--server", analyst)...); !strings.Contains(own, secret) || strings.Contains(got, secret) {
			t.Errorf("%s gives its owner\n%s\nand an analyst\n%s", args[0], own, got)
		}
	}
	if facets := answerTo(t, m.connect(streams.Analyst), string(query.Facets), "{}"); bytes.Contains(facets, []byte(secret)) || !bytes.Contains(facets, []byte("try/")) {
		t.Errorf("the filter menus are %s", facets)
	}
}

func TestAnAnalystGetsMaskedBytesFromACluster(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c := m.startCluster()
	m.startWorker("worker", "announcing")
	m.expectMaskedFor(c.url("analyst"))
}
