package events

import (
	"slices"

	"github.com/ebo/ebo/contracts"
)

// fingerprint returns a hash that is equal for records that may be versions of one record. Zero pairs with nothing.
type fingerprint func(*record) uint64

func byBytes(r *record) uint64 { return r.hash }

// byContent hashes the content and the times of the record's events.
func byContent(r *record) (hash uint64) {
	for i := range r.events {
		hash = stableHash(nil, hash, contentHash(&r.events[i].Event), uint64(r.events[i].Time))
	}
	return hash
}

// byRole hashes the fields of the record's first event that an edit of its text does not change.
func byRole(r *record) uint64 {
	if len(r.events) == 0 {
		return 0
	}
	e := &r.events[0]
	return stableHash([]string{string(e.Kind), e.Agent, e.NativeID, e.Call}, uint64(e.Time))
}

// byRoleInDocument is like byRole, but lets a summary gain and lose events, and change its time, as the run goes on.
func byRoleInDocument(r *record) uint64 {
	if r.isSummary() {
		return stableHash([]string{r.events[0].NativeID})
	}
	return byRole(r)
}

// byIdentity is like byRole, but only for records that have an identity.
func byIdentity(r *record) uint64 {
	if !r.hasIdentity() {
		return 0
	}
	return byRole(r)
}

// byIdentifiedContent is like byContent, but only for records that have an identity.
func byIdentifiedContent(r *record) uint64 {
	if !r.hasIdentity() {
		return 0
	}
	return byContent(r)
}

// byKeys hashes the native ids and keys of the record's events, if all of them have a key.
func byKeys(r *record) (hash uint64) {
	for _, e := range r.events {
		if e.key == nil {
			return 0
		}
		hash = stableHash([]string{e.NativeID}, hash, e.key.Hash)
	}
	return hash
}

// hasIdentity reports whether the record has a native id or a time, and so cannot recur by chance.
func (r *record) hasIdentity() bool {
	return len(r.events) > 0 && (r.events[0].NativeID != "" || r.events[0].Time != 0)
}

// isSummary reports whether the record describes the run as a whole, such as its totals and its end.
func (r *record) isSummary() bool {
	if len(r.events) == 0 || r.isWork() {
		return false
	}
	return !r.has(contracts.KindResult, contracts.KindReasoning, contracts.KindInjection, contracts.KindNotice)
}

func (r *record) isWork() bool {
	return slices.ContainsFunc(r.events, func(e storedEvent) bool { return isWork(e.Kind) })
}
