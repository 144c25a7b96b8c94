package events

import (
	"cmp"
	"slices"
)

// markCopies sets replacedBy in each part whose records are the first records of another part
// of the same session. Of two equal parts, the one that sorts first counts.
func (a *Attempt) markCopies() {
	type start struct {
		sessionID string
		firstHash uint64
		inherited bool
	}
	byStart := map[start][]*openPart{}
	for _, p := range a.parts {
		if p.HashCount > 0 && p.source.brokenReason() == "" {
			key := start{p.sessionID, p.FirstHash, p.Inherited}
			byStart[key] = append(byStart[key], p)
		}
	}
	for _, candidates := range byStart {
		if len(candidates) == 1 {
			continue
		}
		// The longest part comes first, so that each copy is replaced by a part that is no copy itself.
		slices.SortStableFunc(candidates, func(x, y *openPart) int { return cmp.Compare(y.HashCount, x.HashCount) })
		byDigest := map[uint64][]*openPart{}
		for _, p := range candidates {
			byDigest[p.Digest] = append(byDigest[p.Digest], p)
		}
		for _, p := range candidates {
			if p.replacedBy == nil {
				a.markPrefixesOf(p, byDigest)
			}
		}
	}
}

// markPrefixesOf computes the digest of each prefix of the original's records, and marks the parts that have such a digest as its copies.
func (a *Attempt) markPrefixesOf(original *openPart, byDigest map[uint64][]*openPart) {
	var digest uint64
	for _, index := range original.indexes(a.view, 0) {
		for _, hash := range index.RecordHashes {
			digest = extendDigest(digest, hash)
			for _, p := range byDigest[digest] {
				// Two generations of one file are not copies. They are combined afterwards.
				if p.replacedBy == nil && p.fileKey() != original.fileKey() {
					p.replacedBy = original
				}
			}
		}
	}
}

// countedPart returns the part that counts for this one. That is the part itself, unless it is a copy or was combined.
func (p *openPart) countedPart() *openPart {
	for p.replacedBy != nil {
		p = p.replacedBy
	}
	return p
}
