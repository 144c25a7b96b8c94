package streams

import (
	"context"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go"
)

// takeoverTimeout is how long a query may have no responder in a cluster that has a live worker. That worker may have to
// connect to another server, and then notice that it is needed.
const takeoverTimeout = 3 * time.Second

// failOver repeats ask while a cluster replaces a worker or server that has gone.
func failOver(ctx context.Context, conn *nats.Conn, ask func() error) error {
	var firstFailure, lastWithResponder time.Time
	for {
		err := ask()
		if !errors.Is(err, ErrUnavailable) || !isRemote(conn) || conn.IsClosed() {
			return err
		}
		now := time.Now()
		if firstFailure.IsZero() {
			firstFailure, lastWithResponder = now, now
		}
		if !errors.Is(err, ErrNoResponders) {
			lastWithResponder = now
		}
		if now.Sub(lastWithResponder) > takeoverTimeout || now.Sub(firstFailure) > requestTimeout {
			return err
		}
		Report(ctx, Progress{Task: "waiting for a worker", Done: uint64(now.Sub(firstFailure)), Total: uint64(requestTimeout)})
		if err := sleep(ctx, retryInterval); err != nil {
			return err
		}
	}
}

var errAnswerChanged = errors.New("the answer broke off, and has changed since; run the command again")

// answerPrefix identifies the lines of an answer that have already been delivered.
type answerPrefix struct {
	lines int
	hash  uint64
}

// resume asks for the answer again, checks that it starts with the prefix, and delivers the lines after it, which it adds to the prefix.
func (p *answerPrefix) resume(read lineReader, ask func(lineReader) error) error {
	lines, digest := 0, xxhash.New()
	err := ask(func(line []byte) (bool, error) {
		lines++
		_, _ = digest.Write(line)
		switch {
		case lines > p.lines:
			p.lines, p.hash = lines, digest.Sum64()
			return read(line)
		case lines == p.lines && digest.Sum64() != p.hash:
			return false, errAnswerChanged
		}
		return true, nil
	})
	if err == nil && lines < p.lines {
		return errAnswerChanged
	}
	return err
}
