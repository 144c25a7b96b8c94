package streams

import (
	"context"
	"errors"
	"testing"
	"time"

	"github.com/nats-io/nats.go"
)

// reconnecting returns a connection like one to a cluster.
func (s testServer) reconnecting() *nats.Conn {
	conn, err := Connect(s.url(Analyst))
	check(s.t, err)
	s.t.Cleanup(conn.Close)
	return conn
}

func TestAReadWaitsForTheNextWorker(t *testing.T) {
	t.Parallel()
	s := start(t, t.TempDir())
	late := NewService(s.Answers)
	t.Cleanup(late.Close)
	check(t, Handle(late, listing, list))
	began, opened := time.Now(), false
	ctx := WithProgress(t.Context(), func(Progress) {
		if !opened && time.Since(began) > takeoverTimeout/3 {
			opened = true
			check(t, late.Open())
		}
	})
	if rows, err := All(ctx, s.reconnecting(), listing, listRequest{Rows: 2}); err != nil || len(rows) != 2 {
		t.Errorf("got %v, %v", rows, err)
	}
}

func TestAnInterruptedAnswerResumesOnlyIfItIsUnchanged(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		next listRequest
		want error
	}{
		"the same": {listRequest{Rows: 5}, nil},
		"changed":  {listRequest{Rows: 5, Size: 1}, errAnswerChanged},
		"shorter":  {listRequest{Rows: 1}, errAnswerChanged},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := start(t, t.TempDir())
			first := s.serve(func(ctx context.Context, _ listRequest, rows Rows[row]) error {
				err := errors.Join(list(ctx, listRequest{Rows: 2}, rows), rows.Flush())
				<-ctx.Done()
				return errors.Join(err, ctx.Err())
			})
			var failure error
			count := 0
			for r, err := range Ask(t.Context(), s.reconnecting(), listing, listRequest{}) {
				failure = err
				if err != nil {
					break
				}
				if r.N != count {
					t.Fatalf("row %d is number %d", count, r.N)
				}
				count++
				if count == 2 {
					first.Close()
					s.serve(func(ctx context.Context, _ listRequest, rows Rows[row]) error { return list(ctx, c.next, rows) })
				}
			}
			if !errors.Is(failure, c.want) || failure == nil && count != 5 {
				t.Errorf("got %d rows and %v", count, failure)
			}
		})
	}
}
