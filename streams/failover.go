package streams

import (
	"context"
	"errors"
	"time"

	"github.com/cespare/xxhash/v2"
	"github.com/nats-io/nats.go"
)

// takeover is how long a cluster may have nobody to answer a query while a worker is alive.
// That worker may have to connect to another server, and to notice that it is needed.
const takeover = 3 * time.Second

// failOver asks again while a cluster replaces a worker or server that has gone.
func failOver(ctx context.Context, conn *nats.Conn, ask func() error) error {
	var firstFailure, lastAttended time.Time
	for {
		err := ask()
		if !errors.Is(err, ErrUnavailable) || !remote(conn) || conn.IsClosed() {
			return err
		}
		now := time.Now()
		if firstFailure.IsZero() {
			firstFailure, lastAttended = now, now
		}
		if !errors.Is(err, ErrNoResponders) {
			lastAttended = now
		}
		if now.Sub(lastAttended) > takeover || now.Sub(firstFailure) > patience {
			return err
		}
		Report(ctx, Progress{Task: "waiting for a worker", Done: uint64(now.Sub(firstFailure)), Total: uint64(patience)})
		if err := sleep(ctx, retryInterval); err != nil {
			return err
		}
	}
}

var errAnswerChanged = errors.New("the answer broke off, and has changed since; run the command again")

// answerPrefix is the lines of an answer that have been passed on.
type answerPrefix struct {
	lines int
	hash  uint64
}

// resume passes on the lines of a new answer that follow the prefix, and adds them to it.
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
