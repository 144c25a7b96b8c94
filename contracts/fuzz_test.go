package contracts

import (
	"reflect"
	"testing"
)

func FuzzCondition(f *testing.F) {
	for _, text := range []string{"team = red", "tool_calls>=10", "day<2026-01-05", "a=b=c"} {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		where, again := map[string][]string{}, map[string][]string{}
		if AddCondition(where, text) != nil {
			return
		}
		for key, values := range where {
			if err := AddCondition(again, FormatCondition(key, values)); err != nil || !reflect.DeepEqual(where, again) {
				t.Errorf("%q comes back as %q: %v", where, again, err)
			}
		}
	})
}

func FuzzTime(f *testing.F) {
	for _, text := range []string{`"2026-01-05 10:00:00.5+0100"`, `"2026-01-05T10:00:00Z"`, "1767607200.25", "1767607200250"} {
		f.Add([]byte(text))
	}
	f.Fuzz(func(t *testing.T, data []byte) {
		var read, again Time
		_ = read.UnmarshalJSON(data)
		written, _ := read.MarshalJSON()
		if _ = again.UnmarshalJSON(written); read < 0 || again != read {
			t.Errorf("%d is written as %s, and read as %d", read, written, again)
		}
	})
}
