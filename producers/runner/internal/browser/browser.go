// Package browser runs a Chromium that can reach only the origins that it is given, and drives its tabs.
//
// Chromium is spoken to through pipes, as a debugging port would be open to every account on the machine.
package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"sync"

	cdpbrowser "github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/process"
)

// Config describes one run of a browser.
type Config struct {
	// Program is the path of Chromium or Chrome, and Env its whole environment. It keeps its profile under Home.
	Program, Home string
	Env           []string
	Device        study.Device
	// Routes are all that it may reach.
	Routes []Route
	// Blocked is told of each address that it was kept from, and Dialog of each dialog that was accepted. They may be called concurrently.
	Blocked func(address string)
	Dialog  func(kind string)
	Stderr  io.Writer
}

// Browser is a running browser. Its methods act on its current tab, and are not for concurrent use.
type Browser struct {
	// Version is the browser's own.
	Version string

	config    Config
	userAgent string
	proxy     *proxy
	// root ends when the browser does, and fail ends it.
	root     context.Context
	fail     context.CancelCauseFunc
	confined cdp.BrowserContextID
	// tabs are the open ones, with the current one last.
	tabs []*tab

	mu     sync.Mutex
	opened []target.ID
}

var errFinished = errors.New("the browser is no longer needed")

// Use starts a browser, calls use, and ends the browser with all its processes. If the browser or a tab crashes, the calls of
// use fail, and Use returns the crash as its error.
func Use(ctx context.Context, config Config, use func(*Browser) error) error {
	p, err := startProxy(config.Routes, config.Blocked)
	if err != nil {
		return err
	}
	defer p.close()
	ctx, fail := context.WithCancelCause(ctx)
	stdin, commands := io.Pipe()
	replies, stdout := io.Pipe()
	var running sync.WaitGroup
	running.Go(func() {
		result := process.Run(ctx, config.command(stdin, stdout))
		fail(fmt.Errorf("the browser %s", result))
		_ = stdout.Close()
		_ = stdin.Close()
	})
	b := &Browser{config: config, proxy: p, fail: fail}
	if err = b.connect(ctx, chromedp.NewPipeConn(replies, commands)); err == nil {
		err = use(b)
	}
	if err != nil {
		err = cmp.Or(context.Cause(ctx), err)
	}
	fail(errFinished)
	_ = replies.Close()
	running.Wait()
	return err
}

func (c *Config) command(stdin io.Reader, stdout io.Writer) process.Command {
	// Chromium reads commands from descriptor 3, and replies on 4.
	const withPipes = `exec "$0" "$@" 3<&0 4>&1 </dev/null >&2`
	args := []string{
		"-c", withPipes, c.Program, "--headless", "--remote-debugging-pipe", "--user-data-dir=" + filepath.Join(c.Home, "profile"),
		"--no-first-run", "--no-default-browser-check", "--no-startup-window", "--password-store=basic", "--use-mock-keychain",
		"--disable-gpu", "--disable-dev-shm-usage", "--disable-breakpad", "--disable-extensions", "--disable-default-apps", "--mute-audio", "--disable-smooth-scrolling",
		"--disable-background-timer-throttling", "--disable-backgrounding-occluded-windows", "--disable-renderer-backgrounding",
		// These leave the proxy as the only way out, also for the browser's own requests.
		"--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--disable-quic", "--webrtc-ip-handling-policy=disable_non_proxied_udp",
		"--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--disable-features=AutofillServerCommunication,HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,MediaRouter,OptimizationHints,Translate",
	}
	if os.Geteuid() == 0 {
		args = append(args, "--no-sandbox") // Chromium does not start as root with its sandbox
	}
	return process.Command{Path: "sh", Args: args, Dir: c.Home, Env: c.Env, Stdin: stdin, Stdout: stdout, Stderr: c.Stderr}
}

// pipeAllocator gives chromedp a browser that is running already.
type pipeAllocator struct{ pipe chromedp.Transport }

func (a pipeAllocator) Allocate(ctx context.Context, options ...chromedp.BrowserOption) (*chromedp.Browser, error) {
	return chromedp.NewBrowserTransport(ctx, a.pipe, options...)
}

func (pipeAllocator) Wait() {}

// connect opens the first tab, in a browser context of its own. Only that has the proxy, which so sees the pages' requests and
// not the browser's.
func (b *Browser) connect(ctx context.Context, pipe chromedp.Transport) error {
	quiet := func(string, ...any) {}
	ctx, _ = chromedp.NewAllocatorContext(ctx, pipeAllocator{pipe})
	ctx, _ = chromedp.NewContext(ctx, chromedp.WithLogf(quiet), chromedp.WithErrorf(quiet))
	if err := chromedp.ListenBrowser(ctx, b.noteOpenedTab); err != nil {
		return err
	}
	version, err := chromedp.CallBrowser(ctx, cdpbrowser.GetVersion, struct{}{})
	if err != nil {
		return err
	}
	_, b.Version, _ = strings.Cut(version.Product, "/")
	b.userAgent = strings.ReplaceAll(version.UserAgent, "HeadlessChrome", "Chrome")
	confined, err := chromedp.CallBrowser(ctx, target.CreateBrowserContext, target.CreateBrowserContextParams{
		ProxyServer: b.proxy.address(), ProxyBypassList: "<-loopback>",
	})
	if err != nil {
		return err
	}
	if _, err := chromedp.CallBrowser(ctx, cdpbrowser.SetDownloadBehavior, cdpbrowser.SetDownloadBehaviorParams{
		Behavior: cdpbrowser.SetDownloadBehaviorBehaviorDeny, BrowserContextID: confined.BrowserContextID,
	}); err != nil {
		return err
	}
	if _, err := chromedp.CallBrowser(ctx, target.SetDiscoverTargets, target.SetDiscoverTargetsParams{Discover: true}); err != nil {
		return err
	}
	b.root, b.confined = ctx, confined.BrowserContextID
	return b.OpenTab()
}

func (b *Browser) noteOpenedTab(event any) {
	if created, ok := event.(*target.EventTargetCreated); ok && created.TargetInfo.Type == "page" && created.TargetInfo.OpenerID != "" {
		b.mu.Lock()
		defer b.mu.Unlock()
		b.opened = append(b.opened, created.TargetInfo.TargetID)
	}
}
