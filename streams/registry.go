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
	registryBucket  = "EBO_WORKERS"
	leaseKey        = "lease"
	workerKeyPrefix = "worker."
	// RegistryTTL is how long an entry or the lease lasts unless it is renewed. It is set on the bucket, because an update drops a key's own TTL.
	RegistryTTL = 5 * time.Second
)

// Registry is the key-value bucket in which the workers of a cluster publish their status, and in which one of them holds the lease.
type Registry[Entry any] struct {
	log    *Log
	bucket jetstream.KeyValue
	id     string
}

// OpenRegistry opens the registry for the worker with an id, and creates it if necessary.
func OpenRegistry[Entry any](ctx context.Context, log *Log, id string) (*Registry[Entry], error) {
	config := jetstream.KeyValueConfig{Bucket: registryBucket, TTL: RegistryTTL, Replicas: log.stream.CachedInfo().Config.Replicas}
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
		_, err = r.bucket.Put(ctx, workerKeyPrefix+r.id, data)
	}
	return err
}

// All returns the entry of every worker that is alive.
func (r *Registry[Entry]) All(ctx context.Context) ([]Entry, error) {
	return request(ctx, r.log.conn, r.list)
}

func (r *Registry[Entry]) list(ctx context.Context) (all []Entry, err error) {
	// The bucket's stream is read directly, because listing its keys would create a consumer each time.
	stream, err := r.log.js.Stream(ctx, "KV_"+registryBucket)
	if err != nil {
		return nil, err
	}
	seen := map[string]int{}
	for after := uint64(0); ; {
		raw, err := stream.GetMsg(ctx, after+1, jetstream.WithGetMsgSubject("$KV."+registryBucket+"."+workerKeyPrefix+"*"))
		if errors.Is(err, jetstream.ErrMsgNotFound) {
			return all, nil
		} else if err != nil {
			return nil, err
		}
		var entry Entry
		after = raw.Sequence
		if json.Unmarshal(raw.Data, &entry) != nil {
			continue // This is the deletion marker of a worker that has left.
		}
		// An entry that is renewed during the listing is read twice.
		if i, repeated := seen[raw.Subject]; repeated {
			all[i] = entry
		} else {
			seen[raw.Subject] = len(all)
			all = append(all, entry)
		}
	}
}

// AcquireLease takes or renews the lease, and reports whether this worker has it.
func (r *Registry[Entry]) AcquireLease(ctx context.Context) bool {
	lease, err := r.bucket.Get(ctx, leaseKey)
	switch {
	case errors.Is(err, jetstream.ErrKeyNotFound):
		_, err = r.bucket.Create(ctx, leaseKey, []byte(r.id))
	case err == nil && string(lease.Value()) == r.id:
		_, err = r.bucket.Update(ctx, leaseKey, []byte(r.id), lease.Revision())
	default:
		return false
	}
	return err == nil
}

// Leave removes the worker's entry and releases its lease, so that no other worker waits for them to expire.
func (r *Registry[Entry]) Leave(ctx context.Context) {
	_ = r.bucket.Delete(ctx, workerKeyPrefix+r.id)
	if lease, err := r.bucket.Get(ctx, leaseKey); err == nil && string(lease.Value()) == r.id {
		_ = r.bucket.Delete(ctx, leaseKey, jetstream.LastRevision(lease.Revision()))
	}
}
