package verification

// Snapshot is what a provider of context found for a query. The order of the fields
// here and in its parts is that of the JSON which its hash covers.
type Snapshot struct {
	ProviderID string      `json:"providerId"`
	Query      Query       `json:"query"`
	References []Reference `json:"references"`
	// SourceHash names the index that was searched.
	SourceHash   string `json:"sourceHash"`
	SnapshotHash string `json:"snapshotHash,omitzero"`
	ResolvedAt   string `json:"resolvedAt,omitzero"`
}

// Query is what a provider was asked.
type Query struct {
	Query string `json:"query"`
	// Scope is a pointer because the hash distinguishes an empty list from a missing one.
	Scope          *[]string `json:"scope,omitzero"`
	SourceRevision *string   `json:"sourceRevision,omitzero"`
}

// Reference points at a document.
type Reference struct {
	ID          string  `json:"id"`
	URI         string  `json:"uri"`
	Title       *string `json:"title,omitzero"`
	Version     *string `json:"version,omitzero"`
	ContentHash *string `json:"contentHash,omitzero"`
}

// Hash returns what SnapshotHash must be. It does not cover ResolvedAt.
func (s Snapshot) Hash() string {
	s.SnapshotHash, s.ResolvedAt = "", ""
	return Digest(s)
}

// ContextHash returns one hash for a list of snapshots. It does not depend on when they were resolved.
func ContextHash(all []Snapshot) string {
	if len(all) == 0 {
		return ""
	}
	timeless := make([]Snapshot, len(all))
	for i, s := range all {
		s.ResolvedAt = ""
		timeless[i] = s
	}
	return Digest(timeless)
}
