package browser

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync/atomic"

	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/inspector"
	cdplog "github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/page"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
)

// maxTabs bounds the tabs that are followed, as a page can open any number.
const maxTabs = 50

type tab struct {
	ctx     context.Context
	id      target.ID
	loading atomic.Bool
}

// attach makes a tab the current one, and gives it the device.
func (b *Browser) attach(id target.ID) error {
	t := &tab{id: id}
	t.ctx, _ = chromedp.NewContext(b.root, chromedp.WithTargetID(id))
	if err := chromedp.Listen(t.ctx, func(event any) { b.handle(t, event) }); err != nil {
		return err
	}
	device, userAgent := b.config.Device, b.userAgent
	options := []chromedp.EmulateViewportOption{}
	if device.Mobile {
		options = append(options, chromedp.EmulateMobile, chromedp.EmulateTouch)
		userAgent = "Mozilla/5.0 (Linux; Android 10; K) AppleWebKit/537.36 (KHTML, like Gecko) Chrome/" + b.Version + " Mobile Safari/537.36"
	}
	if _, err := chromedp.Call(t.ctx, emulation.SetUserAgentOverride, emulation.SetUserAgentOverrideParams{UserAgent: userAgent}); err != nil {
		return err
	}
	if err := chromedp.Do(t.ctx, chromedp.EmulateViewport(int64(device.Width), int64(device.Height), options...)); err != nil {
		return err
	}
	b.tabs = append(b.tabs, t)
	return nil
}

// handle is called for each event of a tab, and must not wait for the browser.
func (b *Browser) handle(t *tab, event any) {
	const refusedLocal = "Not allowed to load local resource: "
	switch e := event.(type) {
	case *page.EventFrameStartedLoading:
		t.setLoading(e.FrameID, true)
	case *page.EventFrameStoppedLoading:
		t.setLoading(e.FrameID, false)
	case *page.EventJavascriptDialogOpening:
		b.config.Dialog(string(e.Type))
		go func() {
			_, _ = chromedp.Call(t.ctx, page.HandleJavaScriptDialog, page.HandleJavaScriptDialogParams{Accept: true, PromptText: e.DefaultPrompt})
		}()
	case *cdplog.EventEntryAdded:
		// Chromium itself keeps a web page from file: and chrome: addresses, and says so only in its log.
		if address, refused := strings.CutPrefix(e.Entry.Text, refusedLocal); refused {
			b.config.Blocked(address)
		}
	case *inspector.EventTargetCrashed:
		b.fail(errors.New("the browser's tab crashed"))
	}
}

func (t *tab) setLoading(frame cdp.FrameID, loading bool) {
	if string(frame) == string(t.id) { // the main frame has its tab's id
		t.loading.Store(loading)
	}
}

func (t *tab) closed() bool {
	detached, _ := chromedp.Detached(t.ctx)
	select {
	case <-detached:
		return true
	default:
		return false
	}
}

// followTabs goes to a tab that a page has opened, or back from one that has closed itself.
func (b *Browser) followTabs() {
	b.mu.Lock()
	opened := b.opened
	b.opened = nil
	b.mu.Unlock()
	for _, id := range opened {
		if len(b.tabs) < maxTabs {
			_ = b.attach(id) // it may have closed already
		}
	}
	if open := slices.DeleteFunc(slices.Clone(b.tabs), (*tab).closed); len(open) > 0 {
		b.tabs = open
	}
}

// OpenTab makes an empty tab the current one.
func (b *Browser) OpenTab() error {
	if len(b.tabs) >= maxTabs {
		return PageError("too many tabs are open")
	}
	created, err := chromedp.CallBrowser(b.root, target.CreateTarget, target.CreateTargetParams{URL: "about:blank", BrowserContextID: b.confined})
	if err != nil {
		return err
	}
	return b.attach(created.TargetID)
}

// CloseTab closes the current tab, and goes back to the one before.
func (b *Browser) CloseTab() error {
	if len(b.tabs) == 1 {
		return PageError("the last tab cannot be closed")
	}
	closing := b.current()
	b.tabs = b.tabs[:len(b.tabs)-1]
	_, err := chromedp.CallBrowser(b.root, target.CloseTarget, target.CloseTargetParams{TargetID: closing.id})
	return errors.Join(err, b.showCurrent())
}

// SwitchTab goes to the tab before the current one, and from the first to the last.
func (b *Browser) SwitchTab() error {
	last := len(b.tabs) - 1
	b.tabs = slices.Concat(b.tabs[last:], b.tabs[:last])
	return b.showCurrent()
}

func (b *Browser) showCurrent() error {
	_, err := chromedp.Call(b.Tab(), page.BringToFront, struct{}{})
	return err
}

func (b *Browser) current() *tab { return b.tabs[len(b.tabs)-1] }

// Tab returns the context in which chromedp acts on the current tab. It ends when the browser does.
func (b *Browser) Tab() context.Context { return b.current().ctx }
