package streams

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/nats-io/nats.go/jetstream"
)

const (
	rosterBucket = "EBO_WORKERS"
	leaseKey     = "lease"
	memberKeys   = "worker."
	// RegistryTTL is how long an entry or the lease lasts unless it is renewed. It is
	// the bucket's, since an update drops a key's own.
	RegistryTTL = 5 * time.Second
)

// Registry is where the workers of a cluster say how they stand, and where one holds the lease.
type Registry[Entry any] struct {
	log    *Log
	bucket jetstream.KeyValue
	id     string
}

// OpenRegistry opens the roster for the worker with an id, and first creates it if need be.
func OpenRegistry[Entry any](ctx context.Context, log *Log, id string) (*Registry[Entry], error) {
	config := jetstream.KeyValueConfig{Bucket: rosterBucket, TTL: RegistryTTL, Replicas: log.stream.CachedInfo().Config.Replicas}
	bucket, err := request(ctx, log.conn, func(ctx context.Context) (jetstream.KeyValue, error) {
		return log.js.CreateOrUpdateKeyValue(ctx, config)
	})
	if err != nil {
		return nil, fmt.Errorf("open the list of workers: %w", err)
	}
	return &Registry[Entry]{log: log, bucket: bucket, id: id}, nil
}

// Put renews the worker's entry.
func (r *Registry[Entry]) Put(ctx context.Context, entry Entry) error {
	data, err := Encode(entry)
	if err == nil {
		_, err = r.bucket.Put(ctx, memberKeys+r.id, data)
	}
	return err
}

// All returns the entry of every worker that is alive.
func (r *Registry[Entry]) All(ctx context.Context) ([]Entry, error) {
	return request(ctx, r.log.conn, r.list)
}

func (r *Registry[Entry]) list(ctx context.Context) (all []Entry, err error) {
	// Listing keys would make a consumer each time.
	stream, err := r.log.js.Stream(ctx, "KV_"+rosterBucket)
	if err != nil {
		return nil, err
	}
	seen := map[string]int{}
	for after := uint64(0); ; {
		raw, err := stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject("$KV."+rosterBucket+"."+memberKeys+"*"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		var entry Entry
		if after = raw.Sequence; json.Unmarshal(raw.Data, &entry) != nil {
			continue // the mark of one that has left
		}
		// An entry that is renewed meanwhile comes twice.
		if i, again := seen[raw.Subject]; again {
			all[i] = entry
		} else {
			seen[raw.Subject], all = len(all), append(all, entry)
		}
	}
}

// AcquireLease takes or renews the lease, and reports whether this worker has it.
func (r *Registry[Entry]) AcquireLease(ctx context.Context) bool {
	held, err := r.bucket.Get(ctx, leaseKey)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		_, err = r.bucket.Create(ctx, leaseKey, []byte(r.id))
	case err == nil && string(held.Value()) == r.id:
		_, err = r.bucket.Update(ctx, leaseKey, []byte(r.id), held.Revision())
	default:
		return false
	}
	return err == nil
}

// Leave removes the worker's entry and gives up its lease, so that no other waits for them to run out.
func (r *Registry[Entry]) Leave(ctx context.Context) {
	_ = r.bucket.Delete(ctx, memberKeys+r.id)
	if held, err := r.bucket.Get(ctx, leaseKey); err == nil && string(held.Value()) == r.id {
		_ = r.bucket.Delete(ctx, leaseKey, jetstream.LastRevision(held.Revision()))
	}
}
