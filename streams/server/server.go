// Package server runs the embedded NATS server that holds a data folder's log, and defines what each role may do on it.
//
// It also reads JetStream's block files directly, because JetStream truncates a file at its first corrupt record.
// The files are checked before the server opens them, a parity is kept of them, and [ReadFiles] recovers a damaged log.
package server

import (
	"cmp"
	"context"
	"crypto/rand"
	"crypto/tls"
	"errors"
	"fmt"
	"log/slog"
	"net"
	"net/url"
	"slices"
	"sync"
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/streams"
)

// ErrPortTaken says that another program listens on the server's port.
var ErrPortTaken = errors.New("the port is taken")

// Config says where a server keeps the log, and whom it lets in.
type Config struct {
	// Dir is the log's folder. The server does not lock it: the caller must.
	Dir string
	// Host is the loopback address if empty. A Port of zero takes any that is free.
	Host string
	Port int
	// TLS, unless nil, is required of every other process.
	TLS       *tls.Config
	Passwords map[streams.Role]string
}

// Server is an embedded NATS server with the log in it.
type Server struct {
	// Log is open to this process as an operator.
	Log *streams.Log
	// Answers is the connection on which to answer queries.
	Answers *nats.Conn

	nats      *natsserver.Server
	dir       string
	watermark *streams.HighWaterMark
	parity    *parityKeeper
	// sampled is when Maintain last checked a block that had not changed.
	sampled time.Time
}

// Start starts a server, and creates the log if the folder has none. It fails with
// [streams.ErrDamaged] on a corrupt block, which the server would truncate; [ReadFiles] opens such a log.
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	s := &Server{dir: config.Dir, sampled: time.Now()}
	if s.watermark, err = streams.OpenHighWaterMark(config.Dir); err != nil {
		return nil, err
	}
	if err := mendDefinition(config.Dir); err != nil {
		return nil, err
	}
	if s.parity, err = openParity(config.Dir); err != nil {
		return nil, err
	}
	if err := undoUnfinishedDeletion(config.Dir, s.erasedInFiles(ctx)); err != nil {
		return nil, err
	}
	if err := s.parity.update(parityPass{recheck: readAtStart, erased: s.erasedInFiles(ctx)}); err != nil {
		return nil, err
	}
	users := map[streams.Role]*natsserver.User{}
	options := &natsserver.Options{
		ServerName: "ebo", Host: cmp.Or(config.Host, "127.0.0.1"), Port: config.Port, TLSConfig: config.TLS, NoSigs: true,
		MaxPayload: streams.MaxMessage, JetStream: true, StoreDir: config.Dir, SyncAlways: true,
		// The default is a share of the disk that was free at start, which a log outgrows.
		JetStreamMaxStore: 1 << 60, JetStreamMaxMemory: 1 << 30,
	}
	if config.Port == 0 {
		options.Port = natsserver.RANDOM_PORT
	}
	for _, role := range append(streams.Roles(), answerer) {
		users[role] = &natsserver.User{Username: string(role), Password: config.Passwords[role], Permissions: permissions(role)}
		if users[role].Password == "" {
			users[role].Password = rand.Text()
		}
		options.Users = append(options.Users, users[role])
	}
	if s.nats, err = natsserver.NewServer(options); err != nil {
		return nil, err
	}
	defer func() {
		if err != nil {
			s.nats.Shutdown()
		}
	}()
	logger := &serverLogger{}
	s.nats.SetLogger(logger, false, false)
	s.nats.Start()
	if err := logger.failure(); err != nil {
		return nil, err
	}
	if !s.nats.ReadyForConnections(time.Minute) {
		return nil, errors.New("the NATS server did not start")
	}
	connect := func(role streams.Role) (*nats.Conn, error) {
		address := url.URL{Scheme: "nats", User: url.UserPassword(string(role), users[role].Password), Host: "127.0.0.1"}
		return streams.Connect(address.String(), nats.InProcessServer(s.nats), nats.NoReconnect())
	}
	own, err := connect(streams.Operator)
	if err != nil {
		return nil, err
	}
	if s.Answers, err = connect(answerer); err != nil {
		return nil, err
	}
	if s.Log, err = streams.Create(ctx, own, 1); err != nil {
		return nil, err
	}
	return s, s.watermark.Check(ctx, s.Log)
}

