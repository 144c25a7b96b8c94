package streams

import (
	"testing"

	"github.com/ebo/ebo/contracts/parse/secrets"
)

func TestMaskingKeepsIdsAndTheMarksOfTheViews(t *testing.T) {
	const random = "Zk3jQ9xLm2PvB7tRw4YhN8cD"
	got, err := encodeMasked(new(secrets.Masker), map[string]any{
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
