package codex

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

const patchStart = "*** Begin Patch"

// patchChanges reads the input of apply_patch, in which a line such as
// "*** Update File: path" heads each file's hunks.
func patchChanges(patch string) (changes []contracts.Change) {
	var (
		path, moved string
		op          contracts.Op
		hunks       strings.Builder
	)
	flush := func() {
		if path != "" {
			changes = append(changes, fileChanges(path, moved, op, contracts.Patched(path, "@@\n"+hunks.String()))...)
		}
		moved = ""
		hunks.Reset()
	}
	for line := range strings.Lines(patch) {
		header, ok := strings.CutPrefix(line, "*** ")
		if !ok {
			hunks.WriteString(line)
			continue
		}
		verb, name, _ := strings.Cut(strings.TrimSpace(header), ": ")
		switch verb {
		case "Add File", "Update File", "Delete File":
			flush()
			path = name
			op = contracts.Op(strings.ToLower(strings.TrimSuffix(verb, " File")))
		case "Move to":
			moved = name
		}
	}
	flush()
	return changes
}

// fileChange is one changed file of an item. A rollout has a map of them by path. The streams have a list, with the
// type of the change in Kind.
type fileChange struct {
	Path        string    `json:"path"`
	Type        string    `json:"type"`
	Kind        jsonl.Raw `json:"kind"`
	Moved       string    `json:"move_path,case:ignore"`
	Diff        string    `json:"diff"`
	UnifiedDiff string    `json:"unified_diff"`
	Content     string    `json:"content"`
}

func itemChanges(raw jsonl.Raw) (changes []contracts.Change) {
	var files []fileChange
	if raw.IsObject() {
		byPath := jsonl.As[map[string]fileChange](raw)
		for _, path := range slices.Sorted(maps.Keys(byPath)) {
			file := byPath[path]
			file.Path = path
			files = append(files, file)
		}
	} else {
		files = jsonl.As[[]fileChange](raw)
	}
	for _, file := range files {
		kind := jsonl.As[fileChange](file.Kind)
		op := contracts.Op(cmp.Or(file.Type, kind.Type, file.Kind.String()))
		// The "diff" of a file that is added or deleted is its content.
		text := cmp.Or(file.Diff, file.UnifiedDiff, file.Content)
		var lines contracts.Change
		switch op {
		case contracts.OpAdd:
			lines.Added = strings.TrimSuffix(text, "\n")
		case contracts.OpDelete:
			lines.Removed = strings.TrimSuffix(text, "\n")
		default:
			op = contracts.OpUpdate
			lines = contracts.Patched(file.Path, text)
		}
		changes = append(changes, fileChanges(file.Path, cmp.Or(file.Moved, kind.Moved), op, lines)...)
	}
	return changes
}

func fileChanges(path, moved string, op contracts.Op, lines contracts.Change) []contracts.Change {
	if moved != "" {
		lines.Path, lines.Op = moved, contracts.OpAdd
		return []contracts.Change{{Path: path, Op: contracts.OpDelete}, lines}
	}
	lines.Path, lines.Op = path, op
	return []contracts.Change{lines}
}
