package lane

import (
	"context"
	"runtime"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"github.com/ebo/ebo/producers/runner/internal/browser"
)

// chord is keys that are pressed together. Command counts as Control, since the model does not know the system.
type chord struct {
	modifiers kb.Modifier
	// keys are the others, in lower case and by their names in the DOM.
	keys []string
}

var modifierNames = map[string]kb.Modifier{
	"ctrl": kb.ModifierCtrl, "control": kb.ModifierCtrl, "cmd": kb.ModifierCtrl, "command": kb.ModifierCtrl, "meta": kb.ModifierCtrl, "super": kb.ModifierCtrl,
	"alt": kb.ModifierAlt, "option": kb.ModifierAlt, "shift": kb.ModifierShift,
}

var keyAliases = map[string]string{
	"return": "enter", "esc": "escape", "del": "delete", "space": " ", "pgup": "pageup", "pgdn": "pagedown",
	"left": "arrowleft", "right": "arrowright", "up": "arrowup", "down": "arrowdown",
}

func parseChord(names []string) (c chord) {
	for _, name := range names {
		name = strings.ToLower(name)
		if len(name) > 1 {
			name = strings.ReplaceAll(name, "_", "")
		}
		if modifier, ok := modifierNames[name]; ok {
			c.modifiers |= modifier
		} else if alias, ok := keyAliases[name]; ok {
			c.keys = append(c.keys, alias)
		} else {
			c.keys = append(c.keys, name)
		}
	}
	return c
}

func (c chord) String() string {
	var names []string
	for _, name := range []string{"ctrl", "alt", "shift"} {
		if c.modifiers&modifierNames[name] != 0 {
			names = append(names, name)
		}
	}
	return strings.Join(append(names, c.keys...), "+")
}

func (c chord) isShortcut() bool { return c.modifiers&^kb.ModifierShift != 0 }

// describe does not name a key that types a character, as a password can be typed key by key.
func (c chord) describe() string {
	hidden := chord{modifiers: c.modifiers}
	for _, name := range c.keys {
		if key := keyNamed(name); key == nil {
			name = "an unknown key"
		} else if utf8.RuneCountInString(name) == 1 && !c.isShortcut() {
			name = "a character"
		}
		hidden.keys = append(hidden.keys, name)
	}
	return hidden.String()
}

func (c chord) opensDevTools() bool {
	return slices.Contains([]string{"f12", "ctrl+shift+i", "ctrl+shift+j", "ctrl+shift+c", "ctrl+alt+i", "ctrl+alt+j", "ctrl+alt+c"}, c.String())
}

func keyNamed(name string) *kb.Key {
	if r, size := utf8.DecodeRuneInString(name); size == len(name) {
		return kb.Keys[r]
	}
	for _, key := range kb.Keys {
		if strings.EqualFold(key.Key, name) && strings.EqualFold(key.Code, name) {
			return key
		}
	}
	return nil
}

// press does what a browser's window would do for a chord, since a headless one has only the page. Any other goes to the page.
func (p *participant) press(c chord) error {
	if c.opensDevTools() {
		return browser.PageError("this browser has no developer tools")
	}
	switch c.String() {
	case "ctrl+t":
		return p.browser.OpenTab()
	case "ctrl+w":
		return p.browser.CloseTab()
	case "ctrl+tab", "ctrl+shift+tab":
		return p.browser.SwitchTab()
	case "alt+arrowleft", "ctrl+[":
		return p.runScript("history.back()")
	case "alt+arrowright", "ctrl+]":
		return p.runScript("history.forward()")
	case "f5", "ctrl+r", "ctrl+shift+r":
		return p.runScript("location.reload()")
	}
	var presses []chromedp.Action[chromedp.Void]
	for _, name := range c.keys {
		if c.modifiers == kb.ModifierShift && len(name) == 1 {
			name = strings.ToUpper(name)
		}
		key := keyNamed(name)
		if key == nil {
			return browser.PageError("the keyboard has no such key")
		}
		presses = append(presses, pressKey(key, c))
	}
	return p.browser.Do(presses...)
}

// macCommands names the editing shortcuts, which on macOS the window handles and not the page.
var macCommands = map[string]string{"ctrl+a": "selectAll", "ctrl+c": "copy", "ctrl+x": "cut", "ctrl+v": "paste", "ctrl+z": "undo"}

func pressKey(key *kb.Key, c chord) chromedp.Action[chromedp.Void] {
	down := input.DispatchKeyEventParams{
		Type: input.DispatchKeyEventTypeKeyDown, Key: key.Key, Code: key.Code, WindowsVirtualKeyCode: key.Windows, Modifiers: int64(c.modifiers),
	}
	if key.Shift {
		down.Modifiers |= int64(kb.ModifierShift)
	}
	up := down
	up.Type = input.DispatchKeyEventTypeKeyUp
	if key.Print && !c.isShortcut() {
		down.Text = key.Text
	}
	if command, ok := macCommands[c.String()]; ok && runtime.GOOS == "darwin" {
		down.Commands = []string{command}
	}
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.DispatchKeyEvent, down)
		if err == nil {
			_, err = chromedp.Call(ctx, input.DispatchKeyEvent, up)
		}
		return err
	})
}

func insertText(text string) chromedp.Action[chromedp.Void] {
	return chromedp.Func(func(ctx context.Context, _ *chromedp.Target) error {
		_, err := chromedp.Call(ctx, input.InsertText, input.InsertTextParams{Text: text})
		return err
	})
}

// typeText presses a key for each character, since some fields listen for keys. A long text is pasted.
func (p *participant) typeText(text string) error {
	const maxKeys = 300
	if len(text) > maxKeys {
		return p.browser.Do(insertText(text))
	}
	var presses []chromedp.Action[chromedp.Void]
	for _, r := range strings.ReplaceAll(text, "\n", kb.Enter) {
		if key := kb.Keys[r]; key != nil && r <= unicode.MaxASCII {
			presses = append(presses, pressKey(key, chord{}))
		} else {
			presses = append(presses, insertText(string(r)))
		}
	}
	return p.browser.Do(presses...)
}
