package sheet

import (
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"golang.org/x/text/encoding/unicode"
)

func cells(t *Table) (all [][]string) {
	all = append(all, t.Columns)
	for _, row := range t.Rows {
		all = append(all, row.Cells)
	}
	return all
}

func TestSavedFormsGiveOneTable(t *testing.T) {
	const clean = "session,task_id,note\na,café,\"x, y; z\"\nb,t2,\n"
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String("session\ttask_id\tnote\r\na\tcafé\tx, y; z\r\nb\tt2\t\r\n")
	want := [][]string{{"session", "task_id", "note"}, {"a", "café", "x, y; z"}, {"b", "t2", ""}}
	for name, text := range map[string]string{
		"clean":           clean,
		"old line ends":   strings.ReplaceAll(clean, "\n", "\r"),
		"UTF-16":          utf16,
		"code fence":      "```csv\n" + clean + "```\n",
		"two tables":      strings.Replace(clean, "\nb", "\nsession,task_id,note\nb", 1),
		"Excel":           "\ufeffsep=;\r\nResults of 5\" disks, March;;;\r\nSession;12;;\r\n;;;\r\nSESSION ;Task ID;Note;\r\na;café;\"x, y; z\";\r\n;;;\r\nb;t2;;\r\n;;;\r\n",
		"typed":           "session, task_id, note\n a , cafe\u0301, \"x, y; z\"\n   \nb, t2",
		"pandas, or bars": "|session|task_id|note\n0|a|café|x, y; z\n1|b|t2|\n",
	} {
		table, err := Read("t.csv", strings.NewReader(text), "attempt", "Session")
		if err != nil {
			t.Errorf("%s: %v", name, err)
		} else if diff := cmp.Diff(want, cells(table)); diff != "" {
			t.Errorf("%s: %s", name, diff)
		}
	}
}

func TestNumbersBetweenSemicolonsHaveDecimalCommas(t *testing.T) {
	for text, want := range map[string]string{
		"id;heat;tags\na;0,5;1,2\nb;-1,250;x,y\nc;;\n": "[[id heat tags] [a 0.5 1,2] [b -1.250 x,y] [c  ]]",
		"id;heat;size\n1.001;0,5;1.234\n":              "[[id heat size] [1.001 0.5 1234]]",
		"id,size\na,\"1,250\"\n":                       "[[id size] [a 1,250]]",
	} {
		if table, err := Read("t.csv", strings.NewReader(text), "id"); err != nil {
			t.Error(err)
		} else if got := fmt.Sprint(cells(table)); got != want {
			t.Errorf("%q gives %s", text, got)
		}
	}
}

func TestAColumnDecidesHowItsNumbersAreRead(t *testing.T) {
	for column, want := range map[string]string{
		"0,5|1.234,5|12":                      "0.5|1234.5|12",
		"0,5|1.234|-1.234.567":                "0.5|1234|-1234567",
		"0,5|1 234,5|1\u00a0234|1\u202f234":   "0.5|1234.5|1234|1234",
		"0,5|1'234,5|1,5E-03":                 "0.5|1234.5|1.5E-03",
		"0,5|#DIV/0!|timeout|2":               "0.5|#DIV/0!|timeout|2",
		"12,5 %|1.234,50 €|-$0,25":            "12.5 %|1234.50 €|-$0.25",
		"0.5|1,234.5|1,250|1’234.5|1.234":     "0.5|1234.5|1250|1234.5|1.234",
		"0,5|0.25":                            "0.5|0.25",
		"007|1.2.3|24.12.2026|10.100.200.250": "007|1.2.3|24.12.2026|10.100.200.250",
		"1,2|red|green":                       "1,2|red|green",
		"1.234|987":                           "1.234|987 line 2: 1.234 in n may be 1234 or 1.234",
		"0,5|0.25|1,250":                      "0.5|0.25|1,250 line 4: 1,250 in n may be 1.250 or 1250",
	} {
		table, err := Read("t.csv", strings.NewReader("id;n\na;"+strings.ReplaceAll(column, "|", "\na;")), "id")
		if err != nil {
			t.Fatal(err)
		}
		var got []string
		for _, row := range table.Rows {
			got = append(got, row.Cells[1])
		}
		note, _, _ := strings.Cut(strings.Join(table.Notes, ""), ", and")
		if got := strings.TrimSpace(strings.Join(got, "|") + " " + note); got != want {
			t.Errorf("%s gives %s, want %s", column, got, want)
		}
	}
}

