package aggregates

import (
	"fmt"
	"sync"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/projectors/internal/artifacts"
	"github.com/ebo/ebo/projectors/internal/repository"
	"github.com/ebo/ebo/store"
)

// An attempt's repository depends on other attempts, so no row holds it. The view holds each attempt's origin, and a read joins
// them all.
const (
	origins store.Table[repository.Origin] = 'o' // attempt
	// originsDigest is the sum of a hash of each origin, and so does not depend on their order.
	originsDigest store.Table[uint64] = 'O' // no key
)

// setOrigin replaces an attempt's origin, or with nil removes it.
func setOrigin(b *store.Batch, id string, origin *repository.Origin) {
	hash := func(o repository.Origin) uint64 { return xxhash.Sum64(fmt.Appendf(nil, "%s %v", id, o)) }
	digest, _ := originsDigest.Get(b, "")
	if before, found := origins.Get(b, id); found {
		digest -= hash(before)
	}
	if origin == nil {
		origins.Delete(b, id)
	} else {
		origins.Set(b, id, *origin)
		digest += hash(*origin)
	}
	if digest == 0 {
		originsDigest.Delete(b, "")
	} else {
		originsDigest.Set(b, "", digest)
	}
}

// lastJoin caches the repositories of the origins with one digest, whichever view holds them.
var lastJoin struct {
	sync.Mutex
	digest uint64
	names  *repository.Names
}

func repositories(view store.Reader) *repository.Names {
	digest, _ := originsDigest.Get(view, "")
	lastJoin.Lock()
	defer lastJoin.Unlock()
	if lastJoin.names != nil && lastJoin.digest == digest {
		return lastJoin.names
	}
	names := repository.Join(func(yield func(repository.Origin) bool) {
		for _, origin := range origins.Scan(view, "") {
			if !yield(origin) {
				return
			}
		}
	})
	if view.Err() == nil {
		lastJoin.digest, lastJoin.names = digest, names
	}
	return names
}

// rowView is the [attemptrow.View] of a snapshot.
type rowView struct {
	view         store.Reader
	repositories *repository.Names
}

func (v *rowView) Artifacts(attempt string) artifacts.Set {
	set, _ := artifactSets.Get(v.view, attempt)
	return set
}

func (v *rowView) FindRepository(text string) string { return v.repositories.Find(text) }
