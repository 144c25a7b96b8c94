package label

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf16"

	"github.com/google/go-cmp/cmp"
)

func read(text string, on ...string) (rows []string, table *Table, err error) {
	reader := Reader{On: on, Reserved: func(key string) bool { return key == "state" }}
	if table, err = reader.Read("t", strings.NewReader(text)); err != nil {
		return nil, nil, err
	}
	for _, row := range table.Rows {
		rows = append(rows, fmt.Sprint(table.Keys, row.Key, row.Labels))
	}
	return rows, table, nil
}

func TestEveryFormOfATableReadsAlike(t *testing.T) {
	const clean = "session,task,trial,verified,flaky\ns1,parser,1,true,false\ns2,lexer,2,false,\n"
	wide := "\xff\xfe"
	for _, unit := range utf16.Encode([]rune(strings.ReplaceAll(clean, ",", "\t"))) {
		wide += string([]byte{byte(unit), byte(unit >> 8)})
	}
	want := []string{"[attempt] [s1] map[flaky:false task:parser trial:1 verified:true]", "[attempt] [s2] map[task:lexer trial:2 verified:false]"}
	for name, text := range map[string]string{
		"clean":       clean,
		"spreadsheet": "\ufeff[Draft] results;;;;\r\n\r\nSession;Task;Trial;Verified;Flaky\r\ns1;parser;1,0;WAHR;FALSCH\r\ns2; lexer ;2;FALSE;#N/A\r\n;;;;\r\n",
		"utf-16":      wide,
		"pandas":      ",session_id,instance_id,trial,verified,flaky\n0,s1,parser,1.0,True,False\n1,s2,lexer,2.0,False,NaN\n",
		"an export":   "id,task,trial,state,verified,finding_x,label_flaky\ns1,parser,1,failed,passed,true,false\ns2,lexer,2,failed,failed,true,\n",
		"a list":      `[{"session":"s1","task":"parser","trial":1,"verified":true,"flaky":false},{"Session":"s2","task":"lexer","trial":2.0,"verified":"FALSE","flaky":null,"log":[]}]`,
		"lines":       "\ufeff" + `{"id":"s1","task":"parser","trial":1,"verified":true,"flaky":false}` + "\r\n\r\n" + `{"id":"s2","task":"lexer","trial":2,"verified":false}`,
		"python":      `[{"id": "s1", "task": "parser", "trial": 1, "verified": true, "flaky": false}, {"id": "s2", "task": "lexer", "trial": 2, "verified": false, "flaky": NaN}]`,
		"by name":     `{"s2":{"task":"lexer","trial":2,"verified":false},"s1":{"task":"parser","trial":1,"verified":true,"flaky":false}}`,
	} {
		got, _, err := read(text)
		if diff := cmp.Diff(want, got); diff != "" || err != nil {
			t.Errorf("%s: %v\n%s", name, err, diff)
		}
	}
}

func TestWhichColumnsNameTheAttempt(t *testing.T) {
	const table = "task,trial,model,country\nparser,1,m,NO\n"
	for want, on := range map[string][]string{
		"[task trial] [parser 1] map[country:NO model:m]": nil,
		"[task model] [parser m] map[country:NO trial:1]": {"Task", "model"},
	} {
		if got, _, err := read(table, on...); err != nil || got[0] != want {
			t.Errorf("on %v: %q, %v", on, got, err)
		}
	}
}

func TestSWEBenchReports(t *testing.T) {
	got, table, err := read(`{"total_instances":6,"submitted_ids":["a","b","c","d","e"],"resolved_ids":["a"],"unresolved_ids":["b"],
		"empty_patch_ids":["c"],"error_ids":["d"],"incomplete_ids":["f"],"schema_version":2}`)
	if diff := cmp.Diff([]string{
		"[task] [a] map[swebench:resolved verified:true]", "[task] [b] map[swebench:unresolved verified:false]", "[task] [c] map[swebench:empty-patch verified:false]",
		"[task] [d] map[swebench:error]", "[task] [e] map[swebench:unresolved verified:false]",
	}, got); diff != "" || len(table.Notes) != 1 {
		t.Errorf("%v\n%s", err, diff)
	}
	if _, table, _ := read(`{"resolved_ids":["a"]}`); !strings.Contains(table.Notes[0], "lists only what was resolved") {
		t.Errorf("a report of successes alone has the notes %q", table.Notes)
	}
	if got, _, _ := read(`{"a":{"patch_exists":true,"resolved":false,"tests_status":{}}}`); got[0] != "[task] [a] map[verified:false]" {
		t.Errorf("one instance's report gives %q", got)
	}
}

func TestErrorsNameTheirLine(t *testing.T) {
	for text, want := range map[string]string{
		"session,trial\ns1,1\ns2,second\n":                   `t:3: a trial is a whole number, not "second"`,
		"session,verified\ns1,maybe\n":                       "t:2: verified is true or false",
		"session,note\ns1," + strings.Repeat("x", 3000):      "t:2: the value of note is longer",
		"name,score\nx,1\n":                                  "no row names the columns",
		"session,task\n":                                     "has no rows",
		"[\n{\"id\":\"s1\"},\n{\"id\":\"s2\",\"trial\":-1}]": "t:3: a trial",
		"[\n{\"id\":\"s1\"},\n{\"id\" 2}]":                   "t:3: not JSON",
		"[\n{\"id\":\"s1\",\"a\":1}":                         "t:2: not JSON",
		"[\n\"s1\"]":                                         "t:2: a row is an object",
		`[{"name":"x"}]`:                                     "nothing says which attempt",
		`{"resolved_ids":7}`:                                 "not a list of instance ids",
	} {
		if _, _, err := read(text); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.50q: want %q, got %v", text, want, err)
		}
	}
}
