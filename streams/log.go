package streams

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strconv"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

const (
	// Format is the version of the log's subjects and headers.
	Format = 1
	// MaxMessage is the size of the largest message, as sent and as decompressed.
	MaxMessage = 8 << 20
	// maxMessagesPerSubject is a limit that no subject reaches. Any such limit makes JetStream use blocks of 4 MB in place of
	// 8. That matters because it loads a whole block again whenever the garbage collector has freed it.
	maxMessagesPerSubject = 1 << 52

	// StreamName is the name of the JetStream stream that holds the log.
	StreamName = "EBO_LOG"

	formatKey = "ebo.format"
	idKey     = "ebo.id"
	// duplicateWindow is how long a Nats-Msg-Id makes a retry safe.
	duplicateWindow = time.Hour
)

// LogSubjects returns the patterns of the subjects that the log stores.
func LogSubjects() []string {
	return []string{contracts.NativeSubjects + ">", contracts.FactSubjects + ">", contracts.BlobSubjects + ">"}
}

// Log is a client's handle on the log. It is safe for concurrent use.
type Log struct {
	store Store
	// faults lists the damage in the files of a log from [OpenStore]. Such a log has no connection.
	faults []string
	// readFile is set by [Log.UseFiles].
	readFile func(position uint64, buffer *[]byte) *jetstream.RawStreamMsg

	conn   *nats.Conn
	js     jetstream.JetStream
	stream jetstream.Stream
	id     string
	damage atomic.Pointer[error]

	announcements *masking
}

// Create opens the log, and first creates it if the server has none.
func Create(ctx context.Context, conn *nats.Conn, replicas int) (*Log, error) {
	log, err := Open(ctx, conn)
	if !errors.Is(err, ErrNoLog) {
		return log, err
	}
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	// DenyDelete and DenyPurge are not set: they can never be unset, and would rule out erasure.
	config := jetstream.StreamConfig{
		Name: StreamName, Subjects: LogSubjects(), Storage: jetstream.FileStorage, Duplicates: duplicateWindow, Replicas: replicas,
		MaxMsgsPerSubject: maxMessagesPerSubject, AllowAtomicPublish: !isRemote(conn),
		Metadata: map[string]string{formatKey: strconv.Itoa(Format), idKey: contracts.NewID()},
	}
	_, err = request(ctx, conn, func(ctx context.Context) (jetstream.Stream, error) { return js.CreateStream(ctx, config) })
	if err != nil && !errors.Is(err, jetstream.ErrStreamNameAlreadyInUse) {
		return nil, fmt.Errorf("create the log: %w", err)
	}
	return Open(ctx, conn)
}

// Open opens the server's log.
func Open(ctx context.Context, conn *nats.Conn) (*Log, error) {
	js, err := jetstream.New(conn, jetstream.WithDefaultTimeout(requestTimeout))
	if err != nil {
		return nil, err
	}
	l := &Log{conn: conn, js: js, announcements: newMasking()}
	l.store = serverStore{l}
	if l.stream, err = l.describe(ctx); errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, ErrNoLog
	} else if err != nil {
		return nil, fmt.Errorf("open the log: %w", err)
	}
	l.id, err = ParseMetadata(l.stream.CachedInfo().Config.Metadata)
	return l, err
}

// ParseMetadata returns the log's id from the metadata of its stream. It fails if the log has another [Format].
func ParseMetadata(metadata map[string]string) (id string, err error) {
	format, _ := strconv.Atoi(metadata[formatKey])
	return metadata[idKey], checkFormat(format)
}

// describe returns a new handle on the stream, with current information. Stream.Info is not used, as it caches its answer without a lock.
func (l *Log) describe(ctx context.Context) (jetstream.Stream, error) {
	return request(ctx, l.conn, func(ctx context.Context) (jetstream.Stream, error) {
		stream, err := l.js.Stream(ctx, StreamName)
		if err != nil {
			return nil, err
		}
		info := stream.CachedInfo()
		hasLeader := info.Cluster != nil && info.Cluster.Leader != ""
		// Without a leader, a replica answers from its own state, which may be stale.
		if info.Config.Replicas > 1 && !hasLeader {
			return nil, errNoLeader
		}
		return stream, nil
	})
}

// ID distinguishes this log from any other, even from one that was restored or repaired from it.
func (l *Log) ID() string { return l.id }

func checkFormat(format int) error {
	if format != Format {
		return fmt.Errorf("the log has format %d, and this ebo reads format %d; use the ebo that wrote it, or a newer one", format, Format)
	}
	return nil
}

// Conn is the connection that the log was opened on.
func (l *Log) Conn() *nats.Conn { return l.conn }

// State returns the log's last position and its size.
func (l *Log) State(ctx context.Context) (query.LogState, error) { return l.store.State(ctx) }

// append stores a message only if the subject's last message is at the position after. That condition is why a retried or
// raced write is stored once.
func (l *Log) append(ctx context.Context, msg *nats.Msg, after uint64) (uint64, error) {
	options := []jetstream.PublishOpt{jetstream.WithExpectLastSequencePerSubject(after)}
	if isRemote(l.conn) {
		// With an id, a retry after a lost acknowledgement is deduplicated, and is not mistaken for a conflict with another writer.
		options = append(options, jetstream.WithMsgID(contracts.NewID()))
	}
	ack, err := request(ctx, l.conn, func(ctx context.Context) (*jetstream.PubAck, error) {
		return l.js.PublishMsg(ctx, msg, options...)
	})
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// Announce publishes a value's JSON to the current subscribers. Credentials in it are masked, because analysts may subscribe.
func (l *Log) Announce(subject string, value any) {
	data, err := l.announcements.encode(value)
	if err == nil {
		err = l.conn.Publish(subject, data)
	}
	if err != nil {
		slog.Warn("an announcement was not sent", "subject", subject, "error", err)
	}
}
