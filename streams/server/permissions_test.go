package server

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

const (
	admin   query.Query[order, string] = contracts.AdminSubjects + "stop"
	listing query.Query[order, string] = contracts.QuerySubjects + "listing"
)

// order asks for a number of rows of a size, and then for an error with the text Then, unless that is empty.
type order struct {
	Rows, Size int
	Then       string
}

func list(_ context.Context, o order, rows streams.Rows[string]) error {
	err := rows.AddAll(slices.Values(slices.Repeat([]string{strings.Repeat("x", o.Size)}, o.Rows)))
	if o.Then != "" {
		return errors.New(o.Then)
	}
	return err
}

// harmful maps requests that change the log to their bodies.
var harmful = map[string]string{
	"$JS.API.STREAM.DELETE." + streams.StreamName:     "",
	"$JS.API.STREAM.PURGE." + streams.StreamName:      "",
	"$JS.API.STREAM.MSG.DELETE." + streams.StreamName: `{"seq":1}`,
	"$JS.API.STREAM.UPDATE." + streams.StreamName:     `{"name":"` + streams.StreamName + `","subjects":["ebo.native.>"],"max_msgs":1}`,
}

// guardedServer is a server with three messages in its log, a query, and a service for operators.
type guardedServer struct {
	testServer
	service    *streams.Service
	stream     jetstream.Stream
	before     *jetstream.StreamInfo
	adminCalls *atomic.Int64
}

func startGuarded(t *testing.T) guardedServer {
	s := guardedServer{testServer: start(t, t.TempDir()), adminCalls: new(atomic.Int64)}
	check(t, store(t.Context(), s.Log, []byte("abc"), 1))
	s.service = streams.NewService(s.Answers)
	t.Cleanup(s.service.Close)
	countCall := func(context.Context, order, streams.Rows[string]) error {
		s.adminCalls.Add(1)
		return nil
	}
	check(t, errors.Join(streams.Handle(s.service, listing, list), streams.Handle(s.service, admin, countCall), s.service.Open()))
	s.stream = rawStream(t, s.Log)
	s.before = s.stream.CachedInfo()
	return s
}

// harm describes what has happened to the log, other than so many appends.
func (s guardedServer) harm(appends uint64) string {
	time.Sleep(200 * time.Millisecond) // nothing tells that a request had no effect
	now, err := s.stream.Info(s.t.Context())
	switch {
	case err != nil:
		return err.Error()
	case s.adminCalls.Load() > 0:
		return "the operator's service was called"
	}
	want := s.before.State.Msgs + appends
	return cmp.Diff(s.before.Config, now.Config) + cmp.Diff([]uint64{want, want}, []uint64{now.State.Msgs, now.State.LastSeq})
}

func (s guardedServer) expectRefusal(role streams.Role, act func(*nats.Conn) error, what string) {
	s.t.Helper()
	conn := s.connect(role)
	if check(s.t, errors.Join(act(conn), conn.Flush())); !errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
		s.t.Errorf("the %s may %s", role, what)
	}
}

func TestNobodyIsLetInWithoutCredentials(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	unset, err := Start(t.Context(), Config{Dir: t.TempDir()})
	check(t, err)
	defer unset.Close()
	for _, url := range []string{
		s.url(""), s.url("operator@"), s.url("operator:@"), s.url("operator:" + password(streams.Analyst) + "@"), s.url("answerer:@"),
		testServer{Server: unset}.url(""), testServer{Server: unset}.url("operator:@"),
	} {
		conn, err := streams.Connect(url)
		if conn.Close(); !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("%s: got %v", url, err)
		}
	}
	if address := s.nats.Addr().String(); "nats://"+address != s.url("") {
		t.Errorf("the server listens on %s", address)
	}
}

// This shows that the requests are well formed, and that their harm would be seen.
func TestAnOperatorMayDoAnything(t *testing.T) {
	t.Parallel()
	try := func(subject, body string) {
		t.Run(subject, func(t *testing.T) {
			t.Parallel()
			s := startGuarded(t)
			_, err := s.connect(streams.Operator).Request(subject, []byte(body), wait)
			if check(t, err); s.harm(0) == "" {
				t.Error("nothing happened")
			}
		})
	}
	for subject, body := range harmful {
		try(subject, body)
	}
	try(string(admin), "")
	try(source, "")
}

