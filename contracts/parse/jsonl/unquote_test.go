package jsonl

import "testing"

func TestStringAgreesWithDecode(t *testing.T) {
	for _, quoted := range []string{`""`, `"plain é"`, `"\"\\\/\b\f\n\r\t"`, `"a\\n\\"`, `"\n\u00e9\ud83d"`, "\"bad \xff\""} {
		var want string
		if err := Decode([]byte(quoted), &want); err != nil {
			t.Fatal(err)
		}
		if got := Raw(quoted).String(); got != want {
			t.Errorf("%s gives %q, not %q", quoted, got, want)
		}
	}
}
