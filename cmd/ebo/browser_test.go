package main

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
)

// browser is a tab of headless Chromium. Its test fails at any message on the console, and
// at any request to another origin.
type browser struct {
	*site
	ctx context.Context
}

const (
	chromiumVariable = "EBO_TEST_CHROMIUM"
	browserPatience  = time.Minute
)

// browse opens the link. Others are further origins that the test may visit.
func (s *site) browse(others ...string) *browser {
	t := s.m.t
	t.Helper()
	home := t.TempDir()
	ctx, end := chromedp.NewExecAllocator(context.Background(), append(slices.Clone(chromedp.DefaultExecAllocatorOptions[:]),
		chromedp.ExecPath(requireTool(t, chromiumVariable, "Chromium")), chromedp.WindowSize(1400, 900), chromedp.DisableGPU,
		chromedp.NoInheritEnv, chromedp.Env("PATH="+os.Getenv("PATH"), "HOME="+home),
		chromedp.Flag("disable-component-update", true), chromedp.Flag("host-resolver-rules", "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"),
	)...)
	ctx, closeTab := chromedp.NewContext(ctx)
	var watching sync.WaitGroup
	t.Cleanup(func() { closeTab(); end(); watching.Wait() })
	messages, requests := chromedp.Console(ctx), chromedp.Events(ctx, network.RequestWillBeSent)
	watching.Go(func() {
		for message, err := range messages {
			if err == nil && (!s.restarts || !strings.Contains(fmt.Sprint(message), "Failed to load resource")) {
				t.Errorf("the console says: %v", message)
			}
		}
	})
	own := 0
	watching.Go(func() {
		for request, err := range requests {
			switch {
			case err != nil:
			case originOf(request.Request.URL) == s.origin:
				own++
			case slices.Contains(others, originOf(request.Request.URL)):
			// Chromium draws a date field's icon from data, and the report is a file.
			case !strings.HasPrefix(request.Request.URL, "data:image/svg") && !strings.HasPrefix(request.Request.URL, "file://"+s.m.dir):
				t.Errorf("the browser asked for %s", request.Request.URL)
			}
		}
		if own == 0 {
			t.Error("no request was seen at all")
		}
	})
	b := &browser{s, ctx}
	b.do(chromedp.Navigate(s.link))
	b.await(element("#main"))
	return b
}

func originOf(address string) string {
	parsed, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return parsed.Scheme + "://" + parsed.Host
}

func (b *browser) do(actions ...chromedp.Action[chromedp.Void]) {
	b.m.t.Helper()
	ctx, cancel := context.WithTimeout(b.ctx, browserPatience)
	defer cancel()
	check(b.m.t, chromedp.Do(ctx, actions...))
}

func (b *browser) open(path string) {
	b.m.t.Helper()
	b.do(chromedp.Navigate(b.origin + path))
}

// await waits until an expression is true in a page that has loaded.
func (b *browser) await(expression string) {
	b.m.t.Helper()
	for deadline := time.Now().Add(browserPatience); ; time.Sleep(20 * time.Millisecond) {
		// The evaluation fails while the browser navigates to another page.
		if holds, _ := chromedp.Run(b.ctx, chromedp.Evaluate[bool](`document.readyState === "complete" && Boolean(`+expression+`)`)); holds {
			return
		}
		if time.Now().After(deadline) {
			b.m.t.Fatalf("waited in vain for %s, in:\n%s", expression, b.value(`location.href + "\n" + document.body.innerText`))
		}
	}
}

func (b *browser) value(expression string) string {
	b.m.t.Helper()
	text, err := chromedp.Run(b.ctx, chromedp.Evaluate[string](`String(`+expression+`)`))
	check(b.m.t, err)
	return text
}

func element(selector string) string {
	return "document.querySelector(" + strconv.Quote(selector) + ")"
}

// expect waits until the first element that matches holds a text.
func (b *browser) expect(selector, text string) {
	b.m.t.Helper()
	b.await(element(selector) + "?.textContent.includes(" + strconv.Quote(text) + ")")
}

// click moves the mouse onto an element, once that is there, and presses it.
func (b *browser) click(selector string) {
	b.m.t.Helper()
	b.await(element(selector) + "?.checkVisibility()")
	b.do(chromedp.Click(chromedp.CSS(selector)))
}

// press sends the character with the key-down event, as a keyboard does. chromedp sends it
// separately, so it would be typed even if the page has handled the key.
func (b *browser) press(keys string) {
	b.m.t.Helper()
	for _, key := range keys {
		events := kb.Encode(key)
		down, up := *events[0], *events[len(events)-1]
		if len(events) == 3 {
			down.Text = events[1].Text
		}
		for _, event := range []input.DispatchKeyEventParams{down, up} {
			_, err := chromedp.Call(b.ctx, input.DispatchKeyEvent, event)
			check(b.m.t, err)
		}
	}
}
