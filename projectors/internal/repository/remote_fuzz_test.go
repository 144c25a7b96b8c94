package repository

import (
	"strings"
	"testing"
)

func FuzzRemote(f *testing.F) {
	for _, url := range []string{"https://ada:pw@www.example.com:443/scm/a/b.git/", "git@ssh.example.com:v3/a/b/_git/c", "example.com/a/b", "file:///srv/a.git"} {
		f.Add(url)
	}
	f.Fuzz(func(t *testing.T, url string) {
		r := parseRemote(url)
		if strings.Contains(r.host, "/") || r != (remote{}) && r.host == "" && !strings.HasPrefix(r.path, "/") {
			t.Errorf("got %+v", r)
		}
		if spaced := parseRemote(" " + url + "\n"); spaced != r {
			t.Errorf("got %+v, and with space around it %+v", r, spaced)
		}
	})
}
