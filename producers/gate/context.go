package gate

import (
	"bytes"
	"cmp"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/parse/sheet"
	"github.com/ebo/ebo/contracts/verification"
)

const (
	// IndexFile is where Doc Bridge writes its index, from the contract's root.
	IndexFile     = ".doc-bridge/index.json"
	provider      = "doc-bridge"
	maxReferences = 8
	maxContext    = 1 << 20
)

// indexEntry is a document of a Doc Bridge index.
type indexEntry struct {
	ID          string   `json:"id"`
	Type        string   `json:"type"`
	Title       *string  `json:"title"`
	Path        string   `json:"path"`
	Description string   `json:"description"`
	Body        string   `json:"body"`
	Tags        []string `json:"tags"`
}

// matches reports whether the entry mentions the query, and one of the scopes if there are any.
func (e indexEntry) matches(query string, scopes []string) bool {
	text := strings.ToLower(strings.Join(append([]string{e.ID, e.Type, contracts.OrEmpty(e.Title), e.Path, e.Description, e.Body}, e.Tags...), " "))
	has := func(word string) bool { return strings.Contains(text, strings.ToLower(strings.TrimSpace(word))) }
	return e.ID != "" && e.Path != "" && has(query) && (len(scopes) == 0 || slices.ContainsFunc(scopes, has))
}

// ResolveContext returns the first documents, by id, that a Doc Bridge index has for a query.
// Without a name, the index is [IndexFile].
func (s *Site) ResolveContext(index, query string, scopes []string) (*verification.Snapshot, error) {
	if index == "" {
		d, err := s.readContract("")
		if err != nil {
			return nil, err
		}
		index = filepath.Join(d.Root, IndexFile)
	}
	data, err := readJSON(index)
	if err != nil {
		return nil, fmt.Errorf("%w; Doc Bridge writes the index, and --index names another", err)
	}
	var document struct {
		ContentHash string        `json:"contentHash"`
		Knowledge   *[]indexEntry `json:"knowledge"`
	}
	if jsonl.Decode(data, &document) != nil || document.Knowledge == nil {
		return nil, fmt.Errorf("%s is no Doc Bridge index: it has no list of knowledge", index)
	}
	snapshot := &verification.Snapshot{
		ProviderID: provider, Query: verification.Query{Query: query}, SourceHash: cmp.Or(document.ContentHash, fmt.Sprintf("%x", sha256.Sum256(data))),
		ResolvedAt: time.Now().UTC().Format(time.RFC3339),
	}
	if len(scopes) > 0 {
		snapshot.Query.Scope = &scopes
	}
	found := slices.DeleteFunc(*document.Knowledge, func(e indexEntry) bool { return !e.matches(query, scopes) })
	slices.SortStableFunc(found, func(x, y indexEntry) int { return strings.Compare(strings.ToLower(x.ID), strings.ToLower(y.ID)) })
	for _, e := range found[:min(len(found), maxReferences)] {
		snapshot.References = append(snapshot.References, verification.Reference{
			ID: e.ID, URI: provider + "://" + e.Path, Title: e.Title, ContentHash: &snapshot.SourceHash,
		})
	}
	snapshot.SnapshotHash = snapshot.Hash()
	return snapshot, nil
}

// readJSON returns a file's JSON without white space, so that its formatting does not matter.
func readJSON(path string) (jsontext.Value, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	text, err := sheet.Text(path, file)
	if err != nil {
		return nil, err
	}
	data := jsontext.Value(text)
	if err := data.Compact(); err != nil {
		return nil, fmt.Errorf("%s is not JSON: %w", path, err)
	}
	return data, nil
}

// readContext reads files that each hold a snapshot, or a list of them, and checks their hashes.
func readContext(paths []string) (all []verification.Snapshot, err error) {
	size := 0
	for _, path := range paths {
		data, err := readJSON(path)
		if err != nil {
			return nil, err
		}
		size += len(data)
		if size > maxContext {
			return nil, fmt.Errorf("%s: the context is larger than the limit of %d MiB", path, maxContext>>20)
		}
		if !bytes.HasPrefix(data, []byte("[")) {
			data = fmt.Appendf(nil, "[%s]", []byte(data))
		}
		var some []verification.Snapshot
		if err := json.Unmarshal(data, &some); err != nil {
			return nil, fmt.Errorf("%s holds no context snapshot: %w", path, err)
		}
		for i, s := range some {
			if s.ProviderID == "" || s.Query.Query == "" || s.SourceHash == "" {
				return nil, fmt.Errorf("%s: snapshot %d lacks its providerId, query or sourceHash; 'ebo gate context resolve --json' prints one", path, i+1)
			} else if s.SnapshotHash != s.Hash() {
				return nil, fmt.Errorf("%s: snapshot %d does not match its snapshotHash; resolve it again", path, i+1)
			}
		}
		all = append(all, some...)
	}
	return all, nil
}
