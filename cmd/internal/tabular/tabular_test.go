package tabular

import (
	"bytes"
	"errors"
	"fmt"
	"iter"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/parquet-go/parquet-go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/sheet"
)

func rows[T any](err error, all ...T) iter.Seq2[T, error] {
	return func(yield func(T, error) bool) {
		for _, row := range all {
			if !yield(row, nil) {
				return
			}
		}
		if err != nil {
			yield(*new(T), err)
		}
	}
}

var attempts = []*contracts.Attempt{{
	ID: "A", Title: `=HYPERLINK("x")`, Started: 1_500_000, Trial: contracts.Known(0), Verified: new(false),
	Labels:       map[string]string{"Team": "a,\"b\"\n\xff", "team": "-2"},
	Observations: map[string]contracts.Observation{"tool_calls": contracts.Exactly(0), "estimated_cost_usd": {Value: new(0.25), Lacking: 1}},
}, {ID: "B"}}

var checkedColumns = []string{"id", "title", "started", "trial", "verified", "tool_calls", "estimated_cost_usd", "lower_bounds", "label_Team", "label_team_2"}

func TestCSVDistinguishesNullsAndEscapesFormulas(t *testing.T) {
	var out bytes.Buffer
	err := CSV(&out, Attempts([]string{"Team", "team"}, nil), rows(nil, attempts...), nil)
	if err != nil || !strings.Contains(out.String(), `,"'=HYPERLINK(""x"")",`) {
		t.Fatalf("%v:\n%s", err, &out)
	}
	table, err := sheet.Read("csv", &out, "id")
	if err != nil {
		t.Fatal(err)
	}
	got := make([][]string, len(table.Rows))
	for i, row := range table.Rows {
		for _, name := range checkedColumns {
			got[i] = append(got[i], row.Cell(table.Column(name)))
		}
	}
	if diff := cmp.Diff([][]string{
		{"A", `=HYPERLINK("x")`, "1970-01-01T00:00:01.500000Z", "0", "false", "0", "0.25", `["estimated_cost_usd"]`, "a,\"b\"\n\uFFFD", "-2"},
		{"B", "", "", "", "", "", "", "", "", ""},
	}, got); diff != "" {
		t.Error(diff)
	}
}

func open(t *testing.T, data []byte) *parquet.File {
	file, err := parquet.OpenFile(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		t.Fatal(err)
	}
	return file
}

func TestParquetHasTypesAndNulls(t *testing.T) {
	var out bytes.Buffer
	if err := Parquet(&out, Attempts([]string{"Team", "team"}, nil), rows(nil, attempts...)); err != nil {
		t.Fatal(err)
	}
	file := open(t, out.Bytes())
	read := make([]parquet.Row, 2)
	if n, _ := file.RowGroups()[0].Rows().ReadRows(read); n != 2 || file.Schema().Fields()[0].Name() != "id" {
		t.Fatalf("it has %d rows, and the schema %v", n, file.Schema())
	}
	var got []string
	for _, name := range checkedColumns {
		column, _ := file.Schema().Lookup(name)
		got = append(got, fmt.Sprint(read[0][column.ColumnIndex].Kind(), " ", read[0][column.ColumnIndex], " ", read[1][column.ColumnIndex].IsNull()))
	}
	if diff := cmp.Diff([]string{
		"BYTE_ARRAY A false", `BYTE_ARRAY =HYPERLINK("x") true`, "INT64 1500000 true", "INT64 0 true", "BOOLEAN false true", "INT64 0 true", "DOUBLE 0.25 true",
		`BYTE_ARRAY ["estimated_cost_usd"] true`, "BYTE_ARRAY a,\"b\"\n\uFFFD true", "BYTE_ARRAY -2 true",
	}, got); diff != "" {
		t.Error(diff)
	}
}

func TestParquetIsStreamed(t *testing.T) {
	var out bytes.Buffer
	event := &contracts.Event{Text: strings.Repeat("x", 16<<10)}
	count := rowGroupBytes/(16<<10) + 10
	writtenEarly := 0
	err := Parquet(&out, Events(), func(yield func(*contracts.Event, error) bool) {
		for range count {
			yield(event, nil)
		}
		writtenEarly = out.Len()
	})
	if file := open(t, out.Bytes()); err != nil || file.NumRows() != int64(count) || len(file.RowGroups()) != 2 || writtenEarly == 0 {
		t.Errorf("it has %d rows in %d groups, and %d bytes went out before the last: %v", file.NumRows(), len(file.RowGroups()), writtenEarly, err)
	}
}

func TestAFailedQueryLeavesNoValidFile(t *testing.T) {
	var out bytes.Buffer
	lost := errors.New("lost")
	err := Parquet(&out, Assertions(), rows(lost, &contracts.Assertion{}))
	if _, openErr := parquet.OpenFile(bytes.NewReader(out.Bytes()), int64(out.Len())); !errors.Is(err, lost) || openErr == nil {
		t.Errorf("it fails with %v, and reading with %v", err, openErr)
	}
}
