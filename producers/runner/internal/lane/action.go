package lane

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/browser"
)

// waitTime is how long a wait lasts.
var waitTime = 2 * time.Second

// action is one of the computer tool's.
type action struct {
	point   `json:",embed"`
	Type    string   `json:"type"`
	Button  string   `json:"button"`
	ScrollX float64  `json:"scroll_x"`
	ScrollY float64  `json:"scroll_y"`
	Path    []point  `json:"path"`
	Text    string   `json:"text"`
	Keys    []string `json:"keys"`
}

type point struct {
	X float64 `json:"x"`
	Y float64 `json:"y"`
}

func (p point) String() string { return fmt.Sprintf("%.0f, %.0f", p.X, p.Y) }

var actionTypes = []string{"click", "double_click", "drag", "scroll", "move", "type", "keypress", "wait", "screenshot"}

func (a *action) name() string {
	if slices.Contains(actionTypes, a.Type) {
		return a.Type
	}
	return "unknown"
}

// describe says what the action does, without the text that it types.
func (a *action) describe() string {
	switch a.Type {
	case "click", "double_click", "move":
		return "at " + a.String()
	case "scroll":
		return fmt.Sprintf("by %s at %s", point{a.ScrollX, a.ScrollY}, a.point)
	case "drag":
		return fmt.Sprintf("along %d points", len(a.Path))
	case "type":
		return fmt.Sprintf("%d characters", utf8.RuneCountInString(a.Text))
	case "keypress":
		return parseChord(a.Keys).describe()
	default:
		return ""
	}
}

var (
	webAddress      = regexp.MustCompile(`(?i)^\s*https?://`)
	scriptAddress   = regexp.MustCompile(`(?i)^\s*(javascript|data):`)
	internalAddress = regexp.MustCompile(`(?i)^\s*(about|chrome|devtools|file|view-source):`)
)

func (a *action) affordance(inAddressBar bool) study.Affordance {
	switch {
	case slices.Contains([]string{"click", "double_click", "drag", "scroll"}, a.Type):
		return study.AffordancePointer
	case a.Type == "keypress" && parseChord(a.Keys).opensDevTools():
		return study.AffordanceDevTools
	case a.Type == "keypress":
		return study.AffordanceKeyboard
	case a.Type != "type":
		return study.AffordanceObservation
	case scriptAddress.MatchString(a.Text):
		return study.AffordanceScript
	case internalAddress.MatchString(a.Text):
		return study.AffordanceInternal
	case inAddressBar || webAddress.MatchString(a.Text):
		return study.AffordanceNavigation
	default:
		return study.AffordanceKeyboard
	}
}

func (a *action) usesPointer() bool {
	return slices.Contains([]string{"click", "double_click", "drag", "scroll", "move"}, a.Type)
}

func (p *participant) perform(a *action) error {
	switch to := p.addressBar.apply(a); {
	case to == toAddressBar:
		return nil
	case to == toNavigation:
		return p.goToTyped()
	case a.usesPointer():
		return p.usePointer(a)
	}
	switch a.Type {
	case "screenshot":
		return nil
	case "wait":
		return p.browser.Do(chromedp.Sleep(waitTime))
	case "type":
		return p.typeText(a.Text)
	case "keypress":
		return p.press(parseChord(a.Keys))
	default:
		return browser.PageError("the browser has no such action")
	}
}

var buttons = map[string]input.MouseButton{"right": input.MouseButtonRight, "wheel": input.MouseButtonMiddle}

func (p *participant) usePointer(a *action) error {
	var events []input.DispatchMouseEventParams
	add := func(eventType input.DispatchMouseEventType, at point, button input.MouseButton, clicks int64) {
		events = append(events, input.DispatchMouseEventParams{
			Type: eventType, X: at.X, Y: at.Y, Button: button, ClickCount: clicks, Modifiers: int64(parseChord(a.Keys).modifiers),
		})
	}
	path := []point{a.point}
	if a.Type == "drag" && len(a.Path) > 0 {
		path = a.Path
	}
	button := cmp.Or(buttons[a.Button], input.MouseButtonLeft)
	add(input.DispatchMouseEventTypeMouseMoved, path[0], input.MouseButtonNone, 0)
	switch {
	case a.Button == "back":
		return p.runScript("history.back()")
	case a.Button == "forward":
		return p.runScript("history.forward()")
	case a.Type == "scroll":
		return p.scroll(a)
	case a.Type != "move":
		add(input.DispatchMouseEventTypeMousePressed, path[0], button, 1)
		for _, at := range path[1:] {
			add(input.DispatchMouseEventTypeMouseMoved, at, button, 0)
		}
		add(input.DispatchMouseEventTypeMouseReleased, path[len(path)-1], button, 1)
	}
	if a.Type == "double_click" {
		add(input.DispatchMouseEventTypeMousePressed, a.point, button, 2)
		add(input.DispatchMouseEventTypeMouseReleased, a.point, button, 2)
	}
	return p.browser.Do(chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		for _, event := range events {
			if _, err := chromedp.Call(ctx, input.DispatchMouseEvent, event); err != nil {
				return err
			}
		}
		return nil
	}))
}

func (p *participant) scroll(a *action) error {
	// The library's type leaves out a distance of zero, which Chromium refuses.
	wheel := object{"type": "mouseWheel", "x": a.X, "y": a.Y, "deltaX": a.ScrollX, "deltaY": a.ScrollY, "modifiers": parseChord(a.Keys).modifiers}
	return p.browser.Do(chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		return t.Call(ctx, "Input.dispatchMouseEvent", wheel, nil)
	}))
}

func (p *participant) runScript(script string) error {
	return p.browser.Do(chromedp.Func(func(ctx context.Context, t *chromedp.Target) error {
		_, err := chromedp.Evaluate[chromedp.Void](script)(ctx, t)
		return err
	}))
}

// goToTyped opens what was typed into the address bar.
func (p *participant) goToTyped() error {
	address := strings.TrimSpace(p.addressBar.text)
	switch {
	case strings.HasPrefix(address, "/"):
		address = originOf(p.Lane.URL) + address
	case !strings.Contains(address, "://") && !scriptAddress.MatchString(address) && !internalAddress.MatchString(address):
		scheme, _, _ := strings.Cut(p.Lane.URL, ":")
		address = scheme + "://" + address
	}
	return p.open(address)
}
