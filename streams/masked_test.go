package streams

import (
	"testing"

	"github.com/ebo/ebo/contracts/parse/secrets"
)

func TestMaskingKeepsIdsAndTheMarksOfTheViews(t *testing.T) {
	const random = "Zk3jQ9xLm2PvB7tRw4YhN8cD"
	got, err := newMasking().encode(map[string]any{
		"call": "toolu_" + random, "text": random, "args": []string{random, random}, "prompts": map[string]string{"t": random},
		"path": "DB_PASSWORD=bluewhale", "command": "DB_PASSWORD=[secret:password]",
	})
	check(t, err)
	const stars = `"************************"`
	want := `{"args":[` + stars + `,` + stars + `],"call":"toolu_` + random + `","command":"DB_PASSWORD=[secret:password]",` +
		`"path":"DB_PASSWORD=*********","prompts":{"t":` + stars + `},"text":` + stars + `}`
	if string(got) != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
}

func TestARepeatedStringIsMaskedByEachRowsOwnMasker(t *testing.T) {
	knowing, encoder := new(secrets.Masker), newMaskingEncoder()
	knowing.Learn("DB_PASSWORD=Blue7whale")
	const plain, masked = `{"path":"Blue7whale"}`, `{"path":"**********"}`
	for i, row := range []struct {
		masker *secrets.Masker
		want   string
	}{{new(secrets.Masker), plain}, {knowing, masked}, {knowing, masked}, {new(secrets.Masker), plain}} {
		got, err := encoder.encode(row.masker, map[string]string{"path": "Blue7whale"})
		check(t, err)
		if string(got) != row.want {
			t.Errorf("row %d is %s, and not %s", i, got, row.want)
		}
	}
}
