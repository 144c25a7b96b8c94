package streams

import (
	"context"
	"errors"
	"math/rand/v2"
	"net"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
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

// failingDialer makes connections whose first large write fails, as it does when the server has just been killed.
type failingDialer struct{ failed atomic.Bool }

type failingConn struct {
	net.Conn
	dialer *failingDialer
}

const largeWrite = 64 << 10

func (d *failingDialer) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return failingConn{conn, d}, err
}

func (c failingConn) Write(data []byte) (int, error) {
	if len(data) >= largeWrite && c.dialer.failed.CompareAndSwap(false, true) {
		return 0, errors.Join(&net.OpError{Op: "write", Net: "tcp", Err: syscall.EPIPE}, c.Close())
	}
	return c.Conn.Write(data)
}

func TestAnAppendOutlivesAFailedWriteToTheServer(t *testing.T) {
	t.Parallel()
	s, dialer := start(t, t.TempDir()), &failingDialer{}
	conn, err := Connect(s.url(Publisher), nats.SetCustomDialer(dialer), nats.ReconnectWait(time.Millisecond))
	check(t, err)
	t.Cleanup(conn.Close)
	log, err := Open(t.Context(), conn)
	check(t, err)
	incompressible := make([]byte, 2*largeWrite)
	_, _ = rand.NewChaCha8([32]byte{}).Read(incompressible)
	w := log.Begin(contracts.Tail{Subject: contracts.NativeSubject("any", "here", "file"), Framing: contracts.FramingBytes})
	check(t, w.Append(t.Context(), incompressible))
	if !dialer.failed.Load() || w.Tail.Position != 1 {
		t.Errorf("a write failed: %v; the message is at position %d", dialer.failed.Load(), w.Tail.Position)
	}
}
