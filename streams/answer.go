package streams

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"log/slog"
	"runtime/debug"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/micro"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/secrets"
	"github.com/ebo/ebo/contracts/query"
)

// pageSize is about how much of an answer goes into one message.
const pageSize = 256 << 10

// Service answers queries. When several services are open, the server gives each request to one of them.
type Service struct {
	conn    *nats.Conn
	ctx     context.Context
	cancel  context.CancelFunc
	mu      sync.Mutex // orders the start of an answer with Close
	running sync.WaitGroup

	endpoints map[string]micro.Handler
	micro     micro.Service // nil unless it is open
}

// NewService returns a service that has no handler yet, and is not open.
func NewService(conn *nats.Conn) *Service {
	ctx, cancel := context.WithCancel(context.Background())
	return &Service{conn: conn, ctx: ctx, cancel: cancel, endpoints: map[string]micro.Handler{}}
}

// IsOpen reports whether the service takes requests.
func (s *Service) IsOpen() bool { return s.micro != nil && !s.micro.Stopped() }

// Open has the service take requests, unless it already does.
func (s *Service) Open() (err error) {
	if s.IsOpen() {
		return nil
	}
	if s.micro, err = micro.AddService(s.conn, micro.Config{Name: "ebo", Version: fmt.Sprintf("%d.0.0", Format)}); err != nil {
		return err
	}
	for subject, handler := range s.endpoints {
		err = errors.Join(err, s.micro.AddEndpoint(strings.ReplaceAll(subject, ".", "-"), handler, micro.WithEndpointSubject(subject)))
	}
	if err = errors.Join(err, s.conn.Flush()); err != nil {
		s.Pause()
	}
	return err
}

// Pause stops taking requests, which other services then get. Answers that are under way continue.
func (s *Service) Pause() {
	if s.micro != nil {
		_ = s.micro.Stop()
		s.micro = nil
	}
}

// Close cancels the answers that are under way, and waits for them to end.
func (s *Service) Close() {
	s.Pause()
	s.mu.Lock()
	s.cancel()
	s.mu.Unlock()
	s.running.Wait()
	_ = s.conn.FlushTimeout(time.Second)
}

// Rows receives the rows of one answer from a handler.
type Rows[Row any] struct{ answer *answer }

// Add adds a row. It fails once the reader has gone.
func (r Rows[Row]) Add(row Row) error {
	line, err := encodeFor(r.answer.ctx, row)
	if err != nil {
		return err
	}
	a := r.answer
	// A row may be split over messages. The reader joins the pieces up to the next newline.
	for piece := range slices.Chunk(append(line, '\n'), pageSize) {
		a.page = append(a.page, piece...)
		if len(a.page) < pageSize {
			continue
		}
		if err := r.Flush(); err != nil {
			return err
		}
	}
	return a.ctx.Err()
}

// AddAll adds each of the rows.
func (r Rows[Row]) AddAll(rows iter.Seq[Row]) error {
	for row := range rows {
		if err := r.Add(row); err != nil {
			return err
		}
	}
	return nil
}

// Flush sends the rows so far without waiting for a full page.
func (r Rows[Row]) Flush() error {
	a := r.answer
	if len(a.page) == 0 {
		return nil
	}
	msg := a.message()
	msg.Reply = a.acks
	msg.Data = a.page
	if err := a.conn.PublishMsg(msg); err != nil {
		return err
	}
	a.page = a.page[:0]
	select {
	case <-a.acked:
		return nil
	case <-a.ctx.Done():
		return a.ctx.Err()
	}
}

