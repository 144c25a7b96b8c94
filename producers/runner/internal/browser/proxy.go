package browser

import (
	"cmp"
	"context"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"time"
)

// Route is an origin that a browser may reach.
type Route struct {
	// Origin is the host and port that a page asks for. All names of the loopback address count as one.
	Origin *url.URL
	// To, if set, is the origin that is connected to in its place. Handler, if set, answers without any connection.
	To      *url.URL
	Handler http.Handler
}

// proxy is the browser's only way out. Unlike interception in a tab, it also sees workers, popups, redirects and WebSockets.
type proxy struct {
	routes    map[string]*Route
	blocked   func(address string)
	listener  net.Listener
	server    *http.Server
	transport *http.Transport
	stop      context.CancelFunc
	// pending counts the requests since the last action that have no response yet.
	pending atomic.Pointer[atomic.Int64]
}

func startProxy(routes []Route, blocked func(string)) (*proxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	p := &proxy{routes: map[string]*Route{}, blocked: blocked, listener: listener, transport: &http.Transport{DisableCompression: true}}
	for i, route := range routes {
		p.routes[routeKey(route.Origin)] = &routes[i]
	}
	p.forgetPending()
	ctx, stop := context.WithCancel(context.Background())
	p.stop = stop
	p.server = &http.Server{
		Handler: p, ReadHeaderTimeout: time.Minute, ErrorLog: log.New(io.Discard, "", 0),
		BaseContext: func(net.Listener) context.Context { return ctx },
	}
	go func() { _ = p.server.Serve(listener) }()
	return p, nil
}

func (p *proxy) address() string { return p.listener.Addr().String() }

func (p *proxy) close() {
	p.stop()
	_ = p.server.Close()
	p.transport.CloseIdleConnections()
}

func (p *proxy) forgetPending()   { p.pending.Store(new(atomic.Int64)) }
func (p *proxy) hasPending() bool { return p.pending.Load().Load() > 0 }

func (p *proxy) route(u *url.URL) *Route { return p.routes[routeKey(u)] }

func routeKey(u *url.URL) string {
	host := strings.ToLower(u.Hostname())
	if host == "localhost" || host == "::1" {
		host = "127.0.0.1"
	}
	return net.JoinHostPort(host, portOf(u))
}

func portOf(u *url.URL) string {
	if u.Scheme == "https" {
		return cmp.Or(u.Port(), "443")
	}
	return cmp.Or(u.Port(), "80")
}

// destination is the address that a route's requests go to.
func (r *Route) destination() string {
	to := cmp.Or(r.To, r.Origin)
	return net.JoinHostPort(to.Hostname(), portOf(to))
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	route, tunnel := p.route(r.URL), r.Method == http.MethodConnect
	switch {
	case route == nil || tunnel && route.Handler != nil:
		p.blocked(r.URL.String())
		w.Header().Set("Content-Type", "text/html")
		w.WriteHeader(http.StatusForbidden)
		// Without an icon, the browser would ask this origin for one.
		_, _ = io.WriteString(w, `<link rel=icon href="data:,">This address is not part of the app, and cannot be opened here.`)
	case tunnel:
		tunnelTo(route.destination(), w, r)
	case route.Handler != nil:
		route.Handler.ServeHTTP(w, r)
	default:
		p.forward(route.destination(), w, r)
	}
}

func (p *proxy) forward(destination string, w http.ResponseWriter, r *http.Request) {
	pending := p.pending.Load()
	pending.Add(1)
	forwarder := httputil.ReverseProxy{
		Transport: p.transport, FlushInterval: -1, ErrorLog: p.server.ErrorLog,
		Rewrite: func(r *httputil.ProxyRequest) {
			r.Out.URL.Host = destination
			r.Out.URL.RawQuery = r.In.URL.RawQuery // as it is, also if Go cannot parse it
		},
		ModifyResponse: func(*http.Response) error {
			pending.Add(-1)
			return nil
		},
		// The browser then shows its own error page, as it would without a proxy.
		ErrorHandler: func(http.ResponseWriter, *http.Request, error) {
			pending.Add(-1)
			panic(http.ErrAbortHandler)
		},
	}
	forwarder.ServeHTTP(w, r)
}

// tunnelTo carries HTTPS and WebSockets.
func tunnelTo(destination string, w http.ResponseWriter, r *http.Request) {
	server, err := new(net.Dialer).DialContext(r.Context(), "tcp", destination)
	if err != nil {
		http.Error(w, err.Error(), http.StatusBadGateway)
		return
	}
	defer func() { _ = server.Close() }()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer func() { _ = client.Close() }()
	_, _ = io.WriteString(client, "HTTP/1.1 200 OK\r\n\r\n")
	go func() {
		_, _ = io.Copy(server, buffered)
		_ = server.Close()
	}()
	_, _ = io.Copy(client, server)
}
