package lane

import (
	"cmp"
	"context"
	_ "embed"
	"errors"
	"fmt"
	"net/url"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/chromedp/chromedp"

	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/internal/clock"
	"github.com/ebo/ebo/producers/runner/internal/browser"
	"github.com/ebo/ebo/streams"
)

// stepTimeout is how long a step waits for its element, and then for its expectation.
var stepTimeout = 8 * time.Second

//go:embed element.js
var elementScript string

// replaySteps is the scripted actor. It stops at the first step that fails.
func replaySteps(_ context.Context, s *session) error {
	s.record(study.LaneRecord{Type: study.LanePrompt, Text: s.Lane.Prompt})
	if len(s.Lab.Steps) > 0 && s.Lab.Steps[0].Action != study.StepGoto {
		if err := s.open(s.Lane.URL); err != nil {
			return fmt.Errorf("the app could not be opened: %w", err)
		}
	}
	for _, step := range s.Lab.Steps {
		failure, err := s.replay(&step)
		if err != nil {
			return fmt.Errorf("step %s: %w", step.ID, err)
		}
		if failure != "" {
			s.end(study.EndingStepFailed, fmt.Sprintf("step %s failed: %s", step.ID, failure))
			return nil
		}
		s.result.Evidence.Reached = append(s.result.Evidence.Reached, step.ID)
	}
	s.end(study.EndingDone, "every step held")
	return nil
}

// replay does and records one step. It returns why the app failed the step, if it did.
func (s *session) replay(step *study.Step) (failure string, err error) {
	var before browser.Page
	if step.Expect.StateChanged {
		if before, err = s.page(); err != nil {
			return "", err
		}
	}
	s.result.Acted = true
	err = s.performStep(step)
	if err == nil {
		err = s.await(func() error { return s.checkExpectation(step.Expect, before) })
	}
	problem, failed := errors.AsType[browser.PageError](err)
	if err != nil && !failed {
		return "", err
	}
	page, screenshot, err := s.look()
	if err != nil {
		return "", err
	}
	return string(problem), s.recordResult(string(problem), page.URL, screenshot)
}

func (s *session) performStep(step *study.Step) error {
	switch step.Action {
	case study.StepGoto:
		s.recordAction("goto", study.AffordanceNavigation, step.Label)
		return s.goTo(step.Path)
	case study.StepClick:
		s.recordAction("click", study.AffordancePointer, step.Label)
		return s.click(step.Selector)
	case study.StepFill:
		value := strings.ReplaceAll(step.Value, study.AddressPlaceholder, cmp.Or(s.Lane.Address, s.Lane.ID+"@example.test"))
		s.recordAction("fill", study.AffordanceKeyboard, fmt.Sprintf("%s (%d characters)", step.Label, utf8.RuneCountInString(value)))
		return s.fill(step.Selector, value)
	case study.StepWait:
		s.recordAction("wait", study.AffordanceObservation, step.Label)
		_, err := s.awaitElement(cmp.Or(step.Selector, "html"), "see", "")
		return err
	default:
		return fmt.Errorf("this version of ebo has no action %q", step.Action)
	}
}

func (s *session) goTo(path string) error {
	address, err := url.Parse(s.Lane.URL)
	if err == nil {
		address, err = address.Parse(path)
	}
	if err != nil {
		return err
	}
	return s.open(address.String())
}

func (s *session) click(selector string) error {
	found, err := s.awaitElement(selector, "click", "")
	if err != nil {
		return err
	}
	return s.browser.Do(chromedp.MouseClickXY(found.X, found.Y))
}

func (s *session) fill(selector, value string) error {
	found, err := s.awaitElement(selector, "fill", value)
	if err != nil {
		return err
	}
	if found.Filled {
		return s.browser.Do()
	}
	return s.browser.Do(insertText(value))
}

// element is the answer of element.js.
type element struct {
	Invalid bool    `json:"invalid"`
	Problem string  `json:"problem"`
	Filled  bool    `json:"filled"`
	X       float64 `json:"x"`
	Y       float64 `json:"y"`
}

func (s *session) awaitElement(selector, purpose, value string) (found element, err error) {
	err = s.await(func() (err error) {
		found, err = s.findElement(selector, purpose, value)
		return err
	})
	return found, err
}

func (s *session) findElement(selector, purpose, value string) (element, error) {
	arguments, err := streams.Encode([]string{selector, purpose, value})
	if err != nil {
		return element{}, err
	}
	found, err := browser.Look[element](s.browser, fmt.Sprintf("(%s)(...%s)", elementScript, arguments))
	switch {
	case found.Invalid:
		return found, fmt.Errorf("%q is neither a CSS selector nor text=WORDS", selector)
	case found.Problem != "":
		return found, browser.PageError(selector + " " + found.Problem)
	default:
		return found, err
	}
}

// await repeats a check for as long as it finds fault with the page, but no longer than stepTimeout.
func (s *session) await(check func() error) error {
	for deadline := time.Now().Add(stepTimeout); ; {
		err := check()
		problem, unmet := errors.AsType[browser.PageError](err)
		if !unmet || strings.HasPrefix(string(problem), leftAppPrefix) || time.Now().After(deadline) {
			return err
		}
		if !clock.Pause(s.browser.Tab(), browser.PollInterval) {
			return context.Cause(s.browser.Tab())
		}
	}
}

const leftAppPrefix = "it led to "

// leftApp says why a page is not the app's. Waiting does not change that.
func leftApp(page browser.Page) browser.PageError {
	if webAddress.MatchString(page.URL) {
		return browser.PageError(leftAppPrefix + withoutQuery(page.URL) + ", which is not the app's, and was blocked")
	}
	return leftAppPrefix + "a page that did not load"
}

func (s *session) checkExpectation(expect study.Expectation, before browser.Page) error {
	page, err := s.page()
	switch {
	case err != nil:
		return err
	case !page.Reached:
		return leftApp(page)
	case expect.StateChanged && page == before:
		return browser.PageError("the page did not change")
	case !strings.Contains(page.URL, expect.URLIncludes):
		return browser.PageError(fmt.Sprintf("the address does not include %q", expect.URLIncludes))
	case !strings.Contains(page.Text, expect.Text):
		return browser.PageError(fmt.Sprintf("the page does not say %q", expect.Text))
	case expect.SelectorVisible != "":
		_, err = s.findElement(expect.SelectorVisible, "see", "")
	}
	return err
}
