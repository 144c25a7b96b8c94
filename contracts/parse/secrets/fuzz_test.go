package secrets

import (
	"bytes"
	"strings"
	"testing"

	"github.com/go-json-experiment/json/jsontext"
)

// madeUpToken is joined here, so that no scanner takes this file for a leak.
const madeUpToken = "ghp" + "_" + "k3Jd9sLq0ZxWv7BnM2cR5tYh8GfA1pUe4oIi"

func FuzzMask(f *testing.F) {
	f.Add("export API_KEY='r4nd0m-Va1ue-77x' && curl -u ada:plum-tree-9 https://bo:fig5pear@example.test -H 'Authorization: Bearer a1b2c3d4e5f6g7h8'")
	f.Add("-----BEGIN RSA PRIVATE KEY-----\nMIIBOgIBAAJBAKj34GkxFhD90vcNLYLInFEX6Ppy1tPf9Cnzj4p4WGeKLs1Pt8Qu\n")
	f.Fuzz(func(t *testing.T, before string) {
		text := before + "\n\n" + madeUpToken + "\n"
		masked, _ := Mask(text)
		overwritten := Overwrite(text)
		if strings.Contains(masked, madeUpToken) || strings.Contains(overwritten, madeUpToken) || len(overwritten) != len(text) {
			t.Errorf("masked as %q and %q", masked, overwritten)
		}
	})
}

func FuzzNative(f *testing.F) {
	f.Add([]byte(`{"env":[{"name":"DB_PASSWORD","value":"plum\u002dtree-9"}],"text":"mysql -pfig5pear\n\"token\": \"a1b2c3d4e5f6\"","n":1}`))
	f.Add([]byte("| user | password |\n| ada | plum-tree-9 |\ncGFzc3dvcmQ9cGx1bS10cmVlLTk5OQ== p%61ssword=fig5pear\n{\"card\":\"4111 1111 1111 1111\"}"))
	f.Fuzz(func(t *testing.T, record []byte) {
		var m Masker
		m.Learn(string(record))
		data := append(bytes.Clone(record), "\n{\"text\":\""+madeUpToken+"\"}\n"...)
		masked := m.Native(data)
		if len(masked) != len(data) || bytes.Count(masked, []byte("\n")) != bytes.Count(data, []byte("\n")) || bytes.Contains(masked, []byte(madeUpToken)) {
			t.Fatalf("masked as %q", masked)
		}
		if value := jsontext.Value(record); value.Kind() == '{' && value.IsValid() && !jsontext.Value(masked[:len(record)]).IsValid(jsontext.AllowDuplicateNames(true)) {
			t.Errorf("%q is no longer JSON", masked[:len(record)])
		}
	})
}
