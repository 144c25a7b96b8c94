package streams

import (
	"context"
	"errors"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go/micro"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

type order struct {
	Rows, Size int
	Then       string
}

type row struct {
	N    int
	Text string
}

const listing query.Query[order, row] = contracts.QuerySubjects + "listing"

// list answers with the rows that were ordered, and then fails in the way that was.
func list(_ context.Context, o order, rows Rows[row]) error {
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

func (s testServer) serve(q query.Query[order, row], handler func(context.Context, order, Rows[row]) error) *Service {
	s.t.Helper()
	service := NewService(s.Answers)
	s.t.Cleanup(service.Close)
	check(s.t, errors.Join(Handle(service, q, handler), service.Open()))
	return service
}

func TestAnswersArriveWholeAndInOrderForEveryRole(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	s.serve(listing, list)
	for _, role := range Roles() {
		conn := s.connect(role)
		for _, o := range []order{{}, {Rows: 1}, {Rows: 3000, Size: 200}, {Rows: 2, Size: pageSize}, {Rows: 2, Size: MaxMessage}} {
			rows, err := All(t.Context(), conn, listing, o)
			if check(t, err); len(rows) != o.Rows {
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
	s.serve(listing, list)
	conn := s.connect(Analyst)
	for words, o := range map[string]order{
		"no such\r\nattempt":          {Then: "no such\r\nattempt"},
		"after some pages":            {Rows: 3000, Size: 200, Then: "after some pages"},
		"a fault in ebo (on purpose)": {Rows: 1, Then: "panic"},
	} {
		_, err := All(t.Context(), conn, listing, o)
		expectError(t, err, words)
	}
	_, err := All(t.Context(), conn, listing, order{Then: "usage"})
	if !errors.Is(err, contracts.UsageError("ask otherwise")) {
		t.Errorf("a mistake of the reader's came back as %#v", err)
	}
	_, err = One(t.Context(), conn, listing, order{})
	expectError(t, err, "gave no answer")
	_, err = All(t.Context(), conn, query.Query[string, row](listing), "no order")
	expectError(t, err, "the request is not the JSON")
	_, err = All(t.Context(), conn, query.Query[order, string](listing), order{Rows: 1})
	expectError(t, err, "answer cannot be read")
	if _, err = All(t.Context(), conn, listing+"s", order{}); !errors.Is(err, ErrUnavailable) {
		t.Errorf("an unknown query gave %v", err)
	}
}

func TestAPlainRequestGetsASmallAnswer(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	s.serve(listing, list)
	msg, err := s.connect(Analyst).Request(string(listing), []byte(`{"Rows":1}`), wait)
	if check(t, err); string(msg.Data) != `{"N":0,"Text":""}`+"\n" || msg.Header.Get(micro.ErrorHeader) != "" {
		t.Errorf("got %q with %v", msg.Data, msg.Header)
	}
}

func TestAnAnswerKeepsPaceWithItsReaderAndEndsWhenItLeaves(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	var pages atomic.Int64
	ended := make(chan error, 1)
	s.serve(listing, func(_ context.Context, _ order, rows Rows[row]) (err error) {
		for ; err == nil; err = errors.Join(rows.Add(row{}), rows.Flush()) {
			pages.Add(1)
		}
		ended <- err
		return err
	})
	for _, err := range Ask(t.Context(), s.connect(Analyst), listing, order{}) {
		check(t, err)
		if time.Sleep(beat); pages.Load() > 2 {
			t.Errorf("%d pages were made for a reader of one", pages.Load())
		}
		break
	}
	select {
	case err := <-ended:
		if !errors.Is(err, context.Canceled) {
			t.Errorf("the answer ended with %v", err)
		}
	case <-time.After(wait):
		t.Error("the answer goes on")
	}
}

func TestAWaitingReaderSeesProgressAndThenTheServerGo(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	want := Progress{Task: "waiting", Done: 1, Total: 2}
	service := s.serve(listing, func(ctx context.Context, _ order, _ Rows[row]) error {
		Report(ctx, want)
		<-ctx.Done()
		return ctx.Err()
	})
	var got Progress
	ctx, cancel := context.WithTimeout(t.Context(), wait)
	defer cancel()
	_, err := All(WithProgress(ctx, func(p Progress) {
		got = p
		service.Close()
		s.stop()
	}), s.connect(Analyst), listing, order{})
	if got != want || !errors.Is(err, ErrUnavailable) {
		t.Errorf("got %+v, then %v", got, err)
	}
}
