package browser

import (
	"context"
	"errors"
	"fmt"
	"net/url"
	"time"

	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/chromedp"

	"github.com/ebo/ebo/producers/internal/clock"
)

const (
	// callTimeout is how long the browser may take to answer, which a page's script can keep it from.
	callTimeout = 30 * time.Second
	// settleTimeout is how long a page may go on loading before it is looked at as it is.
	settleTimeout = 5 * time.Second
	// PollInterval is the time between two looks at a page that is awaited.
	PollInterval = 10 * time.Millisecond
)

// PageError says that an action could not be done, for a reason that lies in the page or the address. The browser is still usable.
type PageError string

func (e PageError) Error() string { return string(e) }

// Page is what the current tab shows.
type Page struct {
	URL  string `json:"url"`
	Text string `json:"text"`
	// Reached is false for the browser's or the proxy's own error page.
	Reached bool `json:"-"`
}

// Look returns the value of a script in the current tab. The script may be run more than once.
func Look[T any](b *Browser, script string) (T, error) {
	return retry(b, func() (T, error) { return evaluate[T](b, script) })
}

func evaluate[T any](b *Browser, script string) (T, error) {
	ctx, cancel := context.WithTimeout(b.Tab(), callTimeout)
	defer cancel()
	return chromedp.Run(ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
}

// Do runs actions in the current tab, and waits for what they have set off.
func (b *Browser) Do(actions ...chromedp.Action[chromedp.Void]) error {
	b.proxy.forgetPending()
	ctx, cancel := context.WithTimeout(b.Tab(), callTimeout)
	defer cancel()
	err := chromedp.Do(ctx, actions...)
	if err != nil && !b.current().closed() {
		return explain(err)
	}
	b.settle()
	return context.Cause(b.root)
}

func explain(err error) error {
	if errors.Is(err, context.DeadlineExceeded) {
		return fmt.Errorf("the page did not answer for %v", callTimeout)
	}
	return err
}

// settle waits until the page has loaded, and has drawn the answers to the requests since the last action.
func (b *Browser) settle() {
	const nextFrame = `new Promise(done => { requestAnimationFrame(() => setTimeout(done)); setTimeout(done, 100) })`
	for deadline := time.Now().Add(settleTimeout); time.Now().Before(deadline); {
		b.followTabs()
		wasIdle := b.idle()
		_, err := evaluate[chromedp.Void](b, nextFrame) // it fails while the tab goes to another page
		if err == nil && wasIdle && b.idle() || !clock.Pause(b.Tab(), time.Millisecond) {
			break
		}
	}
	b.followTabs()
}

func (b *Browser) idle() bool {
	b.mu.Lock()
	defer b.mu.Unlock()
	return len(b.opened) == 0 && !b.current().loading.Load() && !b.proxy.hasPending()
}

// Navigate opens an address, unless no route leads to it.
func (b *Browser) Navigate(address string) error {
	if !b.reaches(address) {
		b.config.Blocked(address)
		return PageError("the address is not one of the app's, and was blocked")
	}
	var failure string
	err := b.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		result, err := chromedp.Call(ctx, page.Navigate, page.NavigateParams{URL: address})
		failure = result.ErrorText
		return err
	}))
	if err == nil && failure != "" {
		return PageError("the page did not load: " + failure)
	}
	return err
}

func (b *Browser) reaches(address string) bool {
	u, err := url.Parse(address)
	return err == nil && (u.Scheme == "http" || u.Scheme == "https") && b.proxy.route(u) != nil
}

// Page returns the address and the first million characters of the text that the current tab shows.
func (b *Browser) Page() (Page, error) {
	const script = `({url: location.href, text: (document.body?.innerText ?? "").slice(0, 1e6)})`
	p, err := Look[Page](b, script)
	p.Reached = b.reaches(p.URL)
	return p, err
}

// Screenshot returns what the current tab shows, as a PNG of the device's size.
func (b *Browser) Screenshot() ([]byte, error) {
	return retry(b, func() ([]byte, error) {
		ctx, cancel := context.WithTimeout(b.Tab(), callTimeout)
		defer cancel()
		return chromedp.Run(ctx, chromedp.CaptureScreenshot())
	})
}

// retry repeats a look at the page, which fails while the tab goes to another page or closes.
func retry[T any](b *Browser, look func() (T, error)) (T, error) {
	for deadline := time.Now().Add(settleTimeout); ; {
		b.followTabs()
		value, err := look()
		if err == nil || time.Now().After(deadline) || !clock.Pause(b.Tab(), PollInterval) {
			return value, explain(err)
		}
	}
}
