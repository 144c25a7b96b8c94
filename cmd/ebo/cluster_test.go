package main

import (
	"fmt"
	"os"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"
	"github.com/nats-io/nkeys"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

func (m *machine) expectFailure(says string, args ...string) {
	m.t.Helper()
	if stdout, stderr, code := m.try(args...); code == 0 || !strings.Contains(stderr, says) {
		m.t.Errorf("ebo %v: exit %d: %s%s", args, code, stdout, stderr)
	}
}

func (c *servers) dial(user string) *nats.Conn {
	conn, err := streams.Connect(c.url(user), nats.RootCAs(c.dir+"/cert.pem"), nats.MaxReconnects(-1), nats.ReconnectWait(50*time.Millisecond))
	check(c.t, err)
	c.t.Cleanup(conn.Close)
	return conn
}

func TestWorkersShareAClusterAndFailOver(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c, h := m.startCluster(), m.writeHistory(4)
	for _, bytes := range []int64{h.bytes, 0} {
		if imported := jsonRows[importing.Result](m, "import", h.dir, "--server", c.url("publisher"))[0]; imported.Bytes != bytes || !imported.NoWorker {
			t.Fatalf("without a worker, the import gives %+v", imported)
		}
	}
	m.expectFailure("ebo worker", "report")
	first := m.startWorker("first", "announcing")
	second := m.startWorker("second", "serving queries")
	m.expectOnce(h)
	m.expectFailure("a worker already uses", "worker", "--data", "first")
	m.expectFailure("no node to stop", "stop")
	m.expectFailure("this role may not", "import", h.dir, "--label", "a=b", "--server", c.url("analyst"))
	if replayed := jsonRows[query.Replayed](m, "replay", "--check"); len(replayed) != 8 || replayed[0].Worker == replayed[7].Worker {
		t.Errorf("the check covered %+v", replayed)
	}
	answered := map[string]bool{}
	m.eventually("both have answered", func() bool {
		answered[jsonRows[query.NodeStatus](m, "status")[0].Data] = true
		return len(answered) == 2
	})

	analyst := c.dial("analyst")
	sub, err := analyst.SubscribeSync("ebo.event.>")
	check(t, err)
	check(t, analyst.Flush())
	expectAnnouncedOnce := func(session string) {
		t.Helper()
		m.run("import", m.write(session+".jsonl", transcript(session, 2, 10)))
		for _, id := range m.ids("events", session) {
			if msg, err := sub.NextMsg(time.Minute); err != nil || !strings.Contains(string(msg.Data), `"id":"`+id) {
				t.Fatalf("%s: the event %s was not the next to be announced: %v", session, id, err)
			}
		}
	}
	expectAnnouncedOnce("by-the-first")
	// Under load the lease may have moved.
	if status := jsonRows[query.NodeStatus](m, "status")[0]; status.Workers[1].Announcing {
		first, second = second, first
	}
	took := strings.Count(second.stderr.String(), "announcing")
	first.end(os.Kill)
	m.run("report")
	second.awaitStderr("announcing", took+1)
	expectAnnouncedOnce("by-the-second")

	m.run("log", "forget", "by-the-first", "--yes")
	if attempts := m.ids("attempts"); len(attempts) != 5 {
		t.Errorf("after an erasure there are %d attempts", len(attempts))
	}
	m.run("verify")
}

func TestAnImportSurvivesTheLossOfTheStreamsLeader(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c, h := m.startCluster(), m.writeHistory(sized(24, 48))
	m.startWorker("worker", "announcing")
	js, err := jetstream.New(c.dial("operator"))
	check(t, err)
	importer, leader := m.start(m.command("import", h.dir), ""), 0
	m.eventually("the import is under way", func() bool {
		stream, err := js.Stream(t.Context(), "EBO_LOG")
		if err != nil || stream.CachedInfo().State.Msgs < 5 {
			return false
		}
		if stream.CachedInfo().Config.Replicas != 3 {
			t.Fatal("the log is not replicated")
		}
		_, err = fmt.Sscanf(stream.CachedInfo().Cluster.Leader, "s%d", &leader)
		return err == nil
	})
	c.running[leader].end(os.Kill)
	check(t, importer.Wait())
	m.expectOnce(h)
	c.startServer(leader)
	m.run("replay", "--check")
}

func TestACredentialsFileLetsInAndAnOpenServerIsWarnedOf(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	keys := func(create func() (nkeys.KeyPair, error)) (nkeys.KeyPair, string) {
		pair, err := create()
		check(t, err)
		public, err := pair.PublicKey()
		check(t, err)
		return pair, public
	}
	sign := func(claims jwt.Claims, by nkeys.KeyPair) string {
		token, err := claims.Encode(by)
		check(t, err)
		return token
	}
	operator, operatorID := keys(nkeys.CreateOperator)
	account, accountID := keys(nkeys.CreateAccount)
	_, systemID := keys(nkeys.CreateAccount)
	user, userID := keys(nkeys.CreateUser)
	team := jwt.NewAccountClaims(accountID)
	team.Limits.JetStreamLimits = jwt.JetStreamLimits{MemoryStorage: -1, DiskStorage: -1, Streams: -1, Consumer: -1}
	seed, _ := user.Seed()
	creds, err := jwt.FormatUserConfig(sign(jwt.NewUserClaims(userID), account), seed)
	check(t, err)
	guarded, open := m.freeAddress(), m.freeAddress()
	m.write("jwt.conf", fmt.Appendf(nil, "listen: %q\njetstream { store_dir: store }\noperator: %s\nsystem_account: %s\nresolver: MEMORY\nresolver_preload { %s: %s\n %s: %s }\n",
		guarded, sign(jwt.NewOperatorClaims(operatorID), operator), systemID, accountID, sign(team, operator), systemID, sign(jwt.NewAccountClaims(systemID), operator)))
	m.start(m.program("nats-server", "-c", "jwt.conf"), "Server is ready")
	m.env = append(m.env, "EBO_SERVER=nats://"+guarded)
	m.expectFailure("refused the credentials", "cluster", "init")
	m.expectFailure("is no NATS credentials file", "report", "--creds", "jwt.conf")
	m.env = append(m.env, "EBO_CREDS="+m.write("team.creds", creds))
	m.expectFailure("ebo cluster init", "worker")
	m.run("cluster", "init")
	m.startWorker("worker", "announcing")
	// This server takes messages of 1 MiB at most.
	h := m.writeHistory(2)
	m.run("import", h.dir)
	m.expectOnce(h)

	m.write("open.conf", fmt.Appendf(nil, "listen: %q\njetstream { store_dir: open }\nno_auth_user: a\nsystem_account: SYS\n"+
		"accounts { SYS { users: [{user: system, password: p}] }\n A { jetstream: enabled, users: [{user: a}] } }\n", open))
	m.start(m.program("nats-server", "-c", "open.conf"), "Server is ready")
	m.env = m.env[:len(m.env)-2]
	_, warnings, code := m.try("cluster", "init", "--server", "nats://"+open, "--system", "nats://system:p@"+open)
	for _, warning := range []string{"no credentials", "no TLS", "1 of the 3 replicas", "acknowledges before it syncs"} {
		if code != 0 || !strings.Contains(warnings, warning) {
			t.Errorf("exit %d, and no warning of %s: %s", code, warning, warnings)
		}
	}
}

func TestANodeListensElsewhereOnlyWithTLS(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.expectFailure("needs TLS", "serve", "--listen", ":0")
	cert, key := m.writeCertificate()
	m.start(m.command("serve", "--listen", "127.0.0.1:0", "--tls-cert", cert, "--tls-key", key), "serving")
	h, url := m.writeHistory(2), strings.TrimSpace(m.run("url", "--role", "publisher"))
	m.expectFailure("--tls-ca", "import", h.dir, "--server", url)
	m.run("import", h.dir, "--server", url, "--tls-ca", cert)
	m.expectOnce(h)
	m.expectFailure("runs the projectors itself", "worker", "--data", "other", "--server", strings.TrimSpace(m.run("url", "--role", "operator")), "--tls-ca", cert)
}

func TestAnEmptyPasswordIsWarnedOf(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	address := m.freeAddress()
	m.write("blank.conf", fmt.Appendf(nil, "listen: %q\njetstream { store_dir: store }\nsystem_account: SYS\naccounts { SYS { users: [{user: system, password: p}] }\n"+
		` A { jetstream: enabled, users: [{user: operator, password: p}, {user: analyst, password: ""}] } }`, address))
	m.start(m.program("nats-server", "-c", "blank.conf"), "Server is ready")
	m.expectFailure("has no JetStream", "cluster", "init", "--server", "nats://system:p@"+address)
	m.expectFailure("has no TLS", "cluster", "init", "--server", "tls://operator:p@"+address)
	m.expectFailure("--system: the server refused", "cluster", "init", "--server", "nats://operator:p@"+address, "--system", "nats://system:q@"+address)
	_, warnings, code := m.try("cluster", "init", "--server", "nats://operator:p@"+address)
	if code != 0 || strings.Count(warnings, "empty password") != 1 || !strings.Contains(warnings, "analyst has an empty password") || !strings.Contains(warnings, "unknown whether") {
		t.Errorf("exit %d: %s", code, warnings)
	}
}

func TestAReadWaitsOutTheLossOfAServerAndAWorker(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	c := m.startCluster()
	first := m.startWorker("first", "announcing")
	m.run("import", m.write("long.jsonl", transcript("long", 2000, 2000)))
	// While it catches up it leaves queries to the first, which the roster goes on listing after its death.
	// It may also be current by its first line.
	second := m.startWorker("second", "\n")
	first.end(os.Kill)
	c.running[0].end(os.Kill)
	for range 3 {
		if attempts := m.ids("attempts"); len(attempts) != 1 {
			t.Errorf("there are %d attempts", len(attempts))
		}
		m.run("status")
	}
	second.end(os.Kill)
	m.expectFailure("no worker answers", "attempts")
}
