package secrets

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestNativeBytesKeepTheirPlaces(t *testing.T) {
	g := newGenerator()
	for _, c := range []struct{ template, value string }{
		{`{"id":"toolu_01` + g.alnum(22) + `","password":"§","n":1}`, `mar\"malade`},
		{`{"text":"a\npassword: §\nb"}`, `marm\u00e4lade`},
		{`{"arguments":"{\"db_pass\":\"§\"}"}`, "marmalade"},
		{`{"env":[{"name":"DB_PASSWORD","value":"§"}]}`, "marmalade"},
		{`{"argv":["psql","--password","§"]}`, "marmalade"},
		{`{"out":"it is §\n"}`, g.alnum(32)},
		{`{"id":"§"}`, "ghp_" + g.alnum(36)},
		{`{"out":"§\n"}`, g.pem("PRIVATE KEY", `\n`)},
		{"{\"a\":1}\nsmtp_pass=§\n{\"b\":\"smtp_pass=§\"}\n", "marmalade"},
		{`{"torn":"x\nsmtp_pass=§\nmore`, "marmalade"},
		{"+smtp_pass = §\r\n", "marmalade"},
	} {
		native := strings.ReplaceAll(c.template, "§", c.value)
		want := strings.ReplaceAll(c.template, "§", strings.Repeat("*", len(c.value)))
		got := MaskNative([]byte(native))
		if string(got) != want || jsontext.Value(got).IsValid() != jsontext.Value(native).IsValid() {
			t.Errorf("%s\ngives %s", native, got)
		}
	}
}
