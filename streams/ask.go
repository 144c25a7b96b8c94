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
	headerProgress  = "Ebo-Progress"
	codeUsage       = "400"
	codeMissing     = "404"
	codeAmbiguous   = "409"
	codeFailed      = "500"
	codeUnavailable = "503"
	// heartbeatInterval is how often a service shows that it is still working on an answer.
	heartbeatInterval = 250 * time.Millisecond
	// heartbeatTimeout is how long a reader waits for a heartbeat from another machine. Nothing else shows that a worker has died.
	heartbeatTimeout = 10 * time.Second
)

// jsonOptions replaces invalid UTF-8, which a path may contain, instead of failing on it.
var jsonOptions = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

// Encode returns a value's JSON as ebo sends and prints it.
func Encode(value any) ([]byte, error) { return json.Marshal(value, jsonOptions) }

// Progress is how far a long task has come.
type Progress struct {
	Task  string `json:"task"`
	Done  uint64 `json:"done"`
	Total uint64 `json:"total"`
}

type progressKey struct{}

// WithProgress returns a context whose work reports its progress to observe. That includes the work of a service on the context's queries.
func WithProgress(ctx context.Context, observe func(Progress)) context.Context {
	return context.WithValue(ctx, progressKey{}, observe)
}

// Report passes progress to the context's observer, if it has one.
func Report(ctx context.Context, p Progress) {
	if observe, ok := ctx.Value(progressKey{}).(func(Progress)); ok {
		observe(p)
	}
}

// Ask sends the request, and yields the answer's rows. An error is the last thing yielded.
//
// In a cluster, Ask waits for another worker or server to replace one that has gone. An interrupted answer is resumed if
// the new answer starts with the same rows.
func Ask[Request, Row any](ctx context.Context, conn *nats.Conn, q query.Query[Request, Row], request Request) iter.Seq2[Row, error] {
	return decodeRows[Row](func(read lineReader) error {
		var delivered answerPrefix
		return failOver(ctx, conn, func() error {
			return delivered.resume(read, func(read lineReader) error { return exchange(ctx, conn, string(q), request, read) })
		})
	})
}

// AskOnce is like [Ask] without retries, for a caller that resumes the answer itself.
func AskOnce[Request, Row any](ctx context.Context, conn *nats.Conn, q query.Query[Request, Row], request Request) iter.Seq2[Row, error] {
	return decodeRows[Row](func(read lineReader) error { return exchange(ctx, conn, string(q), request, read) })
}

// lineReader takes one line of an answer, and reports whether it wants the next.
type lineReader func(line []byte) (more bool, err error)

func decodeRows[Row any](ask func(lineReader) error) iter.Seq2[Row, error] {
	return func(yield func(Row, error) bool) {
		err := ask(func(line []byte) (bool, error) {
			var row Row
			if err := json.Unmarshal(line, &row, jsonOptions); err != nil {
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

// NoResponders reports whether the server says that no service handles the query.
func NoResponders[Request, Row any](conn *nats.Conn, q query.Query[Request, Row]) bool {
	_, err := conn.Request(string(q), nil, heartbeatInterval)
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

// exchange sends one request, acknowledges each page of the answer, and passes each complete line to row.
func exchange(ctx context.Context, conn *nats.Conn, subject string, request any, row lineReader) error {
	data, err := Encode(request)
	if err != nil {
		return err
	}
	sub, err := conn.SubscribeSync(conn.NewInbox())
	if err != nil {
		return explainError(conn, err)
	}
	defer func() { _ = sub.Unsubscribe() }()
	reconnects := conn.Stats().Reconnects
	if err := conn.PublishRequest(subject, sub.Subject, data); err != nil {
		return explainError(conn, err)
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
		case codeAmbiguous:
			return contracts.AmbiguousError(msg.Data)
		case codeUnavailable:
			return ErrUnavailable
		default:
			return errors.New(string(msg.Data))
		}
		if msg.Reply != "" && len(msg.Data) > 0 {
			_ = msg.Respond(nil) // This fails only if the connection is lost, which the next read reports.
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

// nextReply waits for the next page or heartbeat. Reconnects is the connection's count of reconnections when the request was sent.
func nextReply(ctx context.Context, conn *nats.Conn, sub *nats.Subscription, reconnects uint64) (*nats.Msg, error) {
	limit := requestTimeout
	if isRemote(conn) {
		limit = heartbeatTimeout
	}
	for range limit / (2 * heartbeatInterval) {
		wait, cancel := context.WithTimeout(ctx, 2*heartbeatInterval)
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
		case !errors.Is(err, context.DeadlineExceeded) || permissionDenied(conn) || conn.IsClosed():
			return nil, explainError(conn, err)
		}
	}
	return nil, fmt.Errorf("%w: it has been silent for %v", ErrUnavailable, limit)
}
