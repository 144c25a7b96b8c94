package streams

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"iter"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

const (
	headerProgress = "Ebo-Progress"
	codeUsage      = "400"
	codeMissing    = "404"
	codeFailed     = "500"
	codeAway       = "503"
	// beat is how often a service shows that it is still at work on an answer.
	beat = 250 * time.Millisecond
	// silence is how long a worker on another machine may miss that. Nothing else shows that it has died.
	silence = 10 * time.Second
)

// wire replaces invalid UTF-8, which a path may hold, rather than fail on it.
var wire = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// Encode returns a value's JSON as ebo sends and prints it.
func Encode(value any) ([]byte, error) { return json.Marshal(value, wire) }

// Progress is how far a long task has come.
type Progress struct {
	Task  string `json:"task"`
	Done  uint64 `json:"done"`
	Total uint64 `json:"total"`
}

type progressKey struct{}

// WithProgress returns a context whose work reports to observe, also from a
// service that answers its queries.
func WithProgress(ctx context.Context, observe func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, observe)
}

// Report tells whoever waits for the context's work how far it has come.
func Report(ctx context.Context, p Progress) {
	if observe, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		observe(p)
	}
}

// Ask sends the request, and yields the answer's rows. An error is the last thing yielded.
//
// In a cluster it waits until another worker or server has taken the place of one that has gone.
// An answer that broke off goes on, if the next one starts with the same rows.
func Ask[Request, Row any](ctx context.Context, conn *nats.Conn, q query.Query[Request, Row], request Request) iter.Seq2[Row, error] {
	return decodeRows[Row](func(read lineReader) error {
		var passed answerPrefix
		return failOver(ctx, conn, func() error {
			return passed.resume(read, func(read lineReader) error { return exchange(ctx, conn, string(q), request, read) })
		})
	})
}

// AskOnce is like [Ask] with no second try, for a caller that knows how to resume the answer.
func AskOnce[Request, Row any](ctx context.Context, conn *nats.Conn, q query.Query[Request, Row], request Request) iter.Seq2[Row, error] {
	return decodeRows[Row](func(read lineReader) error { return exchange(ctx, conn, string(q), request, read) })
}

// lineReader takes one line of an answer, and reports whether it wants the next.
type lineReader func(line []byte) (more bool, err error)

func decodeRows[Row any](ask func(lineReader) error) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		err := ask(func(line []byte) (bool, error) {
			var row Row
			if err := json.Unmarshal(line, &row, wire); err != nil {
				return false, fmt.Errorf("the node's answer cannot be read: %w", err)
			}
			return yield(row, nil), nil
		})
		if err != nil {
			var none Row
			yield(none, err)
		}
	}
}

// NoResponders reports whether the server says that nobody takes the query.
func NoResponders[Request, Row any](conn *nats.Conn, q query.Query[Request, Row]) bool {
	_, err := conn.Request(string(q), nil, beat)
	return errors.Is(err, nats.ErrNoResponders)
}

// All returns all rows of the answer.
func All[Request, Row any](ctx context.Context, conn *nats.Conn, q query.Query[Request, Row], request Request) (rows []Row, err error) {
	for row, err := range Ask(ctx, conn, q, request) {
		if err != nil {
			return nil, err
		}
		rows = append(rows, row)
	}
	return rows, nil
}

// One returns the answer of a query that has one row.
func One[Request, Row any](ctx context.Context, conn *nats.Conn, q query.Query[Request, Row], request Request) (row Row, err error) {
	for row, err := range Ask(ctx, conn, q, request) {
		return row, err
	}
	return row, fmt.Errorf("the node gave no answer to %s", string(q))
}

func exchange(ctx context.Context, conn *nats.Conn, subject string, request any, row lineReader) error {
	data, err := Encode(request)
	if err != nil {
		return err
	}
	sub, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return explain(conn, err)
	}
	defer func() { _ = sub.Unsubscribe() }()
	reconnects := conn.Stats().Reconnects
	if err := conn.PublishRequest(subject, sub.Subject, data); err != nil {
		return explain(conn, err)
	}
	var line []byte
	for {
		msg, err := nextReply(ctx, conn, sub, reconnects)
		if err != nil {
			return err
		}
		var progress Progress
		if json.Unmarshal([]byte(msg.Header.Get(headerProgress)), &progress) == nil {
			Report(ctx, progress)
		}
		switch msg.Header.Get(micro.ErrorCodeHeader) {
		case "":
		case codeUsage:
			return contracts.UsageError(msg.Data)
		case codeMissing:
			return contracts.MissingError(msg.Data)
		case codeAway:
			return ErrUnavailable
		default:
			return errors.New(string(msg.Data))
		}
		if msg.Reply != "" && len(msg.Data) > 0 {
			_ = msg.Respond(nil) // if this is lost, so is the connection
		}
		for piece := range bytes.Lines(msg.Data) {
			line = append(line, piece...)
			if !bytes.HasSuffix(line, []byte("\n")) {
				break // the row continues in the next message
			}
			if more, err := row(line); !more {
				return err
			}
			line = line[:0]
		}
		if msg.Reply == "" {
			return nil
		}
	}
}

func nextReply(ctx context.Context, conn *nats.Conn, sub *nats.Subscription, reconnects uint64) (*nats.Msg, error) {
	limit := patience
	if remote(conn) {
		limit = silence
	}
	for range limit / (2 * beat) {
		wait, cancel := context.WithTimeout(ctx, 2*beat)
		msg, err := sub.NextMsgWithContext(wait)
		cancel()
		switch {
		case err == nil:
			return msg, nil
		case ctx.Err() != nil:
			return nil, ctx.Err()
		case errors.Is(err, nats.ErrNoResponders):
			return nil, ErrNoResponders
		case conn.Stats().Reconnects != reconnects:
			return nil, ErrUnavailable
		case !errors.Is(err, context.DeadlineExceeded) || refused(conn) || conn.IsClosed():
			return nil, explain(conn, err)
		}
	}
	return nil, fmt.Errorf("%w: it has been silent for %v", ErrUnavailable, limit)
}
