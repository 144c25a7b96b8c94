package lane

import (
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/streams"
)

// maxBlocked bounds the different addresses that are recorded as blocked in one lane, since a page can ask for any number.
const maxBlocked = 1000

// recorder writes a lane's records and screenshots.
type recorder struct {
	plan    *Plan
	actions int

	mu      sync.Mutex
	started bool
	blocked map[string]bool
	// typed holds what a model's participant has typed, to keep it out of what the participant then says.
	typed []string
}

func newRecorder(plan *Plan) *recorder { return &recorder{plan: plan, blocked: map[string]bool{}} }

func now() contracts.Time { return contracts.TimeOf(time.Now()) }

// record may be called concurrently.
func (r *recorder) record(record study.LaneRecord) {
	record.Text = r.redact(record.Text)
	record.URL = r.redact(withoutQuery(record.URL))
	r.mu.Lock()
	defer r.mu.Unlock()
	if !r.started {
		record.Schema = study.LaneSchema
		r.started = true
	}
	record.Time = now()
	line, _ := streams.Encode(record) // a record has only strings and numbers
	_, _ = r.plan.Records.Write(append(line, '\n'))
}

func (r *recorder) noteTyped(text string) {
	const shortest = 6 // a shorter text is likely to be a part of other words
	r.mu.Lock()
	defer r.mu.Unlock()
	// A tab or a newline may lead to another field.
	fields := strings.FieldsFunc(text, func(c rune) bool { return c == '\t' || c == '\n' })
	for _, typed := range append(fields, text) {
		if typed = strings.TrimSpace(typed); len(typed) >= shortest && !slices.Contains(r.typed, typed) {
			r.typed = append(r.typed, typed)
		}
	}
	// The longest come first, so that no rest of a text is left where its start was typed too.
	slices.SortStableFunc(r.typed, func(x, y string) int { return len(y) - len(x) })
}

func (r *recorder) redact(text string) string {
	text = r.plan.Redact(text)
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, typed := range r.typed {
		text = strings.ReplaceAll(text, typed, "[typed text]")
	}
	return text
}

// withoutQuery drops the parts of an address that a form or a link fills with typed text and tokens. Of an address that is not
// on the web, only the scheme stays.
func withoutQuery(address string) string {
	u, err := url.Parse(address)
	switch {
	case err != nil || address == "":
		return ""
	case u.Scheme == "":
		return u.Host // the end of a tunnel
	case u.Scheme != "http" && u.Scheme != "https":
		return u.Scheme + ":"
	default:
		return contracts.Clip(u.Scheme+"://"+u.Host+u.Path, 500)
	}
}

func (r *recorder) recordBlocked(address string) {
	key := withoutQuery(address)
	r.mu.Lock()
	isNew := !r.blocked[key] && len(r.blocked) < maxBlocked
	if isNew {
		r.blocked[key] = true
	}
	r.mu.Unlock()
	if isNew {
		r.record(study.LaneRecord{Type: study.LaneBlocked, URL: address})
	}
}

func (r *recorder) recordDialog(kind string) {
	r.record(study.LaneRecord{Type: study.LaneDialog, Name: kind})
}

// recordAction records the start of an action. The description must not hold typed text.
func (r *recorder) recordAction(name string, affordance study.Affordance, description string) {
	r.actions++
	r.record(study.LaneRecord{Type: study.LaneAction, Action: r.actions, Name: name, Affordance: affordance, Text: description})
}

// recordResult records how the last action ended, at which address, and with what on the screen. An empty failure is a success.
func (r *recorder) recordResult(failure, address string, screenshot []byte) error {
	return r.recordScreen(study.LaneRecord{Type: study.LaneResult, Action: r.actions, Failed: failure != "", Text: failure, URL: address}, screenshot)
}

func (r *recorder) recordScreen(record study.LaneRecord, screenshot []byte) error {
	record.Screenshot = path.Join(ScreenshotFolder, fmt.Sprintf("%04d.png", r.actions))
	home := r.plan.Browser.Home
	partial := filepath.Join(home, "screenshot.partial")
	err := errors.Join(
		os.MkdirAll(filepath.Join(home, ScreenshotFolder), 0o700),
		os.WriteFile(partial, screenshot, 0o600),
		os.Rename(partial, filepath.Join(home, record.Screenshot)),
	)
	if err != nil {
		return fmt.Errorf("save a screenshot: %w", err)
	}
	r.record(record)
	return nil
}
