package server

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

const (
	admin   query.Query[listRequest, string] = contracts.AdminSubjects + "stop"
	listing query.Query[listRequest, string] = contracts.QuerySubjects + "listing"
)

// listRequest asks for a number of rows of a size, and then for an error with the text Then, unless that is empty.
type listRequest struct {
	Rows, Size int
	Then       string
}

func list(_ context.Context, o listRequest, rows streams.Rows[string]) error {
	err := rows.AddAll(slices.Values(slices.Repeat([]string{strings.Repeat("x", o.Size)}, o.Rows)))
	if o.Then != "" {
		return errors.New(o.Then)
	}
	return err
}

// destructive maps requests that change the log to their bodies.
var destructive = map[string]string{
	"$JS.API.STREAM.DELETE." + streams.StreamName:     "",
	"$JS.API.STREAM.PURGE." + streams.StreamName:      "",
	"$JS.API.STREAM.MSG.DELETE." + streams.StreamName: `{"seq":1}`,
	"$JS.API.STREAM.UPDATE." + streams.StreamName:     `{"name":"` + streams.StreamName + `","subjects":["ebo.native.>"],"max_msgs":1}`,
}

// monitoredServer is a server with three messages in its log, a query, and a service for operators.
type monitoredServer struct {
	testServer
	queries, admin *streams.Service
	stream         jetstream.Stream
	before         *jetstream.StreamInfo
	adminCalls     *atomic.Int64
}

func startMonitored(t *testing.T) monitoredServer {
	s := monitoredServer{testServer: start(t, t.TempDir()), adminCalls: new(atomic.Int64)}
	check(t, store(t.Context(), s.Log, []byte("abc"), 1))
	s.queries = s.serve(listing, list)
	s.admin = s.serve(admin, func(context.Context, listRequest, streams.Rows[string]) error {
		s.adminCalls.Add(1)
		return nil
	})
	s.stream = rawStream(t, s.Log)
	s.before = s.stream.CachedInfo()
	return s
}

func (s testServer) serve(q query.Query[listRequest, string], handler func(context.Context, listRequest, streams.Rows[string]) error) *streams.Service {
	service := streams.NewService(s.Answers)
	s.t.Cleanup(service.Close)
	check(s.t, errors.Join(streams.Handle(service, q, handler), service.Open()))
	return service
}

// drainService returns once a service has answered every request that the server has routed to it, and closes it.
// Requests on one subject start in order, so all earlier ones have started when a sentinel is answered.
func (s monitoredServer) drainService(service *streams.Service, q query.Query[listRequest, string]) {
	_, err := s.Log.Conn().Request(string(q), nil, testTimeout)
	check(s.t, err)
	service.Close()
	check(s.t, s.Answers.Flush())
}

// drainJetStream sends a sentinel through JetStream's queue of appends, and then one through its API.
// The append has a wrong condition, so it is rejected and stores nothing.
func (s monitoredServer) drainJetStream() error {
	_, err := jetStream(s.t, s.Log).Publish(s.t.Context(), source, nil, jetstream.WithExpectLastSequence(1<<40))
	if _, rejected := errors.AsType[*jetstream.APIError](err); !rejected {
		return errors.Join(errors.New("the sentinel was not rejected"), err)
	}
	_, err = s.stream.Info(s.t.Context())
	return err
}

// sideEffects describes what has happened to the log and to the operator's service, apart from the expected appends.
// The caller must have flushed its connection. The server's services are closed afterwards.
func (s monitoredServer) sideEffects(appends uint64) string {
	s.drainService(s.queries, listing)
	// The first round waits for the requests, and the second for their replies, which may have been redirected to JetStream.
	for range 2 {
		if err := s.drainJetStream(); err != nil {
			return err.Error()
		}
	}
	s.drainService(s.admin, admin)
	if s.adminCalls.Load() > 1 { // One call was the sentinel.
		return "the operator's service was called"
	}
	now := s.stream.CachedInfo()
	want := s.before.State.Msgs + appends
	return cmp.Diff(s.before.Config, now.Config) + cmp.Diff([]uint64{want, want}, []uint64{now.State.Msgs, now.State.LastSeq})
}

