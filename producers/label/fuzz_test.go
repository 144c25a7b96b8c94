package label

import (
	"strings"
	"testing"
)

func FuzzRead(f *testing.F) {
	f.Add("task;condition;trial;verified;score\nt;c;1,0;WAHR;0,5\n")
	f.Add(`[{"attempt":"4HZ1K8QW","verified":true,"labels":{"team":"red"}}]`)
	f.Add("{\"session\":\"s1\",\"score\":1}\n{\"session\":\"s2\",\"score\":null}\n")
	f.Add(`{"resolved_ids":["a"],"unresolved_ids":["b"],"error_ids":["c"]}`)
	f.Add("session,label_\ns1,red\n")
	f.Add(`{"session":"s1","":"red"}`)
	reader := Reader{Reserved: func(key string) bool { return key == "harness" }}
	f.Fuzz(func(t *testing.T, text string) {
		table, err := reader.Read("labels", strings.NewReader(text))
		if err != nil {
			if !strings.HasPrefix(err.Error(), "labels:") {
				t.Errorf("%q does not name the file", err)
			}
			return
		}
		for _, row := range table.Rows {
			for key := range row.Labels {
				if key == "" || reader.Reserved(key) {
					t.Errorf("%+v sets the key %q", row, key)
				}
			}
		}
	})
}
