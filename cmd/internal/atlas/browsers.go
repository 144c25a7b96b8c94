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

// keyLifetime is how long a browser stays signed in after it has opened the Atlas's link.
const keyLifetime = 30 * 24 * time.Hour

// browserAuth authenticates the browsers that have opened the Atlas's link, also after a restart.
//
// It uses no cookie, because a browser sends cookies to every port of a host. Instead, a browser gets a key, which it keeps
// in its storage for this origin. Each start of the Atlas has a new challenge. The browser signs the challenge with its key
// and sends the signature as the password of HTTP basic authentication, which it then adds by itself to requests for this
// origin only. A program that takes the port while the Atlas is down therefore learns no password that a later start
// accepts.
type browserAuth struct {
	// secret is specific to the data folder, the server and the port.
	secret    string
	challenge string
}

// browserKey is the credential that a browser stores. The id holds the expiry time, and the key is derived from the id, so
// the Atlas stores nothing.
type browserKey struct{ ID, Key string }

func newBrowserAuth(config Config) browserAuth {
	return browserAuth{secret: sign(config.Secret, fmt.Sprint(config.Listener.Port, " ", config.Target.Server)), challenge: rand.Text()}
}

func sign(key, text string) string {
	mac := hmac.New(sha256.New, []byte(key))
	mac.Write([]byte(text))
	return hex.EncodeToString(mac.Sum(nil))
}

func (b browserAuth) issue(now time.Time) browserKey {
	id := fmt.Sprintf("%d-%s", now.Add(keyLifetime).Unix(), rand.Text())
	return browserKey{ID: id, Key: b.keyOf(id)}
}

func (b browserAuth) keyOf(id string) string { return sign(b.secret, "key "+id) }

// authenticated reports whether a request has the password for the current challenge, made with a key that has not expired.
func (b browserAuth) authenticated(r *http.Request, now time.Time) bool {
	// The user name includes the challenge, because a browser would keep sending the old password for a name that it knows.
	user, password, _ := r.BasicAuth()
	id, current := strings.CutPrefix(user, b.challenge+"-")
	seconds, _, _ := strings.Cut(id, "-")
	expires, err := strconv.ParseInt(seconds, 10, 64)
	return current && err == nil && now.Unix() < expires && matchesSecret(password, sign(b.keyOf(id), b.challenge))
}

// serveSignIn answers static/scripts/sign-in.js. It is served at the top level, because a browser reuses a password only at
// and below the folder of the path that asked for it.
func (b browserAuth) serveSignIn(w http.ResponseWriter, r *http.Request) {
	admitted := b.authenticated(r, time.Now())
	status := http.StatusOK
	// Ask for basic authentication only if the script sends this header, which it does once it has a valid password. Any
	// other request would make the browser prompt for a password.
	if !admitted && r.Header.Get("Ebo-Sign-In") != "" {
		w.Header().Set("WWW-Authenticate", `Basic realm="ebo Atlas"`)
		status = http.StatusUnauthorized
	}
	// Several data folders may use one port at different times, so a browser stores each key under the "atlas" name.
	writeJSON(w, status, map[string]any{"atlas": sign(b.secret, "name"), "challenge": b.challenge, "admitted": admitted})
}
