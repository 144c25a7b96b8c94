package scrub

import (
	"strings"
	"testing"
)

func FuzzDocument(f *testing.F) {
	f.Add("Author: Ada Plum <ada@example.test>\n/home/ada/app on 10.1.2.3: DB_PASSWORD=fig5pear-77 https://bo:pw12345@example.test/?token=a1b2c3d4e5")
	f.Add(`{"note":"C:\\Users\\ada\\x \u0041 p%61ssword=fig5pear cGFzc3dvcmQ9cGx1bS10cmVlLTk5OQ=="}`)
	const sensitive = "quince-orchard"
	f.Fuzz(func(t *testing.T, text string) {
		s := New(Options{Values: []string{sensitive}, Salt: "salt"})
		text += " " + sensitive
		s.Learn(text)
		// An export fails if its last scan finds anything in what it has sanitized.
		if got := s.Document(text); strings.Contains(got, sensitive) || s.Scan(got) != "" {
			t.Errorf("%q still has a %s", got, s.Scan(got))
		}
	})
}
