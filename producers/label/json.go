package label

import (
	"errors"
	"fmt"
	"io"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/unicode/norm"

	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/contracts/parse/sheet"
)

// isJSON reports whether a text starts like a JSON object or list. A CSV file may start with a title in brackets, which does not match.
var isJSON = regexp.MustCompile(`^\s*(\{|\[\s*[\[\]{"])`).MatchString

// object is a row of a JSON table.
type object struct {
	line   int
	fields map[string]jsontext.Value
}

// readJSON reads a list of objects, a sequence of objects, an object of objects keyed by attempt, or a SWE-bench report.
func readJSON(name, text string) (*sheet.Table, []string, error) {
	if finite, changed := jsonl.Finite([]byte(text)); changed {
		text = string(finite)
	}
	objects, err := readObjects(text)
	if err != nil {
		return nil, nil, fmt.Errorf("%s:%w", name, err)
	}
	if len(objects) == 1 {
		only := objects[0].fields
		if only["resolved_ids"] != nil {
			return readReport(name, text, only)
		}
		if nested := keyedRows(text, only); nested != nil {
			objects = nested
		}
	}
	table := &sheet.Table{}
	omitted := map[string]bool{}
	for _, o := range objects {
		row := sheet.Row{Line: o.line, Cells: make([]string, len(table.Columns))}
		for _, key := range slices.Sorted(maps.Keys(o.fields)) {
			cell, scalar := scalarOf(o.fields[key])
			switch i := table.Column(key); {
			case !scalar:
				omitted[key] = true
			case i >= 0:
				row.Cells[i] = cell
			case len(table.Columns) > 2*maxKeys:
				return nil, nil, fmt.Errorf("%s:%d: the objects have more than %d different fields", name, o.line, 2*maxKeys)
			default:
				table.Columns = append(table.Columns, sheet.Name(key))
				row.Cells = append(row.Cells, cell)
			}
		}
		table.Rows = append(table.Rows, row)
	}
	for i, row := range table.Rows {
		table.Rows[i].Cells = append(table.Rows[i].Cells, make([]string, len(table.Columns)-len(row.Cells))...)
	}
	if len(omitted) > 0 {
		return table, []string{"lists and objects are no labels, so these are left out: " + strings.Join(slices.Sorted(maps.Keys(omitted)), ", ")}, nil
	}
	return table, nil, nil
}

// lineCounter converts offsets in a text to line numbers. The offsets must not decrease from one call to the next.
type lineCounter struct {
	text             string
	offset, newlines int
}

func (l *lineCounter) at(offset int) int {
	offset = min(max(offset, l.offset), len(l.text))
	l.newlines += strings.Count(l.text[l.offset:offset], "\n")
	l.offset = offset
	return l.newlines + 1
}

// readObjects returns the top-level objects of a text, and the objects in top-level lists. An error starts with its line number.
func readObjects(text string) (objects []object, err error) {
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	counter := lineCounter{text: text}
	for {
		var value jsontext.Value
		if kind := decoder.PeekKind(); kind == '[' && decoder.StackDepth() == 0 || kind == ']' {
			_, err = decoder.ReadToken()
		} else {
			value, err = decoder.ReadValue()
		}
		if errors.Is(err, io.EOF) {
			return objects, nil
		} else if syntaxErr, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
			return nil, fmt.Errorf("%d: not JSON: %w", counter.at(int(syntaxErr.ByteOffset)), syntaxErr.Err)
		} else if err != nil {
			return nil, fmt.Errorf("%d: not JSON: %w", counter.at(int(decoder.InputOffset())), err)
		} else if value == nil {
			continue
		}
		o := object{line: counter.at(int(decoder.InputOffset()) - len(value))}
		if value.Kind() != '{' || json.Unmarshal(value, &o.fields) != nil {
			return nil, fmt.Errorf(`%d: a row is an object, such as {"session": "…", "task": "…"}`, o.line)
		}
		objects = append(objects, o)
	}
}

// keyedRows returns the rows of an object whose values are all objects, or else nil. Its keys are attempts or, in the report
// that SWE-bench writes for one instance, tasks.
func keyedRows(text string, outer map[string]jsontext.Value) (objects []object) {
	line := lineOfStrings(text)
	for _, name := range slices.Sorted(maps.Keys(outer)) {
		o := object{line: line[name]}
		value := outer[name]
		if value.Kind() != '{' || json.Unmarshal(value, &o.fields) != nil {
			return nil
		}
		quoted, _ := jsontext.AppendQuote(nil, name)
		if o.fields["resolved"] != nil && o.fields["patch_exists"] != nil {
			o.fields = map[string]jsontext.Value{"task": quoted, "verified": o.fields["resolved"]}
		} else {
			o.fields["attempt"] = quoted
		}
		objects = append(objects, o)
	}
	return objects
}

// lineOfStrings returns the line on which each string of a JSON text first occurs.
func lineOfStrings(text string) map[string]int {
	found := map[string]int{}
	decoder := jsontext.NewDecoder(strings.NewReader(text))
	counter := lineCounter{text: text}
	for {
		token, err := decoder.ReadToken()
		if err != nil {
			return found
		}
		if token.Kind() == '"' && found[token.String()] == 0 {
			found[token.String()] = counter.at(int(decoder.InputOffset()))
		}
	}
}

func scalarOf(value jsontext.Value) (cell string, scalar bool) {
	switch value.Kind() {
	case '{', '[':
		return "", false
	case '"':
		_ = json.Unmarshal(value, &cell) // it cannot fail, since the value is a valid string
		return norm.NFC.String(strings.TrimSpace(cell)), true
	}
	return string(value), true
}
