package lane

import "strings"

// addressBar stands in for a browser window's, since a headless browser has only the page.
type addressBar struct {
	focused bool
	text    string
}

// receiver says what an action's input goes to.
type receiver int

const (
	toPage receiver = iota
	// toAddressBar only changes the bar.
	toAddressBar
	// toNavigation opens the bar's text.
	toNavigation
)

// apply changes the bar as an action does. It touches no browser, so a copy of the bar can foresee a response's actions.
func (b *addressBar) apply(a *action) receiver {
	switch {
	case a.Type == "keypress":
		return b.press(parseChord(a.Keys))
	case a.Type == "type" && b.focused:
		b.text += a.Text
		if strings.HasSuffix(a.Text, "\n") {
			return b.enter()
		}
		return toAddressBar
	case a.usesPointer():
		b.focused = false
	}
	return toPage
}

func (b *addressBar) press(c chord) receiver {
	switch shortcut := c.String(); {
	case c.opensDevTools():
	case shortcut == "ctrl+t":
		*b = addressBar{focused: true}
	case shortcut == "ctrl+l" || shortcut == "alt+d" || shortcut == "f6" || shortcut == "ctrl+a" && b.focused:
		*b = addressBar{focused: true}
		return toAddressBar
	case shortcut == "enter" && b.focused:
		return b.enter()
	default:
		b.focused = false
	}
	return toPage
}

func (b *addressBar) enter() receiver {
	b.focused = false
	return toNavigation
}
