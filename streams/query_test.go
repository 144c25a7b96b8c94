package streams

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

type listRequest struct {
	Rows, Size int
	Then       string
}

type row struct {
	N    int
	Text string
}

const listing query.Query[listRequest, row] = contracts.QuerySubjects + "listing"

// list answers with the requested rows, and then fails as the request says.
func list(_ context.Context, o listRequest, rows Rows[row]) error {
	for n := range o.Rows {
		if err := rows.Add(row{n, strings.Repeat("\n", o.Size)}); err != nil {
			return err
		}
	}
	switch o.Then {
	case "":
		return nil
	case "usage":
		return contracts.UsageError("ask otherwise")
	case "panic":
		panic("on purpose")
	}
	return errors.New(o.Then)
}

func (s testServer) serve(handler func(context.Context, listRequest, Rows[row]) error) *Service {
	s.t.Helper()
	service := NewService(s.Answers)
	s.t.Cleanup(service.Close)
	check(s.t, errors.Join(Handle(service, listing, handler), service.Open()))
	return service
}

func TestAnswersArriveWholeAndInOrderForEveryRole(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	s.serve(list)
	for _, role := range Roles() {
		conn := s.connect(role)
		for _, o := range []listRequest{{}, {Rows: 1}, {Rows: 3000, Size: 200}, {Rows: 2, Size: pageSize}, {Rows: 2, Size: MaxMessage}} {
			rows, err := All(t.Context(), conn, listing, o)
			check(t, err)
			if len(rows) != o.Rows {
				t.Errorf("the %s got %d of %d rows", role, len(rows), o.Rows)
			}
			for n, r := range rows {
				if r.N != n || len(r.Text) != o.Size {
					t.Fatalf("row %d is number %d, with %d bytes", n, r.N, len(r.Text))
				}
			}
		}
	}
}

func TestAFailedAnswerIsAnErrorAndNeverAShortOne(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	s.serve(list)
	conn := s.connect(Analyst)
	for words, o := range map[string]listRequest{
		"no such\r\nattempt":          {Then: "no such\r\nattempt"},
		"after some pages":            {Rows: 3000, Size: 200, Then: "after some pages"},
		"a fault in ebo (on purpose)": {Rows: 1, Then: "panic"},
	} {
		_, err := All(t.Context(), conn, listing, o)
		expectError(t, err, words)
	}
	_, err := All(t.Context(), conn, listing, listRequest{Then: "usage"})
	if !errors.Is(err, contracts.UsageError("ask otherwise")) {
		t.Errorf("a mistake of the reader's came back as %#v", err)
	}
	_, err = One(t.Context(), conn, listing, listRequest{})
	expectError(t, err, "gave no answer")
	_, err = All(t.Context(), conn, query.Query[string, row](listing), "no order")
	expectError(t, err, "the request is not the JSON")
	_, err = All(t.Context(), conn, query.Query[listRequest, string](listing), listRequest{Rows: 1})
	expectError(t, err, "answer cannot be read")
	if _, err = All(t.Context(), conn, listing+"s", listRequest{}); !errors.Is(err, ErrUnavailable) {
		t.Errorf("an unknown query gave %v", err)
	}
}

func TestAPlainRequestGetsASmallAnswer(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	s.serve(list)
	msg, err := s.connect(Analyst).Request(string(listing), []byte(`{"Rows":1}`), testTimeout)
	check(t, err)
	if string(msg.Data) != `{"N":0,"Text":""}`+"\n" || msg.Header.Get(micro.ErrorHeader) != "" {
		t.Errorf("got %q with %v", msg.Data, msg.Header)
	}
}

// serveEndlessly answers with one row a page until the reader has gone, and sends the error that ended the answer.
func (s testServer) serveEndlessly() <-chan error {
	ended := make(chan error, 1)
	s.serve(func(_ context.Context, _ listRequest, rows Rows[row]) (err error) {
		for n := 0; err == nil; n++ {
			err = errors.Join(rows.Add(row{N: n}), rows.Flush())
		}
		ended <- err
		return err
	})
	return ended
}

func TestAPageIsSentOnlyAfterTheLastIsAcknowledged(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	s.serveEndlessly()
	conn := s.connect(Analyst)
	replies, err := conn.SubscribeSync(conn.NewInbox())
	check(t, err)
	check(t, conn.PublishRequest(string(listing), replies.Subject, nil))
	next := func() *nats.Msg {
		msg, err := replies.NextMsg(testTimeout)
		check(t, err)
		return msg
	}
	for n := range 3 {
		page := next()
		for len(page.Data) == 0 { // Skip heartbeats.
			page = next()
		}
		if want := fmt.Sprintf(`{"N":%d,`, n); !strings.HasPrefix(string(page.Data), want) {
			t.Fatalf("page %d is %q", n, page.Data)
		}
		// Heartbeats come on the same connection, so a page that was sent too early would arrive before these.
		for range 2 {
			if msg := next(); len(msg.Data) > 0 {
				t.Fatalf("%q was sent before page %d was acknowledged", msg.Data, n)
			}
		}
		check(t, page.Respond(nil))
	}
}

func TestAnAnswerEndsWhenItsReaderLeaves(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	ended := s.serveEndlessly()
	_, err := One(t.Context(), s.connect(Analyst), listing, listRequest{})
	check(t, err)
	select {
	case err := <-ended:
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the answer ended with %v", err)
		}
	case <-time.After(testTimeout):
		t.Error("the answer has not ended")
	}
}

func TestAWaitingReaderSeesProgressAndThenTheLossOfTheServer(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	want := Progress{Task: "waiting", Done: 1, Total: 2}
	service := s.serve(func(ctx context.Context, _ listRequest, _ Rows[row]) error {
		Report(ctx, want)
		<-ctx.Done()
		return ctx.Err()
	})
	var got Progress
	ctx, cancel := context.WithTimeout(t.Context(), testTimeout)
	defer cancel()
	_, err := All(WithProgress(ctx, func(p Progress) {
		got = p
		service.Close()
		s.stop()
	}), s.connect(Analyst), listing, listRequest{})
	if got != want || !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %+v, then %v", got, err)
	}
}
