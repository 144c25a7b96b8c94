package atlas

import (
	"cmp"
	"crypto/rand"
	"crypto/subtle"
	"net"
	"net/http"
	"net/url"
	"path"
	"strconv"
	"strings"
	"sync/atomic"
	"time"
)

// policy lets a page load the Atlas's own files and nothing else. Its scripts may not turn text into markup.
const policy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// guard lets in whoever has a token, and the browsers that had one, from no page but the Atlas's own.
type guard struct {
	config Config
	next   http.Handler
	refuse func(w http.ResponseWriter, r *http.Request, status int, problem string)
	// write lays out a page.
	write    func(w http.ResponseWriter, status int, template string, v *visit, data any)
	scheme   string
	browsers browsers
	token    string
	// ticket is good for one exchange.
	ticket string
	spent  atomic.Bool
}

// entrance is the data of the page that lets a browser in. Both fields are empty unless it came with a link.
type entrance struct {
	browserKey
	Next string
}

func newGuard(a *Atlas, next http.Handler) *guard {
	config := a.Config
	g := &guard{
		config: config, next: next, refuse: a.refuse, write: a.write, scheme: "http",
		browsers: newBrowsers(config), token: rand.Text(), ticket: rand.Text(),
	}
	if config.Listener.TLS != nil {
		g.scheme = "https"
	}
	return g
}

// URL is the link that lets its holder in. It works for as long as the Atlas runs.
func (g *guard) URL() string { return g.linkWith(g.token) }

// OneTimeURL is a link that works once. It is the one to pass to a browser, whose
// command line the machine's other accounts can read.
func (g *guard) OneTimeURL() string { return g.linkWith(g.ticket) }

func (g *guard) linkWith(token string) string {
	l := g.config.Listener
	host := l.Host
	if l.TLS != nil {
		leaf := l.TLS.Certificates[0].Leaf
		names := append([]string{host}, leaf.DNSNames...)
		for _, ip := range leaf.IPAddresses {
			names = append(names, ip.String())
		}
		for _, name := range names {
			if !strings.Contains(name, "*") && leaf.VerifyHostname(name) == nil {
				host = name
				break
			}
		}
	}
	if net.ParseIP(host).IsUnspecified() {
		host = "localhost"
	}
	return g.scheme + "://" + net.JoinHostPort(host, strconv.Itoa(l.Port)) + "/?token=" + token
}

// knows reports whether a Host header names this server. Any port will do, as a tunnel may change it:
// it is by name that a stranger's page could pose as the Atlas's own.
func (g *guard) knows(header string) bool {
	host := (&url.URL{Host: header}).Hostname()
	tls := g.config.Listener.TLS
	return strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback() || tls != nil && tls.Certificates[0].Leaf.VerifyHostname(host) == nil
}

// foreign reports whether another site's page made the request, other than by a link that was followed.
func (g *guard) foreign(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && !strings.EqualFold(origin, g.scheme+"://"+r.Host) {
		return true
	}
	site := cmp.Or(r.Header.Get("Sec-Fetch-Site"), "none")
	followed := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return site != "none" && site != "same-origin" && !followed
}

func same(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (g *guard) admits(r *http.Request) bool {
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if g.browsers.admits(r, time.Now()) {
		return true
	}
	// The router goes by the escaped path, in which %2F divides nothing.
	at := path.Clean(r.URL.EscapedPath())
	return same(bearer, g.token) || at == "/metrics" && same(bearer, g.config.ScrapeToken) || at == "/healthz" || strings.HasPrefix(at, "/static/")
}

func (g *guard) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": policy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	params := r.URL.Query()
	switch token := params.Get("token"); {
	case !g.knows(r.Host):
		http.Error(w, "the Atlas answers only to localhost, and to the names in its certificate", http.StatusForbidden)
	case g.foreign(r):
		http.Error(w, "the Atlas takes no request from another site's page", http.StatusForbidden)
	case r.Method == http.MethodGet && (same(token, g.token) || same(token, g.ticket) && !g.spent.Swap(true)):
		params.Del("token")
		next := url.URL{Path: path.Clean(r.URL.Path), RawQuery: params.Encode()}
		g.write(w, http.StatusOK, "entrance", nil, entrance{g.browsers.issue(time.Now()), next.String()})
	case r.Method == http.MethodGet && r.URL.Path == "/sign-in":
		g.browsers.serveSignIn(w, r)
	case g.admits(r):
		g.next.ServeHTTP(w, r)
	case r.Header.Get("Sec-Fetch-Dest") == "document":
		w.Header().Set("WWW-Authenticate", "Bearer")
		g.write(w, http.StatusUnauthorized, "entrance", nil, entrance{})
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		g.refuse(w, r, http.StatusUnauthorized, "open the link that 'ebo atlas' printed, or send its token as a bearer; each start has a new one")
	}
}