func TestErrorsNameTheCause(t *testing.T) {
	for text, want := range map[string]string{
		"":                                  "t.csv: no row names the columns; the header needs one of: session",
		"session,task\na,caf\xe9\n":         "t.csv:2: not UTF-8 text",
		"PK\x03\x04":                        "t.csv: a workbook",
		"Title\nsession,Task,task\n":        `t.csv:2: two columns are named "task"`,
		"session,score\n\na,0,5\n":          "t.csv:3: column 3 has a value but no name",
		"Title\nsession,note\na,\"x\nb,y\n": "t.csv:3: extraneous or missing \" in quoted-field",
	} {
		if _, err := Read("t.csv", strings.NewReader(text), "session"); err == nil || !strings.HasPrefix(err.Error(), want) {
			t.Errorf("%q: %v, want %s", text, err, want)
		}
	}
}

func TestFormulasAreDefusedAndComeBack(t *testing.T) {
	row := []string{"=1+1", "+A1", "-2+3", "@SUM(A1)", "-0.25", "'quoted", "two\nlines", ""}
	header := strings.Fields("session b c d e f g h")
	var out strings.Builder
	w := NewWriter(&out)
	if err := errors.Join(w.Write(header...), w.Write(row...), w.Flush()); err != nil {
		t.Fatal(err)
	}
	if want := "'=1+1,'+A1,'-2+3,'@SUM(A1),-0.25,'quoted,\"two\nlines\",\n"; !strings.HasSuffix(out.String(), want) {
		t.Errorf("wrote %q", out.String())
	}
	table, err := Read("t.csv", strings.NewReader(out.String()), "session")
	if err != nil || !cmp.Equal(cells(table), [][]string{header, row}) || table.Rows[0].Line != 2 {
		t.Errorf("read %+v, %v", table, err)
	}
	if got := Defuse("\t=1"); got != "'\t=1" {
		t.Errorf("a formula after a tab became %q", got)
	}
}

func TestCells(t *testing.T) {
	for cell, want := range map[string][2]bool{"TRUE": {true, true}, "Falsch": {false, true}, "0": {false, true}, "maybe": {}, "": {}} {
		if value, ok := Bool(cell); [2]bool{value, ok} != want {
			t.Errorf("Bool(%q) = %v, %v", cell, value, ok)
		}
	}
	for cell, want := range map[string]int64{"3": 3, "3.0": 3, "03,00": 3, "3.5": 0, "1.000": 0, "99999999999999999999": 0} {
		if n, ok := Whole(cell); ok != (want != 0) || ok && n != want {
			t.Errorf("Whole(%q) = %v, %v", cell, n, ok)
		}
	}
}

func FuzzRead(f *testing.F) {
	f.Add("A title\n;Task;Score\n1;'=a;1.234,5\n\n2;\"b;\"\"c\"\"\";7\n")
	f.Add("| task | note |\n|---|---|\n| a | -1 |\n```\n")
	f.Fuzz(func(t *testing.T, text string) {
		table, err := Read("t.csv", strings.NewReader(text), "task")
		if err != nil {
			if !strings.HasPrefix(err.Error(), "t.csv:") {
				t.Errorf("%q does not name the file", err)
			}
			return
		}
		if table.Column("task") < 0 {
			t.Errorf("the columns are %q", table.Columns)
		}
		line := 1
		for _, row := range table.Rows {
			if len(row.Cells) != len(table.Columns) || row.Line <= line {
				t.Errorf("%+v follows line %d, under %q", row, line, table.Columns)
			}
			line = row.Line
		}
	})
}
