package atlas

import (
	"crypto/hmac"
	"crypto/rand"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"time"
)

// keyLifetime is how long a browser is let in after it has opened a link.
const keyLifetime = 30 * 24 * time.Hour

// browsers knows the browsers that have opened a link, also after a restart.
//
// A cookie would go to every port of the host. So a browser gets a key, which it keeps in its storage
// for this origin. With that it signs the challenge of this start, and sends the signature as the password
// of HTTP's basic authentication, which it then adds by itself to requests for this origin and no other.
// Whatever takes the port while the Atlas is away learns no password that a later start accepts.
type browsers struct {
	// secret is particular to the data folder, the server and the port.
	secret    string
	challenge string
}

// browserKey is what a browser keeps. Its id says when it expires, and gives the key, so the Atlas keeps nothing.
type browserKey struct{ ID, Key string }

func newBrowsers(config Config) browsers {
	return browsers{secret: sign(config.Secret, fmt.Sprint(config.Listener.Port, " ", config.Target.Server)), challenge: rand.Text()}
}

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func (b browsers) issue(now time.Time) browserKey {
	id := fmt.Sprintf("%d-%s", now.Add(keyLifetime).Unix(), rand.Text())
	return browserKey{ID: id, Key: b.keyOf(id)}
}

func (b browsers) keyOf(id string) string { return sign(b.secret, "key "+id) }

// admits reports whether a request has this start's password of a key that has not expired.
func (b browsers) admits(r *http.Request, now time.Time) bool {
	// The name has the challenge, since a browser would go on with the old password of a name that it knows.
	user, password, _ := r.BasicAuth()
	id, current := strings.CutPrefix(user, b.challenge+"-")
	seconds, _, _ := strings.Cut(id, "-")
	expires, err := strconv.ParseInt(seconds, 10, 64)
	return current && err == nil && now.Unix() < expires && same(password, sign(b.keyOf(id), b.challenge))
}

// serveSignIn answers static/scripts/sign-in.js. Browsers reuse a password at and below the folder of the path that asked for it.
func (b browsers) serveSignIn(w http.ResponseWriter, r *http.Request) {
	admitted, status := b.admits(r, time.Now()), http.StatusOK
	// Only the script asks for this, when it has a password that works. Otherwise a browser would prompt for one.
	if !admitted && r.Header.Get("Ebo-Sign-In") != "" {
		w.Header().Set("WWW-Authenticate", `Basic realm="ebo Atlas"`)
		status = http.StatusUnauthorized
	}
	// Several data folders may take turns on one port, so a browser keeps a key under the name of each.
	writeJSON(w, status, map[string]any{"atlas": sign(b.secret, "name"), "challenge": b.challenge, "admitted": admitted})
}
