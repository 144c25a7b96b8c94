package events

import (
	"slices"
	"strconv"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/store"
)

// Ingesting does not decide whose history is whose. It only notes which sessions may share history, so that reading
// an attempt knows where to look, and a change of one session marks the attempts of the others as changed.
//
// Two sessions become relatives if:
//   - one declares that it is a fork of the other;
//   - one is the other's subagent, and has inherited events;
//   - they have a native key in common, in a channel that copies history without marking it; or
//   - they start with the same prompt and response, and one of them has inherited those.

// relate makes the update's session and another session relatives of each other.
func (in *ingester) relate(u *partUpdate, otherID string) {
	if otherID == u.sessionID || u.related[otherID] {
		return
	}
	if u.related == nil {
		u.related = map[string]bool{}
	}
	u.related[otherID] = true
	relatives.Set(in.batch, u.sessionID+otherID, struct{}{})
	relatives.Set(in.batch, otherID+u.sessionID, struct{}{})
}

// relateByKey relates the update's session to the first session that had a native key.
func (in *ingester) relateByKey(u *partUpdate, keyHash uint64) {
	if keyHash == u.lastCopyableKey {
		return
	}
	u.lastCopyableKey = keyHash
	key := store.Number(keyHash ^ xxhash.Sum64String(in.source.Harness))
	if first, found := firstSessionWithKey.Get(in.batch, key); found {
		in.relate(u, first)
	} else {
		firstSessionWithKey.Set(in.batch, key, u.sessionID)
	}
}

// relateByFirstExchange watches a part's events for its first prompt and response. It relates all sessions that start with the same
// two, if any of them has inherited those. That finds the earlier ancestors of a fork whose parent is absent, which no record names.
func (in *ingester) relateByFirstExchange(u *partUpdate, e *contracts.Event) {
	p := &u.part
	if e.Kind == contracts.KindPrompt && p.FirstPromptHash == 0 {
		p.FirstPromptHash = contentHash(e)
	}
	// A response that has only begun is replaced by a later record, which is all that a copy has.
	onlyBegun := e.Usage == contracts.Usage{NotFinal: true}
	if e.Kind != contracts.KindResponse || onlyBegun || p.FirstPromptHash == 0 || p.HasFirstExchange {
		return
	}
	p.HasFirstExchange = true
	hash := stableHash(nil, p.FirstPromptHash, contentHash(e))
	exchangeID := contracts.DeriveID(in.source.Harness, strconv.FormatUint(hash, 16))
	firstFork, alreadyInherited := inheritedFirstExchanges.Get(in.batch, exchangeID)
	switch {
	case alreadyInherited:
		in.relate(u, firstFork)
	case !p.Inherited:
		firstExchanges.Set(in.batch, exchangeID+u.sessionID, struct{}{})
	default:
		inheritedFirstExchanges.Set(in.batch, exchangeID, u.sessionID)
		for _, key := range slices.Collect(firstExchanges.Keys(in.batch, exchangeID)) {
			in.relate(u, key[idLength:])
		}
	}
}

// applyErasure notes the erased sessions, so that their history does not come back through their forks.
func applyErasure(b *store.Batch, sessionIDs []string, position uint64) {
	sessionIDs = slices.DeleteFunc(sessionIDs, func(id string) bool { return len(id) != idLength })
	for _, id := range sessionIDs {
		erasedSessions.Set(b, id, struct{}{})
	}
	touchRelatives(b, sessionIDs, position)
}

// touchRelatives marks as changed the attempts that may have counted the history of these sessions.
func touchRelatives(b *store.Batch, sessionIDs []string, position uint64) {
	for _, relative := range withRelatives(b, sessionIDs...)[len(sessionIDs):] {
		b.Touch(rootOf(b, relative), position)
	}
}
