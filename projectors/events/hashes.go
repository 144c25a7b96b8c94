package events

import (
	"encoding/binary"
	"hash/maphash"
	"math"

	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts"
)

// stableHash hashes some texts and numbers. The result is the same in every process, and is never zero.
func stableHash(texts []string, numbers ...uint64) uint64 {
	var digest xxhash.Digest
	digest.Reset()
	for _, text := range texts {
		_, _ = digest.WriteString(text)
		_, _ = digest.WriteString("\x00")
	}
	for _, n := range numbers {
		_, _ = digest.Write(binary.BigEndian.AppendUint64(nil, n))
	}
	return digest.Sum64() | 1
}

// contentHash hashes what an event says, and so does not depend on how its record is formatted.
// It leaves out the time, which some harnesses set anew in a fork's copy.
func contentHash(e *contracts.Event) uint64 {
	texts := []string{
		string(e.Kind), e.Agent, e.NativeID, e.NativeParent, e.Call, e.Tool, e.Name,
		e.Text, e.Command, e.Path, string(e.Status), string(e.State),
	}
	for _, c := range e.Changes {
		texts = append(texts, c.Path, c.Removed, c.Added)
	}
	numbers := []uint64{uint64(e.Usage.Input.N), uint64(e.Usage.CacheRead.N), uint64(e.Usage.CacheWrite.N), uint64(e.Usage.Output.N)}
	if e.Value != nil {
		numbers = append(numbers, math.Float64bits(*e.Value))
	}
	return stableHash(texts, numbers...)
}

// extendDigest returns the digest of a series of records, given the digest of all but the last and the hash of the last.
func extendDigest(digest, recordHash uint64) uint64 {
	return (digest^recordHash)*0x9E3779B97F4A7C15 + digest>>29
}

var mapKeySeed = maphash.MakeSeed()

// mapKey hashes a value to a small key, for maps that have an entry for each event of a long session.
// The result differs between processes, and so must not be stored.
func mapKey[T comparable](value T) uint64 { return maphash.Comparable(mapKeySeed, value) }
