// Package lane has one participant of a lab use an app in a browser, and writes the records of the browser harness.
package lane

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/url"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/producers/runner/internal/browser"
)

// ScreenshotFolder is the folder in a lane's HOME that gets its screenshots. A file appears there only once it is whole.
const ScreenshotFolder = "screenshots"

// Plan is one run of a lane.
type Plan struct {
	Lab  *study.Lab
	Lane *study.Lane
	// Browser has all but the device and the callbacks. Where one of its routes has a To, the lane opens that origin in place
	// of the route's own, and criteria and records see the route's own.
	Browser browser.Config
	Model   Model
	// Records takes the native records, and Redact takes out of their texts what must not be stored.
	Records io.Writer
	Redact  func(string) string
	// Ready is called once the browser runs. The participant begins when it returns.
	Ready func(context.Context)
	// Check is called with the usage of each response of the model, once that has been recorded, and before its actions. An error ends the lane.
	Check func(context.Context, *contracts.Usage) error
}

// Model says how a computer-use actor's model is asked. The key comes from the environment, and an empty BaseURL is OpenAI's own.
type Model struct{ Name, Effort, BaseURL string }

// Result is what a lane achieved.
type Result struct {
	// Evidence has the ending, the steps or goals that were reached, and the times. The ending is empty if the lane was stopped.
	Evidence study.LaneEvidence
	// Reason says how it ended.
	Reason  string
	Version string
	// Acted is false if the participant only looked.
	Acted bool
	// StoppedByCriterion says that one of the lane's StopWhen held.
	StoppedByCriterion bool
}

// session is a lane under way.
type session struct {
	*Plan
	*recorder
	browser *browser.Browser
	result  Result
}

// stoppedError is the error of [Plan.Check].
type stoppedError struct{ error }

// Run runs a lane to its end, which it records. It returns an error only if the context or [Plan.Check] has stopped the lane, and
// then records no end. The result holds what was achieved in either case.
func Run(ctx context.Context, plan *Plan) (Result, error) {
	s := &session{Plan: plan, recorder: newRecorder(plan)}
	config := plan.Browser
	config.Device, config.Blocked, config.Dialog = plan.Lane.Device, s.recordBlocked, s.recordDialog
	err := browser.Use(ctx, config, func(b *browser.Browser) error { return s.run(ctx, b) })
	if stopped, ok := errors.AsType[stoppedError](err); ok {
		return s.result, stopped.error
	}
	if err != nil && ctx.Err() != nil {
		return s.result, context.Cause(ctx)
	}
	if err != nil {
		s.end(study.EndingError, err.Error())
	}
	s.result.Reason = s.redact(s.result.Reason)
	s.record(study.LaneRecord{Type: study.LaneEnd, Ending: s.result.Evidence.Ending, Text: s.result.Reason})
	return s.result, nil
}

func (s *session) run(ctx context.Context, b *browser.Browser) error {
	s.browser, s.result.Version = b, b.Version
	start := study.LaneRecord{Type: study.LaneStart, Version: b.Version}
	if zero := contracts.Known(0); s.Lab.Actor == study.ActorScripted {
		start.Usage = &contracts.Usage{Input: zero, CacheRead: zero, CacheWrite: zero, Output: zero}
	}
	s.record(start)
	s.Ready(ctx)
	s.result.Evidence.From = now()
	defer func() { s.result.Evidence.To = now() }()
	actor := actors[s.Lab.Actor]
	if actor == nil {
		return fmt.Errorf("this version of ebo has no actor %q", s.Lab.Actor)
	}
	return actor(ctx, s)
}

// actors drive a session until they have called its end, or fail.
var actors = map[study.Actor]func(context.Context, *session) error{study.ActorScripted: replaySteps, study.ActorComputerUse: useComputer}

func (s *session) end(ending study.Ending, reason string) {
	s.result.Evidence.Ending, s.result.Reason = ending, reason
}

// appRoute returns the route of the lane's app, if the app runs at another origin than the manifest's.
func (s *session) appRoute() (route browser.Route, moved bool) {
	origin := originOf(s.Lane.URL)
	for _, route := range s.Browser.Routes {
		if route.To != nil && route.Origin.String() == origin {
			return route, true
		}
	}
	return browser.Route{}, false
}

// open goes to an address as the manifest would spell it.
func (s *session) open(address string) error {
	if route, moved := s.appRoute(); moved {
		address = replaceOrigin(address, route.Origin, route.To)
	}
	return s.browser.Navigate(address)
}

// page returns what the browser shows, with its address as the manifest would spell it.
func (s *session) page() (browser.Page, error) {
	page, err := s.browser.Page()
	if route, moved := s.appRoute(); moved {
		page.URL = replaceOrigin(page.URL, route.To, route.Origin)
	}
	return page, err
}

func (s *session) look() (page browser.Page, screenshot []byte, err error) {
	if page, err = s.page(); err == nil {
		screenshot, err = s.browser.Screenshot()
	}
	return page, screenshot, err
}

func originOf(address string) string {
	u, err := url.Parse(address)
	if err != nil {
		return ""
	}
	return u.Scheme + "://" + u.Host
}

func replaceOrigin(address string, from, to *url.URL) string {
	if originOf(address) != from.String() {
		return address
	}
	return to.String() + strings.TrimPrefix(address, from.String())
}