func (s monitoredServer) expectRefusal(role streams.Role, act func(*nats.Conn) error, what string) {
	s.t.Helper()
	conn := s.connect(role)
	check(s.t, errors.Join(act(conn), conn.Flush()))
	if !errors.Is(conn.LastError(), nats.ErrPermissionViolation) {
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
		conn.Close()
		if !errors.Is(err, nats.ErrAuthorization) {
			t.Errorf("%s: got %v", url, err)
		}
	}
	if address := s.nats.Addr().String(); "nats://"+address != s.url("") {
		t.Errorf("the server listens on %s", address)
	}
}

// This shows that the requests are well formed, and that sideEffects would see their effects.
func TestAnOperatorMayDoAnything(t *testing.T) {
	t.Parallel()
	try := func(subject, body string) {
		t.Run(subject, func(t *testing.T) {
			t.Parallel()
			s := startMonitored(t)
			_, err := s.connect(streams.Operator).Request(subject, []byte(body), testTimeout)
			check(t, err)
			if s.sideEffects(0) == "" {
				t.Error("nothing happened")
			}
		})
	}
	for subject, body := range destructive {
		try(subject, body)
	}
	try(string(admin), "")
	try(source, "")
}

func TestRolesAreDeniedOtherSubjects(t *testing.T) {
	t.Parallel()
	s := startMonitored(t)
	publish := func(role streams.Role, subject, body string) {
		s.expectRefusal(role, func(c *nats.Conn) error { return c.PublishRequest(subject, c.NewInbox(), []byte(body)) }, "publish on "+subject)
	}
	subscribe := func(role streams.Role, subject string) {
		s.expectRefusal(role, func(c *nats.Conn) error { _, err := c.SubscribeSync(subject); return err }, "subscribe to "+subject)
	}
	for _, role := range []streams.Role{streams.Analyst, streams.Publisher} {
		for subject, body := range destructive {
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
	if effects := s.sideEffects(0); effects != "" {
		t.Error(effects)
	}
}

func TestARefusalSaysWhichRoleIsNeeded(t *testing.T) {
	t.Parallel()
	s := startMonitored(t)
	_, err := streams.Open(t.Context(), s.connect(streams.Analyst))
	expectError(t, err, "this role may not do that")
	_, err = streams.All(t.Context(), s.connect(streams.Publisher), admin, listRequest{})
	expectError(t, err, "this role may not do that")
}

func TestAPublisherCannotRemoveMessagesWithHeaders(t *testing.T) {
	t.Parallel()
	s := startMonitored(t)
	log := s.open(streams.Publisher)
	for _, header := range []nats.Header{{"Nats-Rollup": {"all"}}, {"Nats-Rollup": {"sub"}}, {"Nats-TTL": {"1s"}}} {
		if _, err := jetStream(t, log).PublishMsg(t.Context(), &nats.Msg{Subject: source, Header: header}); err == nil {
			t.Errorf("%v was accepted", header)
		}
	}
	check(t, store(t.Context(), log, []byte("abcd"), 1))
	if effects := s.sideEffects(1); effects != "" {
		t.Error(effects)
	}
}

// The client that asks chooses where the reply goes, and where the server sends a trace of the request.
func TestARedirectedReplyGrantsNoPermissions(t *testing.T) {
	t.Parallel()
	redirect := func(t *testing.T, conn *nats.Conn, subject, body string, targets ...string) {
		for target := range destructive {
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
			s := startMonitored(t)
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
			// The reply to an append holds its position, and so looks like a request to delete that message. The server drops an
			// append whose reply would go to its API, so only one of a publisher's appends is stored.
			redirect(t, conn, source, "x", targets...)
			appends := map[streams.Role]uint64{streams.Publisher: 1}[role]
			if effects := s.sideEffects(appends); effects != "" {
				t.Error(effects)
			}
		})
	}
}
