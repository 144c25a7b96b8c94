package label

import (
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/sheet"
)

const (
	// minPrefix is the shortest id prefix that names an attempt, so that a column of row numbers matches none by chance.
	minPrefix = 6
	// maxErrors is how many of a table's invalid rows are reported.
	maxErrors = 10
)

// idColumns identify an attempt, in order of preference. In a table without any of them, runColumns together identify it.
// taskColumns are the accepted names of the task's column.
var (
	idColumns   = []string{"attempt", "attempt_id", "session", "session_id", "id"}
	runColumns  = []string{"task", "condition", "trial"}
	taskColumns = []string{"task", "task_id", "instance_id"}
)

// computedColumn matches the columns of an export of attempts that are not labels. In any other table, a label may have such a name.
var computedColumn = regexp.MustCompile(`^(title|gaps|lower_bounds|records_\w+|measure_.+)$`)

// Reader reads tables of labels.
type Reader struct {
	// On names the columns that identify a row's attempt. The default is a column with its id or session, or else the
	// columns task, condition and trial.
	On []string
	// Reserved reports whether a key is one that no label can set.
	Reserved func(key string) bool
}

// Read reads a CSV or JSON table, or a SWE-bench report. It fails if any cell is invalid.
func (r Reader) Read(name string, file io.Reader) (*Table, error) {
	text, err := sheet.Text(name, file)
	if err != nil {
		return nil, err
	}
	var (
		cells *sheet.Table
		notes []string
	)
	location := func(row sheet.Row) string { return fmt.Sprintf("%s:%d", name, row.Line) }
	if isJSON(text) {
		cells, notes, err = readJSON(name, text)
	} else {
		cells, err = sheet.Read(name, strings.NewReader(text), slices.Concat(r.On, idColumns, taskColumns)...)
	}
	if err != nil {
		return nil, err
	}
	table := &Table{Notes: slices.Concat(notes, cells.Notes), MinPrefix: minPrefix}
	keyColumns, labelColumns, err := r.classifyColumns(cells, table)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var errs []error
	for _, row := range cells.Rows {
		parsed, err := table.parseRow(row, cells.Columns, keyColumns, labelColumns)
		if err != nil {
			errs = append(errs, fmt.Errorf("%s: %w", location(row), err))
			if len(errs) == maxErrors {
				break
			}
			continue
		}
		parsed.Location = location(row)
		table.Rows = append(table.Rows, parsed)
	}
	if len(errs) == 0 && len(table.Rows) == 0 {
		return nil, fmt.Errorf("%s: the table has no rows", name)
	}
	return table, errors.Join(errs...)
}

// classifyColumns renames each column to its label's key. It returns the indexes of the columns that identify an attempt,
// and of those that hold labels.
func (r Reader) classifyColumns(cells *sheet.Table, table *Table) (keyColumns, labelColumns []int, err error) {
	for _, name := range r.On {
		keyColumns = append(keyColumns, cells.Column(name))
		if slices.Contains(keyColumns, -1) {
			return nil, nil, fmt.Errorf("there is no column %q to match on; it has %s", name, strings.Join(cells.Columns, ", "))
		}
	}
	if task := cells.Column(taskColumns...); task >= 0 {
		cells.Columns[task] = "task"
	}
	id := cells.Column(idColumns...)
	exported := cells.Column("records_mapped") >= 0
	if idColumn := cells.Column("id"); exported && idColumn >= 0 {
		id = idColumn // two harnesses may give a session the same name
	}
	switch {
	case len(keyColumns) > 0:
	case id >= 0:
		keyColumns = []int{id}
	case cells.Column("task") >= 0:
		for _, name := range runColumns {
			if i := cells.Column(name); i >= 0 {
				keyColumns = append(keyColumns, i)
			}
		}
	default:
		return nil, nil, errors.New("nothing says which attempt a row is about; add attempt, session or task, or choose with --on")
	}
	var ignored []string
	for i, name := range cells.Columns {
		// An export of attempts puts this prefix before each label's key.
		cells.Columns[i] = strings.TrimPrefix(name, "label_")
		computed := strings.HasPrefix(name, "finding_") || exported && computedColumn.MatchString(name)
		switch {
		case slices.Contains(keyColumns, i):
		case cells.Columns[i] == "" || r.Reserved(cells.Columns[i]) || slices.Contains(idColumns, name) || computed:
			ignored = append(ignored, name)
		default:
			labelColumns = append(labelColumns, i)
		}
	}
	for _, i := range keyColumns {
		table.Keys = append(table.Keys, cells.Columns[i])
	}
	if len(keyColumns) == 1 && slices.Contains(idColumns, table.Keys[0]) {
		table.Keys[0] = contracts.AttemptKey
	}
	if len(labelColumns) > maxKeys {
		return nil, nil, fmt.Errorf("it has %d columns of labels, and the limit is %d", len(labelColumns), maxKeys)
	}
	if exported {
		ignored = nil // an export has many such columns, and they need no note
	}
	table.addNotes(cells, ignored)
	return keyColumns, labelColumns, nil
}

func (t *Table) addNotes(cells *sheet.Table, ignored []string) {
	if len(ignored) > 0 {
		t.Notes = append(t.Notes, "no label can set these, so their columns are left out: "+strings.Join(ignored, ", "))
	}
	if i := cells.Column("outcome", "resolved", "passed", "success"); i >= 0 && cells.Column("verified") < 0 {
		const hint = " is an ordinary label; name the column verified if it is a verifier's result, which success rates count"
		t.Notes = append(t.Notes, cells.Columns[i]+hint)
	}
}

func (t *Table) parseRow(cells sheet.Row, names []string, keyColumns, labelColumns []int) (Row, error) {
	row := Row{Labels: map[string]string{}}
	for _, i := range slices.Concat(keyColumns, labelColumns) {
		value := cells.Cell(i)
		if sheet.Missing(value) {
			value = ""
		} else if plain := strings.TrimPrefix(value, "'"); sheet.Defuse(plain) == value {
			value = plain // an export put the apostrophe there
		}
		value, err := Normalize(names[i], value)
		switch {
		case err != nil:
			return row, err
		case len(row.Key) < len(t.Keys):
			row.Key = append(row.Key, value)
		case value != "":
			row.Labels[names[i]] = value
		}
	}
	return row, nil
}
