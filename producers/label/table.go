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
	// minPrefix keeps a column of row numbers from naming attempts by chance.
	minPrefix = 6
	// maxFaults is how many of a table's faults are listed.
	maxFaults = 10
)

// The columns that name an attempt, best first, and those that do so together where there is none.
var (
	idColumns   = []string{"attempt", "attempt_id", "session", "session_id", "id"}
	runColumns  = []string{"task", "condition", "trial"}
	taskColumns = []string{"task", "task_id", "instance_id"}
)

// derived matches the columns of an export of attempts that are no labels, though a label may have such a name.
var derived = regexp.MustCompile(`^(title|gaps|lower_bounds|records_\w+|measure_.+)$`)

// Reader reads tables of labels.
type Reader struct {
	// On names the columns that say which attempt a row is about. By default that is one
	// with its id or session, and else those of task, condition and trial.
	On []string
	// Reserved reports whether a key is one that no label can set.
	Reserved func(key string) bool
}

// Read reads a CSV or JSON table, or a SWE-bench report. It fails if any cell is at fault.
func (r Reader) Read(name string, file io.Reader) (*Table, error) {
	text, err := sheet.Text(name, file)
	if err != nil {
		return nil, err
	}
	var (
		cells *sheet.Table
		notes []string
	)
	place := func(row sheet.Row) string { return fmt.Sprintf("%s:%d", name, row.Line) }
	if isJSON(text) {
		cells, notes, err = readJSON(name, text)
	} else {
		cells, err = sheet.Read(name, strings.NewReader(text), slices.Concat(r.On, idColumns, taskColumns)...)
	}
	if err != nil {
		return nil, err
	}
	table := &Table{Notes: slices.Concat(notes, cells.Notes), MinPrefix: minPrefix}
	keyed, labelled, err := r.columns(cells, table)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var faults []error
	for _, row := range cells.Rows {
		read, err := table.row(row, cells.Columns, keyed, labelled)
		if err == nil {
			read.Place = place(row)
			table.Rows = append(table.Rows, read)
		} else if faults = append(faults, fmt.Errorf("%s: %w", place(row), err)); len(faults) == maxFaults {
			break
		}
	}
	if len(faults) == 0 && len(table.Rows) == 0 {
		return nil, fmt.Errorf("%s: the table has no rows", name)
	}
	return table, errors.Join(faults...)
}

// columns gives each column the name of its key, and sorts out those that name an attempt and those that label it.
func (r Reader) columns(cells *sheet.Table, table *Table) (keyed, labelled []int, err error) {
	for _, name := range r.On {
		if keyed = append(keyed, cells.Column(name)); slices.Contains(keyed, -1) {
			return nil, nil, fmt.Errorf("there is no column %q to match on; it has %s", name, strings.Join(cells.Columns, ", "))
		}
	}
	if task := cells.Column(taskColumns...); task >= 0 {
		cells.Columns[task] = "task"
	}
	id, exported := cells.Column(idColumns...), cells.Column("records_mapped") >= 0
	if own := cells.Column("id"); exported && own >= 0 {
		id = own // two harnesses may give a session the same name
	}
	switch {
	case len(keyed) > 0:
	case id >= 0:
		keyed = []int{id}
	case cells.Column("task") >= 0:
		for _, name := range runColumns {
			if i := cells.Column(name); i >= 0 {
				keyed = append(keyed, i)
			}
		}
	default:
		return nil, nil, errors.New("nothing says which attempt a row is about; add attempt, session or task, or choose with --on")
	}
	var ignored []string
	for i, name := range cells.Columns {
		// An export of attempts names its columns so.
		cells.Columns[i] = strings.TrimPrefix(name, "label_")
		switch {
		case slices.Contains(keyed, i):
		case r.Reserved(cells.Columns[i]) || slices.Contains(idColumns, name) || strings.HasPrefix(name, "finding_") || exported && derived.MatchString(name):
			ignored = append(ignored, name)
		default:
			labelled = append(labelled, i)
		}
	}
	for _, i := range keyed {
		table.Keys = append(table.Keys, cells.Columns[i])
	}
	if len(keyed) == 1 && slices.Contains(idColumns, table.Keys[0]) {
		table.Keys[0] = contracts.AttemptKey
	}
	if len(labelled) > maxKeys {
		return nil, nil, fmt.Errorf("it has %d columns of labels, and the limit is %d", len(labelled), maxKeys)
	}
	if exported {
		ignored = nil // whoever exports attempts expects as much
	}
	table.note(cells, ignored)
	return keyed, labelled, nil
}

func (t *Table) note(cells *sheet.Table, ignored []string) {
	if len(ignored) > 0 {
		t.Notes = append(t.Notes, "no label can set these, so their columns are left out: "+strings.Join(ignored, ", "))
	}
	if i := cells.Column("outcome", "resolved", "passed", "success"); i >= 0 && cells.Column("verified") < 0 {
		t.Notes = append(t.Notes, fmt.Sprintf("%s is an ordinary label; name the column verified if it is a verifier's result, which success rates count", cells.Columns[i]))
	}
}

func (t *Table) row(cells sheet.Row, names []string, keyed, labelled []int) (Row, error) {
	row := Row{Labels: map[string]string{}}
	for _, i := range slices.Concat(keyed, labelled) {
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
