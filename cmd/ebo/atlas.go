package main

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"time"

	"github.com/spf13/cobra"

	"github.com/ebo/ebo/cmd/internal/atlas"
	"github.com/ebo/ebo/cmd/internal/node"
)

// atlasAddress is tried first, so that bookmarks and Prometheus find the Atlas again.
const atlasAddress = "127.0.0.1:4780"

type atlasOptions struct {
	listen string
	noOpen bool
}

func atlasCommand(a *app) *cobra.Command {
	var o atlasOptions
	cmd := &cobra.Command{
		Use:   "atlas",
		Short: "Explore it all in your browser",
		Long: "Serve the web app until Ctrl-C, and open it. Its link holds a token, and whoever has the link can read\n" +
			"every transcript. It also serves /metrics and /healthz.",
		Example: "  ebo atlas\n  ebo atlas --no-open --listen 0.0.0.0:4780 --tls-cert cert.pem --tls-key key.pem",
		Args:    cobra.NoArgs,
		RunE:    func(cmd *cobra.Command, _ []string) error { return a.serveAtlas(cmd.Context(), o) },
	}
	cmd.Flags().StringVar(&o.listen, "listen", "",
		"the `HOST:PORT` to listen on; beyond loopback it needs --tls-cert and --tls-key\n(default: "+atlasAddress+", or any free port)")
	cmd.Flags().BoolVar(&o.noOpen, "no-open", false, "only print the link")
	return cmd
}

func (a *app) listenForAtlas(address string) (node.Listener, net.Listener, error) {
	access := a.access
	if address == "" {
		access = node.Access{} // without --listen, --tls-cert is the client certificate for a NATS server
	}
	l, err := access.Listener(cmp.Or(address, atlasAddress))
	if err != nil {
		return l, nil, err
	}
	listener, err := net.Listen("tcp", net.JoinHostPort(l.Host, strconv.Itoa(l.Port)))
	if err != nil && address == "" {
		listener, err = net.Listen("tcp", net.JoinHostPort(l.Host, "0"))
	}
	if err != nil {
		return l, nil, fmt.Errorf("%w; name another address with --listen", err)
	}
	l.Port = listener.Addr().(*net.TCPAddr).Port
	if l.TLS != nil {
		listener = tls.NewListener(listener, l.TLS)
	}
	return l, listener, nil
}

func (a *app) serveAtlas(ctx context.Context, o atlasOptions) error {
	l, listener, err := a.listenForAtlas(o.listen)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	config := atlas.Config{Target: a.target, Listener: l, Zone: localZone(), Program: a.print.Program, ParseBound: parseTimeBound}
	if config.ScrapeToken, err = a.target.Folder.ScrapeToken(); err != nil {
		return err
	}
	if config.Secret, err = a.target.Folder.AtlasSecret(); err != nil {
		return err
	}
	site, err := atlas.New(ctx, config)
	if err != nil {
		return err
	}
	defer site.Close()
	limitMemory(atlasMemory)
	server := &http.Server{
		Handler: site, ReadHeaderTimeout: 10 * time.Second, ReadTimeout: time.Minute, IdleTimeout: 2 * time.Minute,
		// The server would log a line for each browser that distrusts its certificate.
		ErrorLog: log.New(io.Discard, "", 0),
	}
	defer context.AfterFunc(ctx, func() { _ = server.Close() })()

	// A script that starts the Atlas gets the same line with and without --json.
	a.json = a.json || !isTerminal(os.Stdout)
	err = emit(a, map[string]string{"url": site.URL()}, func(map[string]string) { a.print.Say("%s", site.URL()) })
	if err := errors.Join(err, a.out.Flush()); err != nil {
		return err
	}
	a.warn.Say("serving the Atlas; keep its link to yourself, and end it with Ctrl-C")
	if !o.noOpen {
		go func() {
			if openBrowser(site.OneTimeURL()) != nil {
				a.warn.Say("no browser could be opened; open the link yourself")
			}
		}()
	}
	if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
		return err
	}
	return nil
}

func openBrowser(url string) error {
	if browser := os.Getenv("BROWSER"); browser != "" {
		return exec.Command(browser, url).Run()
	}
	switch runtime.GOOS {
	case "darwin":
		return exec.Command("open", url).Run()
	case "windows":
		return exec.Command("rundll32", "url.dll,FileProtocolHandler", url).Run()
	}
	return exec.Command("xdg-open", url).Run()
}