// Handle registers the handler of a query. Each request runs in a goroutine of its own.
func Handle[Request, Row any](s *Service, q query.Query[Request, Row], handler func(context.Context, Request, Rows[Row]) error) error {
	subject := string(q)
	if s.endpoints[subject] != nil || s.micro != nil {
		return fmt.Errorf("%s has a handler, or the service is already open", subject)
	}
	s.endpoints[subject] = micro.HandlerFunc(func(msg micro.Request) {
		s.mu.Lock()
		defer s.mu.Unlock()
		// A message whose reply subject is no inbox is not a request. It may be the server's reply to a client that gave this
		// query's subject as its reply subject, in order to use the server's permissions.
		if !isInbox(msg.Reply()) || s.ctx.Err() != nil {
			return
		}
		inbox, data := msg.Reply(), msg.Data()
		s.running.Go(func() {
			s.answer(inbox, func(a *answer) error {
				var request Request
				if len(data) > 0 {
					if err := json.Unmarshal(data, &request, jsonOptions); err != nil {
						return fmt.Errorf("the request is not the JSON that %s takes: %w", subject, err)
					}
				}
				return handler(a.ctx, request, Rows[Row]{a})
			})
		})
	})
	return nil
}

// answer is the state of one reply. Each page goes to inbox, and the reader acknowledges it on the subject acks.
type answer struct {
	ctx      context.Context
	conn     *nats.Conn
	inbox    string
	acks     string
	acked    chan struct{}
	page     []byte
	progress atomic.Pointer[Progress]
}

func (s *Service) answer(inbox string, run func(*answer) error) {
	ctx, cancel := context.WithCancel(withMasking(s.ctx, inbox))
	defer cancel()
	a := &answer{conn: s.conn, inbox: inbox, acks: contracts.QuerySubjects + "more." + contracts.NewID(), acked: make(chan struct{}, 1)}
	a.ctx = WithProgress(ctx, func(p Progress) { a.progress.Store(&p) })
	sub, err := s.conn.Subscribe(a.acks, func(msg *nats.Msg) {
		// The server sends this status when nobody subscribes to the inbox any more.
		if msg.Header.Get("Status") == "503" {
			cancel()
		}
		select {
		case a.acked <- struct{}{}:
		default:
		}
	})
	if err != nil {
		return
	}
	defer func() { _ = sub.Unsubscribe() }()
	go a.sendHeartbeats()
	err = Recovering(func() error { return run(a) })
	last := a.message()
	switch {
	case err == nil:
		last.Data = a.page
	case s.ctx.Err() != nil && errors.Is(err, context.Canceled):
		last.Header.Set(micro.ErrorCodeHeader, codeUnavailable)
	default:
		last.Header.Set(micro.ErrorCodeHeader, errorCode(err))
		last.Header.Set(micro.ErrorHeader, "the body says why")
		last.Data = []byte(err.Error())
		if Masked(ctx) {
			last.Data = []byte(new(secrets.Masker).Name(err.Error()))
		}
	}
	_ = s.conn.PublishMsg(last)
}

func errorCode(err error) string {
	if _, ok := errors.AsType[contracts.UsageError](err); ok {
		return codeUsage
	}
	if _, ok := errors.AsType[contracts.MissingError](err); ok {
		return codeMissing
	}
	if _, ok := errors.AsType[contracts.AmbiguousError](err); ok {
		return codeAmbiguous
	}
	return codeFailed
}

func (a *answer) message() *nats.Msg {
	msg := nats.NewMsg(a.inbox)
	if Masked(a.ctx) {
		msg.Header.Set(HeaderMasked, "credentials")
	}
	return msg
}

func isInbox(subject string) bool {
	root, _, _ := strings.Cut(subject, ".")
	return root == Analyst.Inbox() || root == Publisher.Inbox() || root == Operator.Inbox()
}

// Recovering turns a panic into an error. A handler needs it only for the goroutines that it starts.
func Recovering(run func() error) (err error) {
	defer func() {
		if cause := recover(); cause != nil {
			slog.Error("a query panicked", "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("the query failed on a fault in ebo (%v); node.log in the data folder has the details", cause)
		}
	}()
	return run()
}

// sendHeartbeats sends an empty message, with the latest progress, at each interval until the answer ends.
func (a *answer) sendHeartbeats() {
	ticker := time.NewTicker(heartbeatInterval)
	defer ticker.Stop()
	for {
		select {
		case <-a.ctx.Done():
			return
		case <-ticker.C:
			msg := a.message()
			msg.Reply = a.acks
			if p := a.progress.Swap(nil); p != nil {
				text, _ := Encode(p)
				msg.Header.Set(headerProgress, string(text))
			}
			_ = a.conn.PublishMsg(msg)
		}
	}
}
