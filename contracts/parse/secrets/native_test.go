package secrets

import (
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

func TestNativeBytesKeepTheirOffsets(t *testing.T) {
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
		got := new(Masker).Native([]byte(native))
		if string(got) != want || jsontext.Value(got).IsValid() != jsontext.Value(native).IsValid() {
			t.Errorf("%s\ngives %s", native, got)
		}
	}
}

func TestAMaskerKnowsWhatOtherTextsHaveShown(t *testing.T) {
	var m Masker
	m.LearnOutput("printenv DB_PASSWORD", "Osprey5172\"vn\n")
	m.LearnOutput("printenv PG_PASSWORD", "postgres\n")
	m.Learn(`{"out":"a\nsmtp_pass=violetbadgerxkcq\n"}`)
	got := m.Native([]byte(`["I used Osprey5172\"vn and violetbadgerxkcq.","postgres\n","It runs postgres."]`))
	if want := `["I used ************** and ****************.","********\n","It runs postgres."]`; string(got) != want {
		t.Errorf("got %s", got)
	}
}

func TestAMaskerKnowsACredentialThatWasCut(t *testing.T) {
	var m Masker
	m.Learn("SMTP_PASSWORD=Osprey5172vn")
	for text, want := range map[string]string{
		"log in with Osprey51…":       "log in with ********…",
		"with Osprey\n…\n172vn again": "with ******\n…\n***** again",
		"an Osprey, or Ospreys…":      "an Osprey, or Ospreys…",
		"Osp…":                        "Osp…",
	} {
		if got := m.Text(text); got != want {
			t.Errorf("%q gives %q, want %q", text, got, want)
		}
	}
}

func TestANameIsMaskedAfterLearningOnlyIfItDependsOnThat(t *testing.T) {
	for name, masked := range map[string]bool{"main": false, "master": false, "xkqzvbw": false, "xkqzvbwj": true, "xk3z9b": true, "fix/xk3z9b": true} {
		masker := new(Masker)
		masker.LearnOutput("printenv DB_PASSWORD", strings.TrimPrefix(name, "fix/"))
		if got := masker.Name(name); (got != name) != masked || DependsOnLearning(name) != masked {
			t.Errorf("%q becomes %q, and DependsOnLearning is %t", name, got, DependsOnLearning(name))
		}
	}
}
