package atlas

import (
	"cmp"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/cmd/internal/node"
)

func TestAKeySurvivesARestartAndItsPasswordDoesNot(t *testing.T) {
	config := Config{Secret: "secret", Listener: node.Listener{Port: 4780}}
	first := newBrowserAuth(config)
	issued := time.Now()
	key := first.issue(issued)
	changed := func(change func(*Config)) browserAuth {
		other := config
		change(&other)
		return newBrowserAuth(other)
	}
	_, random, _ := strings.Cut(key.ID, "-")
	for name, c := range map[string]struct {
		atlas browserAuth
		key   browserKey
		// signed is the challenge that the browser signs, if that differs from the Atlas's.
		signed   string
		later    time.Duration
		admitted bool
	}{
		"the same start":   {atlas: first, key: key, admitted: true},
		"a restart":        {atlas: newBrowserAuth(config), key: key, later: keyLifetime - time.Minute, admitted: true},
		"an old password":  {atlas: newBrowserAuth(config), key: key, signed: first.challenge},
		"an expired key":   {atlas: first, key: key, later: keyLifetime + time.Second},
		"a changed expiry": {atlas: first, key: browserKey{ID: "99999999999-" + random, Key: key.Key}},
		"another port":     {atlas: changed(func(c *Config) { c.Listener.Port++ }), key: key},
		"another secret":   {atlas: changed(func(c *Config) { c.Secret = "new" }), key: key},
		"another server":   {atlas: changed(func(c *Config) { c.Target.Server = "nats://team.test" }), key: key},
	} {
		r := httptest.NewRequest("GET", "/", nil)
		r.SetBasicAuth(c.atlas.challenge+"-"+c.key.ID, sign(c.key.Key, cmp.Or(c.signed, c.atlas.challenge)))
		if got := c.atlas.authenticated(r, issued.Add(c.later)); got != c.admitted {
			t.Errorf("%s: admitted is %v", name, got)
		}
	}
}
