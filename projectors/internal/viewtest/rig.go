package viewtest

import (
	"testing"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/streams"
	"github.com/ebo/ebo/streams/server"
)

// priceTable makes costs easy to work out. With the model big, 1000 tokens cost $1 as input, $0.10 read from a cache, $2 written
// to one, and $10 as output. The model small costs a tenth of that. The model long doubles its rates above 1000 prompt tokens.
const priceTable = `{"schema": "ebo.prices/v1", "date": "2026-01-01", "models": [
	{"name": "big", "input": 1000, "cacheRead": 100, "cacheWrite": 2000, "output": 10000, "tiers": {"batch": 0.5}, "date": "2026-01-01", "source": "test"},
	{"name": "small", "input": 100, "cacheRead": 10, "cacheWrite": 200, "output": 1000, "date": "2025-06-01", "source": "test"},
	{"name": "long", "input": 1000, "output": 10000, "longContext": [{"above": 1000, "input": 2000, "output": 20000}], "date": "2026-01-01", "source": "test"}]}`

// Rig is a log that has a price table, with the events view and those of a test.
type Rig struct {
	Log *streams.Log
	// Conn is the connection on which to ask queries.
	Conn     *nats.Conn
	Events   *events.Events
	Pipeline *worker.Pipeline

	t       *testing.T
	answers *nats.Conn
	// session is the one that records are written to.
	session string
	writers map[string]*streams.Writer
}

// NewRig starts a log. [Rig.Start] then starts its projectors.
func NewRig(t *testing.T) *Rig {
	srv, err := server.Start(t.Context(), server.Config{Dir: t.TempDir()})
	Check(t, err)
	t.Cleanup(srv.Close)
	Check(t, streams.Append(t.Context(), srv.Log, prices.FactTable, contracts.GlobalKey, prices.Fact{Table: []byte(priceTable)}))
	return &Rig{
		Log: srv.Log, Conn: srv.Log.Conn(), Events: events.New([]contracts.Adapter{adapter{}}, srv.Log),
		t: t, answers: srv.Answers, session: "A", writers: map[string]*streams.Writer{},
	}
}

// Start runs the events projector followed by some others, and answers the queries that serve registers.
func (r *Rig) Start(serve func(*streams.Service, *worker.Pipeline) error, others ...worker.Projector) {
	var err error
	r.Pipeline, err = worker.Start(r.Log, r.t.TempDir(), append([]worker.Projector{r.Events.Projector()}, others...))
	Check(r.t, err)
	r.t.Cleanup(r.Pipeline.Close)
	service := streams.NewService(r.answers)
	r.t.Cleanup(service.Close)
	Check(r.t, serve(service, r.Pipeline))
	Check(r.t, service.Open())
}

// Binding returns the binding of a session's records.
func Binding(session string) contracts.Binding {
	return contracts.Binding{Harness: harness.Name, Session: session}
}

// AttemptID returns the id of a session's attempt.
func AttemptID(session string) string { return contracts.SessionID(harness.Name, session) }

// Record runs a line that writes a record or a label, and fails the test on any other.
//
//	session NAME   continues with the records of another session than A. With channel=bare, its source shows only messages and calls
//	label KEY=…    labels the session's attempt
//	reject         writes a record that fails an integrity check
//	KIND KEY=…     writes an event of that kind, such as prompt, call or response. See [eventOf] for its keys
func (r *Rig) Record(l Line) {
	ctx := r.t.Context()
	switch {
	case l.Verb == "label":
		labelling := contracts.Labelling{Attempt: AttemptID(r.session), Labels: l.Values}
		Check(r.t, streams.Append(ctx, r.Log, contracts.FactLabels, labelling.Attempt, []contracts.Labelling{labelling}))
		return
	case l.Verb == "session":
		r.session = l.Name
	case l.Verb != "reject" && !isKind(l.Verb):
		r.t.Fatalf("%s: unknown verb", l.Text)
	}
	if r.writers[r.session] == nil {
		subject := contracts.NativeSubject(harness.Name, "test", r.session)
		r.writers[r.session] = r.Log.Begin(contracts.Tail{Subject: subject, Path: r.session, Framing: contracts.FramingLines})
	}
	data, err := json.Marshal(record{Session: r.session, Line: l})
	Check(r.t, err)
	Check(r.t, r.writers[r.session].Append(ctx, append(data, '\n')))
}
