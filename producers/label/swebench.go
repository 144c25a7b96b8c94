package label

import (
	"fmt"
	"maps"
	"slices"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/parse/sheet"
)

// resultLists are the lists of instances in the report of a SWE-bench run. A later list overrides an earlier one. An
// evaluation that ended in an error says nothing about the patch, so it gives no verdict.
var resultLists = []struct{ field, result, verified string }{
	{"submitted_ids", "unresolved", "false"},
	{"completed_ids", "unresolved", "false"},
	{"error_ids", "error", ""},
	{"unresolved_ids", "unresolved", "false"},
	{"empty_patch_ids", "empty-patch", "false"},
	{"resolved_ids", "resolved", "true"},
}

// readReport makes a row for each instance that a SWE-bench report has a result for.
func readReport(name, text string, report map[string]jsontext.Value) (*sheet.Table, []string, error) {
	results := map[string][]string{}
	line := lineOfStrings(text)
	for _, list := range resultLists {
		var ids []string
		if value := report[list.field]; value != nil && json.Unmarshal(value, &ids) != nil {
			return nil, nil, fmt.Errorf("%s:%d: %s is not a list of instance ids", name, line[list.field], list.field)
		}
		for _, id := range ids {
			results[id] = []string{id, list.verified, list.result}
		}
	}
	table := &sheet.Table{Columns: []string{"task", "verified", "swebench"}}
	errored := 0
	for _, id := range slices.Sorted(maps.Keys(results)) {
		table.Rows = append(table.Rows, sheet.Row{Line: line[id], Cells: results[id]})
		if results[id][1] == "" {
			errored++
		}
	}
	var notes []string
	if errored > 0 {
		notes = append(notes, fmt.Sprintf("instances whose evaluation ended in an error get swebench=error and no verdict: %d", errored))
	}
	if report["unresolved_ids"] == nil && report["submitted_ids"] == nil && report["completed_ids"] == nil {
		notes = append(notes, "the report lists only what was resolved, so success will look complete; label the rest with --where verified=null verified=false")
	}
	return table, notes, nil
}