// Port is the port that the server listens on.
func (s *Server) Port() int { return s.nats.Addr().(*net.TCPAddr).Port }

// Clients counts the connections from other processes: those that are open, and
// all since the start.
func (s *Server) Clients() (open, ever int) {
	const own = 2
	stats, err := s.nats.Varz(nil)
	if err != nil {
		return s.nats.NumClients() - own, 0
	}
	return stats.Connections - own, int(stats.TotalConnections) - own
}

// Listening reports whether anyone subscribes to a subject that matches the pattern.
func (s *Server) Listening(pattern string) bool {
	all, err := s.nats.Subsz(&natsserver.SubszOptions{Subscriptions: true, Account: natsserver.DEFAULT_GLOBAL_ACCOUNT, Limit: 1 << 20})
	return err != nil || slices.ContainsFunc(all.Subs, func(sub natsserver.SubDetail) bool { return natsserver.SubjectsCollide(sub.Subject, pattern) })
}

// Announce is the log's.
func (s *Server) Announce(subject string, value any) { s.Log.Announce(subject, value) }

// Maintain notes the log's end outside the stream and updates the parity, and should be called about
// once a second. It fails if the server has stopped storing messages: after one failed
// write it answers no other, until it is started again.
func (s *Server) Maintain(ctx context.Context) error {
	if fault := lasting(func() string { return s.nats.Healthz(nil).Error }); fault != "" {
		return fmt.Errorf("%w (%s)", streams.ErrDiskFull, fault)
	}
	if err := s.watermark.Advance(ctx, s.Log); err != nil && ctx.Err() == nil {
		slog.Warn("the log's end was not noted", "error", err)
	}
	if err := s.updateParity(ctx, s.nextPass()); err != nil && ctx.Err() == nil && !errors.Is(err, streams.ErrDamaged) {
		slog.Warn("the log's parity was not updated", "error", err)
	}
	return nil
}

// lasting returns a check's fault only if it persists. The server's health check gives itself
// one millisecond, and so fails now and then on a busy machine.
func lasting(check func() string) (fault string) {
	for range 5 {
		if fault = check(); fault == "" {
			break
		}
		time.Sleep(10 * time.Millisecond)
	}
	return fault
}

// Close stops the server, and returns once its files are closed.
func (s *Server) Close() {
	_ = s.Maintain(context.Background())
	s.Answers.Close()
	s.Log.Conn().Close()
	s.nats.Shutdown()
	s.nats.WaitForShutdown()
	// What this finds, the next start finds too.
	_ = s.parity.update(parityPass{flush: true, erased: s.erasedInFiles(context.Background())})
}

// serverLogger passes on warnings, and keeps the error that stopped the start.
type serverLogger struct {
	mu    sync.Mutex
	fatal error
}

func (l *serverLogger) Fatalf(format string, v ...any) {
	l.mu.Lock()
	defer l.mu.Unlock()
	l.fatal = fmt.Errorf(format, v...)
	for _, value := range v {
		if op, ok := value.(*net.OpError); ok && op.Op == "listen" {
			l.fatal = fmt.Errorf("%w: %w", ErrPortTaken, op)
		}
	}
}

func (l *serverLogger) failure() error {
	l.mu.Lock()
	defer l.mu.Unlock()
	return l.fatal
}

func (*serverLogger) Errorf(format string, v ...any) { slog.Error(fmt.Sprintf(format, v...)) }
func (*serverLogger) Warnf(format string, v ...any)  { slog.Debug(fmt.Sprintf(format, v...)) }
func (*serverLogger) Noticef(string, ...any)         {}
func (*serverLogger) Debugf(string, ...any)          {}
func (*serverLogger) Tracef(string, ...any)          {}
