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

// contentSecurityPolicy lets a page load only the Atlas's own files, and forbids its scripts to parse text as markup.
const contentSecurityPolicy = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; " +
	"form-action 'self'; base-uri 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types 'none'"

// accessControl is the middleware that admits requests with a token or from a signed-in browser. It rejects requests that
// another site's page makes.
type accessControl struct {
	config       Config
	next         http.Handler
	writeProblem func(w http.ResponseWriter, r *http.Request, status int, problem string)
	writePage    func(w http.ResponseWriter, status int, template string, pc *pageContext, data any)
	scheme       string
	browsers     browserAuth
	token        string
	// oneTimeToken signs in one browser, after which oneTimeTokenUsed is set.
	oneTimeToken     string
	oneTimeTokenUsed atomic.Bool
}

// signInData is the data of the page that signs a browser in. Both fields are empty unless the request had a valid token.
type signInData struct {
	browserKey
	Next string
}

func newAccessControl(a *Atlas, next http.Handler) *accessControl {
	config := a.Config
	ac := &accessControl{
		config: config, next: next, writeProblem: a.writeProblem, writePage: a.writePage, scheme: "http",
		browsers: newBrowserAuth(config), token: rand.Text(), oneTimeToken: rand.Text(),
	}
	if config.Listener.TLS != nil {
		ac.scheme = "https"
	}
	return ac
}

// URL returns the link that signs a browser in. It works for as long as the Atlas runs.
func (ac *accessControl) URL() string { return ac.urlWithToken(ac.token) }

// OneTimeURL returns a link that works only once. Pass this one to a browser, because the machine's other accounts can read
// the browser's command line.
func (ac *accessControl) OneTimeURL() string { return ac.urlWithToken(ac.oneTimeToken) }

func (ac *accessControl) urlWithToken(token string) string {
	l := ac.config.Listener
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
	return ac.scheme + "://" + net.JoinHostPort(host, strconv.Itoa(l.Port)) + "/?token=" + token
}

// isOwnHost reports whether a Host header names this server. It ignores the port, which a tunnel may change: a foreign page
// that poses as the Atlas (DNS rebinding) differs in its host name.
func (ac *accessControl) isOwnHost(header string) bool {
	host := (&url.URL{Host: header}).Hostname()
	tls := ac.config.Listener.TLS
	isLocal := strings.EqualFold(host, "localhost") || net.ParseIP(host).IsLoopback()
	return isLocal || tls != nil && tls.Certificates[0].Leaf.VerifyHostname(host) == nil
}

// isCrossSite reports whether another site's page made the request. Following a link to the Atlas does not count.
func (ac *accessControl) isCrossSite(r *http.Request) bool {
	if origin := r.Header.Get("Origin"); origin != "" && !strings.EqualFold(origin, ac.scheme+"://"+r.Host) {
		return true
	}
	site := cmp.Or(r.Header.Get("Sec-Fetch-Site"), "none")
	isNavigation := r.Method == http.MethodGet && r.Header.Get("Sec-Fetch-Dest") == "document"
	return site != "none" && site != "same-origin" && !isNavigation
}

func matchesSecret(given, secret string) bool {
	return secret != "" && subtle.ConstantTimeCompare([]byte(given), []byte(secret)) == 1
}

func (ac *accessControl) authorized(r *http.Request) bool {
	bearer, _ := strings.CutPrefix(r.Header.Get("Authorization"), "Bearer ")
	if ac.browsers.authenticated(r, time.Now()) {
		return true
	}
	// The router matches the escaped path, in which %2F is not a separator.
	route := path.Clean(r.URL.EscapedPath())
	isPublic := route == "/healthz" || strings.HasPrefix(route, "/static/")
	isScrape := route == "/metrics" && matchesSecret(bearer, ac.config.ScrapeToken)
	return matchesSecret(bearer, ac.token) || isScrape || isPublic
}

func (ac *accessControl) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for name, value := range map[string]string{
		"Content-Security-Policy": contentSecurityPolicy, "X-Content-Type-Options": "nosniff", "Referrer-Policy": "same-origin", "Cache-Control": "no-store",
		"Cross-Origin-Resource-Policy": "same-origin", "Cross-Origin-Opener-Policy": "same-origin",
	} {
		w.Header().Set(name, value)
	}
	params := r.URL.Query()
	token := params.Get("token")
	switch {
	case !ac.isOwnHost(r.Host):
		http.Error(w, "the Atlas answers only to localhost, and to the names in its certificate", http.StatusForbidden)
	case ac.isCrossSite(r):
		http.Error(w, "the Atlas takes no request from another site's page", http.StatusForbidden)
	case r.Method == http.MethodGet && (matchesSecret(token, ac.token) || matchesSecret(token, ac.oneTimeToken) && !ac.oneTimeTokenUsed.Swap(true)):
		params.Del("token")
		next := url.URL{Path: path.Clean(r.URL.Path), RawQuery: params.Encode()}
		ac.writePage(w, http.StatusOK, "sign-in", nil, signInData{ac.browsers.issue(time.Now()), next.String()})
	case r.Method == http.MethodGet && r.URL.Path == "/sign-in":
		ac.browsers.serveSignIn(w, r)
	case ac.authorized(r):
		ac.next.ServeHTTP(w, r)
	case r.Header.Get("Sec-Fetch-Dest") == "document":
		w.Header().Set("WWW-Authenticate", "Bearer")
		ac.writePage(w, http.StatusUnauthorized, "sign-in", nil, signInData{})
	default:
		w.Header().Set("WWW-Authenticate", "Bearer")
		ac.writeProblem(w, r, http.StatusUnauthorized, "open the link that 'ebo atlas' printed, or send its token as a bearer; each start has a new one")
	}
}
