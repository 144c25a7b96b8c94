package streams

import (
	"context"
	"errors"
	"maps"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/ebo/ebo/contracts"
)

const (
	// SmallMessage is the size up to which a message goes into a batch. The server writes a batch twice.
	SmallMessage = 64 << 10
	// A batch costs several syncs, so fewer than minBatch messages are sent singly. maxBatch is the server's limit.
	minBatch, maxBatch = 12, 1000
)

// The headers of a message in an atomic batch.
const (
	headerBatchID       = "Nats-Batch-Id"
	headerBatchSequence = "Nats-Batch-Sequence"
	headerBatchCommit   = "Nats-Batch-Commit"
)

// Batcher joins the small messages of concurrent writers into atomic batches, which share their syncs.
// It waits for nothing: a batch is the messages that came while the previous one was being stored.
type Batcher struct {
	log *Log
	ctx context.Context

	mu      sync.Mutex
	waiting []*batchedMessage
	sending bool
}

// batchedMessage is a message that expects its subject's last one at the position after.
type batchedMessage struct {
	msg   *nats.Msg
	after uint64
	// done is closed once position or err is set.
	done     chan struct{}
	position uint64
	err      error
}

// errBatchRejected says that the server has stored no message of a batch.
var errBatchRejected = errors.New("the batch was rejected")

// NewBatcher returns a batcher that sends until the context ends. It returns nil if the log's stream allows no batches,
// and for a remote connection, on which a retried batch could not be told from another writer's.
func (l *Log) NewBatcher(ctx context.Context) *Batcher {
	if isRemote(l.conn) || !l.stream.CachedInfo().Config.AllowAtomicPublish {
		return nil
	}
	return &Batcher{log: l, ctx: ctx}
}

// append is like [Log.append].
func (b *Batcher) append(ctx context.Context, msg *nats.Msg, after uint64) (uint64, error) {
	m := &batchedMessage{msg: msg, after: after, done: make(chan struct{})}
	b.mu.Lock()
	b.waiting = append(b.waiting, m)
	if !b.sending {
		b.sending = true
		go b.sendWaiting()
	}
	b.mu.Unlock()
	<-m.done
	if errors.Is(m.err, errBatchRejected) {
		// One stale position rejects a whole batch, and the server does not say whose it was.
		return b.log.append(ctx, msg, after)
	}
	return m.position, m.err
}

// sendWaiting sends until no message waits.
func (b *Batcher) sendWaiting() {
	for batch := b.take(); len(batch) > 0; batch = b.take() {
		last, err := b.send(batch)
		for i, m := range batch {
			m.err = err
			if err == nil {
				m.position = last - uint64(len(batch)-1-i)
			}
			close(m.done)
		}
	}
}

// take removes the messages that are sent next.
func (b *Batcher) take() []*batchedMessage {
	b.mu.Lock()
	defer b.mu.Unlock()
	n := min(len(b.waiting), maxBatch)
	if n < minBatch {
		n = min(n, 1)
	}
	batch := b.waiting[:n]
	b.waiting = b.waiting[n:]
	b.sending = n > 0
	return batch
}

// send stores messages at consecutive positions, and returns the last position.
func (b *Batcher) send(batch []*batchedMessage) (last uint64, err error) {
	if len(batch) == 1 {
		return b.log.append(b.ctx, batch[0].msg, batch[0].after)
	}
	id := contracts.NewID()
	ack, err := request(b.ctx, b.log.conn, func(ctx context.Context) (*jetstream.PubAck, error) {
		for i, m := range batch[:len(batch)-1] {
			if err := b.log.conn.PublishMsg(m.inBatch(id, i+1)); err != nil {
				return nil, err
			}
		}
		commit := batch[len(batch)-1].inBatch(id, len(batch))
		commit.Header.Set(headerBatchCommit, "1")
		ack, err := b.log.js.PublishMsg(ctx, commit)
		if _, rejected := errors.AsType[*jetstream.APIError](err); rejected {
			return nil, errBatchRejected
		}
		return ack, err
	})
	if err != nil {
		return 0, err
	}
	return ack.Sequence, nil
}

// inBatch returns a copy of the message, with its place in a batch. Places count from 1.
func (m *batchedMessage) inBatch(id string, place int) *nats.Msg {
	header := maps.Clone(m.msg.Header)
	header.Set(jetstream.ExpectedLastSubjSeqHeader, strconv.FormatUint(m.after, 10))
	header.Set(headerBatchID, id)
	header.Set(headerBatchSequence, strconv.Itoa(place))
	return &nats.Msg{Subject: m.msg.Subject, Header: header, Data: m.msg.Data}
}
