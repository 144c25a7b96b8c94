package toolcall

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
)

// edit holds the arguments of editor tools, in each of their spellings.
type edit struct {
	replacement
	Edits     []replacement `json:"edits"`
	FileText  string        `json:"file_text"`
	Content   *string       `json:"content"`
	Patch     string        `json:"patch"`
	PatchText string        `json:"patchText"`
	Input     string        `json:"input"`
}

type replacement struct {
	OldStr    string `json:"old_str"`
	OldString string `json:"old_string"`
	OldCamel  string `json:"oldString"`
	OldText   string `json:"oldText"`
	NewStr    string `json:"new_str"`
	NewString string `json:"new_string"`
	NewCamel  string `json:"newString"`
	NewText   string `json:"newText"`
	Inserted  string `json:"insert_text"`
}

func (r replacement) change(path string) contracts.Change {
	return contracts.Replacement(path,
		cmp.Or(r.OldStr, r.OldString, r.OldCamel, r.OldText),
		cmp.Or(r.NewStr, r.NewString, r.NewCamel, r.NewText, r.Inserted))
}

// changes returns the file changes that the edit makes. The command is the subcommand, for an editor tool that has
// several.
func (e *edit) changes(path, command string) (changes []contracts.Change) {
	switch {
	case path == "":
		return contracts.PatchEnvelope(cmp.Or(e.Patch, e.PatchText, e.Input))
	case command == "create":
		return []contracts.Change{{Path: path, Op: contracts.OpAdd, Added: e.FileText}}
	case command == "" && e.Content != nil && e.replacement == replacement{}:
		return []contracts.Change{{Path: path, Op: contracts.OpWrite, Added: *e.Content}}
	case len(e.Edits) == 0:
		return []contracts.Change{e.change(path)}
	}
	for _, r := range e.Edits {
		changes = append(changes, r.change(path))
	}
	return changes
}