func TestRolesAreRefusedWhatIsNotTheirs(t *testing.T) {
	t.Parallel()
	s := startGuarded(t)
	publish := func(role streams.Role, subject, body string) {
		s.expectRefusal(role, func(c *nats.Conn) error { return c.PublishRequest(subject, c.NewInbox(), []byte(body)) }, "publish on "+subject)
	}
	subscribe := func(role streams.Role, subject string) {
		s.expectRefusal(role, func(c *nats.Conn) error { _, err := c.SubscribeSync(subject); return err }, "subscribe to "+subject)
	}
	for _, role := range []streams.Role{streams.Analyst, streams.Publisher} {
		for subject, body := range harmful {
			publish(role, subject, body)
		}
		for _, subject := range []string{
			string(admin), contracts.EventSubjects + "x", contracts.AssertionSubjects + "x", "_INBOX.x", streams.Operator.Inbox() + ".x",
			"$JS.API.STREAM.CREATE.OTHER", "$JS.API.CONSUMER.CREATE." + streams.StreamName,
		} {
			publish(role, subject, "")
		}
		for _, subject := range []string{">", "ebo.>", "*.>", source, string(listing), string(admin), streams.Operator.Inbox() + ".>", "$JS.>"} {
			subscribe(role, subject)
		}
	}
	for _, subject := range []string{source, contracts.FactSubject(counter, "k"), contracts.BlobSubjects + "x", "$JS.API.STREAM.MSG.GET." + streams.StreamName} {
		publish(streams.Analyst, subject, `{"seq":1}`)
	}
	subscribe(streams.Analyst, streams.Publisher.Inbox()+".>")
	if harm := s.harm(0); harm != "" {
		t.Error(harm)
	}
}

func TestARefusalSaysWhichRoleIsNeeded(t *testing.T) {
	t.Parallel()
	s := startGuarded(t)
	_, err := streams.Open(t.Context(), s.connect(streams.Analyst))
	expectError(t, err, "this role may not do that")
	_, err = streams.All(t.Context(), s.connect(streams.Publisher), admin, order{})
	expectError(t, err, "this role may not do that")
}

func TestAPublisherCannotRemoveMessagesWithHeaders(t *testing.T) {
	t.Parallel()
	s := startGuarded(t)
	log := s.open(streams.Publisher)
	for _, header := range []nats.Header{{"Nats-Rollup": {"all"}}, {"Nats-Rollup": {"sub"}}, {"Nats-TTL": {"1s"}}} {
		if _, err := jetStream(t, log).PublishMsg(t.Context(), &nats.Msg{Subject: source, Header: header}); err == nil {
			t.Errorf("%v was accepted", header)
		}
	}
	check(t, store(t.Context(), log, []byte("abcd"), 1))
	if harm := s.harm(1); harm != "" {
		t.Error(harm)
	}
}

// Whoever asks chooses where the reply goes, and where the server sends a trace of the request.
func TestRepliesLendNoRights(t *testing.T) {
	t.Parallel()
	redirect := func(t *testing.T, conn *nats.Conn, subject, body string, targets ...string) {
		for target := range harmful {
			targets = append(targets, target)
		}
		for _, target := range append(targets, string(admin)) {
			check(t, conn.PublishRequest(subject, target, []byte(body)))
			check(t, conn.PublishMsg(&nats.Msg{Subject: subject, Data: []byte(body), Header: nats.Header{"Nats-Trace-Dest": {target}}}))
		}
		check(t, conn.Flush())
	}
	for _, role := range []streams.Role{streams.Analyst, streams.Publisher} {
		t.Run(string(role), func(t *testing.T) {
			t.Parallel()
			s := startGuarded(t)
			conn := s.connect(role)
			var targets []string
			if role == streams.Analyst {
				targets = []string{source, contracts.FactSubject(counter, "k")}
			}
			for _, body := range []string{"", `{"Rows":1}`, `{"Then":"{}"}`, `{"seq":1}`} {
				for _, subject := range []string{
					string(listing), string(listing) + "s", "$SRV.PING", "$JS.API.STREAM.INFO." + streams.StreamName, "$JS.API.STREAM.MSG.GET." + streams.StreamName,
				} {
					redirect(t, conn, subject, body, targets...)
				}
			}
			// An append is answered with its position, much as a request to delete names one.
			// The server drops those whose reply would go to its API, which leaves one of a publisher's.
			redirect(t, conn, source, "x", targets...)
			appends := map[streams.Role]uint64{streams.Publisher: 1}[role]
			if harm := s.harm(appends); harm != "" {
				t.Error(harm)
			}
		})
	}
}
