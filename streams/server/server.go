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
	"time"

	natsserver "github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/streams"
)

// ErrPortTaken says that another program listens on the server's port.
var ErrPortTaken = errors.New("the port is taken")

// Config says where a server keeps the log, where it listens, and which passwords it accepts.
type Config struct {
	// Dir is the log's folder. The server does not lock it: the caller must.
	Dir string
	// Host defaults to the loopback address. A Port of zero selects any free port.
	Host string
	Port int
	// TLS, unless nil, is required for connections from other processes.
	TLS       *tls.Config
	Passwords map[streams.Role]string
}

// Server is an embedded NATS server with the log in it.
type Server struct {
	// Log is this process's handle on the log, as an operator.
	Log *streams.Log
	// Answers is the connection on which to answer queries.
	Answers *nats.Conn

	nats          *natsserver.Server
	dir           string
	highWaterMark *streams.HighWaterMark
	parity        *parityUpdater
	// sampled is when Maintain last checked a block that had not changed.
	sampled time.Time
}

// Start starts a server, and creates the log if the folder has none. It fails with
// [streams.ErrDamaged] on a corrupt block, which the server would truncate; [ReadFiles] opens such a log.
func Start(ctx context.Context, config Config) (_ *Server, err error) {
	s := &Server{dir: config.Dir, sampled: time.Now()}
	if s.highWaterMark, err = streams.OpenHighWaterMark(config.Dir); err != nil {
		return nil, err
	}
	if err := repairStreamMeta(config.Dir); err != nil {
		return nil, err
	}
	if s.parity, err = openParity(config.Dir); err != nil {
		return nil, err
	}
	if err := undoUnfinishedDeletion(config.Dir, s.erasedInFiles(ctx)); err != nil {
		return nil, err
	}
	if err := s.parity.update(parityPass{recheck: readAtStart, readErased: s.erasedInFiles(ctx)}); err != nil {
		return nil, err
	}
	users := map[streams.Role]*natsserver.User{}
	options := &natsserver.Options{
		ServerName: "ebo", Host: cmp.Or(config.Host, "127.0.0.1"), Port: config.Port, TLSConfig: config.TLS, NoSigs: true,
		MaxPayload: streams.MaxMessage, JetStream: true, StoreDir: config.Dir, SyncAlways: true,
		// The default limit is a share of the disk space that was free at the start, which a log outgrows.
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
	s.Log.UseFiles((&blockReader{dir: config.Dir}).read)
	return s, s.highWaterMark.Check(ctx, s.Log)
}

// Port is the port that the server listens on.
func (s *Server) Port() int { return s.nats.Addr().(*net.TCPAddr).Port }

// Clients counts the connections from other processes: those that are open, and all since the server started.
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
	overlaps := func(sub natsserver.SubDetail) bool { return natsserver.SubjectsCollide(sub.Subject, pattern) }
	return err != nil || slices.ContainsFunc(all.Subs, overlaps)
}

// Announce calls [streams.Log.Announce].
func (s *Server) Announce(subject string, value any) { s.Log.Announce(subject, value) }

// Maintain advances the high-water mark and updates the parity. It should be called about once a second. It fails if the
// server has stopped storing messages: after one failed write, JetStream answers no other until it is restarted.
func (s *Server) Maintain(ctx context.Context) error {
	if fault := persistentFault(func() string { return s.nats.Healthz(nil).Error }); fault != "" {
		return fmt.Errorf("%w (%s)", streams.ErrDiskFull, fault)
	}
	if err := s.highWaterMark.Advance(ctx, s.Log); err != nil && ctx.Err() == nil {
		slog.Warn("the log's end was not noted", "error", err)
	}
	if err := s.updateParity(ctx, s.nextPass()); err != nil && ctx.Err() == nil && !errors.Is(err, streams.ErrDamaged) {
		slog.Warn("the log's parity was not updated", "error", err)
	}
	return nil
}

// persistentFault returns a check's fault only if the check fails several times in a row. The server's health check has a
// timeout of one millisecond, and so sometimes fails on a busy machine.
func persistentFault(check func() string) (fault string) {
	for range 5 {
		fault = check()
		if fault == "" {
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
	// Any damage that this finds is found again at the next start.
	_ = s.parity.update(parityPass{flush: true, readErased: s.erasedInFiles(context.Background())})
}
