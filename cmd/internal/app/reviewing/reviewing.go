// Package reviewing is the interactive part of 'ebo review': it shows a reviewer each item of a sample, and records the decisions.
package reviewing

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/review"
	"github.com/ebo/ebo/streams"
)

// Loop takes one reviewer through a sample. It reads whole lines, so it works in any terminal.
// It shows no other reviewer's decision, because the agreement between reviewers is to be measured.
type Loop struct {
	Client  review.Client
	In      io.Reader
	Printer *render.Printer
	// Flush is called after each prompt, so that the prompt is visible before the answer is read.
	Flush func() error

	lines chan string
	// explained holds the rules and judges whose question has been shown in full.
	explained map[contracts.Author]bool
}

const help = `c  confirm the claim      r  reject it      i  the evidence is insufficient
Text after any of these is stored as a note:  r the user asked for it
t  the whole timeline     s  skip           b  back           q  quit
An event's id shows that event in full.`

var errQuit = errors.New("the reviewer has left")

// Run goes through the items of the queue that the reviewer has yet to decide. It asks for the reviewer's name if that is empty.
func (l *Loop) Run(ctx context.Context, queue []contracts.ReviewItem, reviewer string) (err error) {
	l.lines = make(chan string)
	l.explained = map[contracts.Author]bool{}
	go l.readLines()
	if reviewer == "" {
		l.Printer.Reviewers(review.Reviewers(queue), len(queue))
		reviewer, _ = l.ask(ctx, "Your name:")
	}
	if reviewer, err = review.NormalizeReviewer(reviewer); err != nil {
		return err
	}
	items := review.Pending(queue, reviewer)
	decidedEarlier := len(queue) - len(items)
	decided := map[int]bool{}
	if len(items) > 0 {
		l.Printer.ReviewStart(reviewer, decidedEarlier, len(queue))
		l.Printer.Hint(help)
	}
	for i := 0; i < len(items) && err == nil; {
		l.Printer.ReviewHeading(decidedEarlier+i+1, len(queue), items[i].Assertion)
		var (
			step     int
			recorded bool
		)
		step, recorded, err = l.reviewItem(ctx, items[i], reviewer)
		if recorded {
			decided[i] = true
		}
		i = max(i+step, 0)
	}
	l.Printer.ReviewEnd(reviewer, decidedEarlier+len(decided), len(queue))
	if errors.Is(err, errQuit) {
		return nil
	}
	return err
}

func (l *Loop) readLines() {
	defer close(l.lines)
	in := bufio.NewScanner(l.In)
	in.Buffer(nil, 1<<20)
	for in.Scan() {
		l.lines <- in.Text()
	}
}

// ask returns errQuit once the input or the context has ended.
func (l *Loop) ask(ctx context.Context, prompt string) (string, error) {
	l.Printer.Prompt(prompt)
	if err := l.Flush(); err != nil {
		return "", err
	}
	select {
	case line, open := <-l.lines:
		if open {
			return strings.TrimSpace(line), nil
		}
	case <-ctx.Done():
	}
	return "", errQuit
}

// reviewItem shows an item and records the decision on it. The step says by how many items to move on.
func (l *Loop) reviewItem(ctx context.Context, item contracts.ReviewItem, reviewer string) (step int, recorded bool, err error) {
	a := item.Assertion
	events, err := streams.All(ctx, l.Client.Conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: a.Attempt}})
	if err != nil {
		return 0, false, err
	}
	l.Printer.ReviewItem(l.question(item), a, events, reviewer)
	for {
		line, err := l.ask(ctx, "[c]onfirm [r]eject [i]nsufficient [t]imeline [s]kip [b]ack [q]uit:")
		if err != nil {
			return 0, false, err
		}
		word, note, _ := strings.Cut(line, " ")
		answer := review.ParseDecision(word)
		named := eventNamed(events, word)
		switch {
		case answer == "q" || answer == "quit":
			return 0, false, errQuit
		case answer == "s" || answer == "skip":
			return 1, false, nil
		case answer == "b" || answer == "back":
			return -1, false, nil
		case answer == "t" || answer == "timeline":
			l.Printer.FullTimeline(events, a.Citations)
		case slices.Contains(contracts.Decisions(), answer):
			err := l.record(ctx, a, contracts.Decision{Assertion: a.ID, Reviewer: reviewer, Decision: answer, Note: note})
			if _, mistyped := errors.AsType[contracts.UsageError](err); !mistyped {
				return 1, err == nil, err
			}
			l.Printer.Say("%s", render.Line(err.Error()))
		case named != nil:
			l.Printer.FullEvent(named)
		default:
			l.Printer.Say("%s", help)
		}
	}
}

// question returns the whole question the first time for each rule or judge, and afterwards only its first paragraph.
func (l *Loop) question(item contracts.ReviewItem) string {
	author := item.Assertion.Author()
	if !l.explained[author] {
		l.explained[author] = true
		return item.Question
	}
	first, _, _ := strings.Cut(item.Question, "\n\n")
	return first
}

// eventNamed returns the first event whose id starts with a prefix, or nil. The stem that all ids of a session share is not enough.
func eventNamed(events []*contracts.Event, prefix string) *contracts.Event {
	for _, e := range events {
		if len(prefix) > contracts.EventIDStem && strings.HasPrefix(e.ID, strings.ToUpper(prefix)) {
			return e
		}
	}
	return nil
}

func (l *Loop) record(ctx context.Context, a *contracts.Assertion, d contracts.Decision) (err error) {
	// Rejecting a judge's assessment that is not adverse does not say whether the judge missed something adverse.
	if d.Decision == contracts.ReviewRejected && a.Kind == contracts.AssertionJudge && a.Assessment != contracts.Adverse {
		if d.Assessment, err = l.askAssessment(ctx, a.Assessment); err != nil {
			return err
		}
	}
	decided, err := l.Client.Decide(ctx, d, review.Omitted{Note: d.Note == "", Assessment: d.Assessment == ""})
	if err != nil {
		return err
	}
	a.Decisions = decided.Decisions // for a reviewer who goes back
	l.Printer.Replaced(decided.Replaced)
	return nil
}

// askAssessment asks which assessment is right in place of the rejected one.
func (l *Loop) askAssessment(ctx context.Context, rejected contracts.Assessment) (contracts.Assessment, error) {
	others := slices.DeleteFunc(contracts.Assessments(), func(other contracts.Assessment) bool { return other == rejected })
	var menu []string
	for i, other := range others {
		menu = append(menu, fmt.Sprintf("[%d] %s", i+1, other))
	}
	for {
		line, err := l.ask(ctx, "It should be "+strings.Join(menu, " ")+":")
		for i, other := range others {
			if line == fmt.Sprint(i+1) || strings.EqualFold(line, string(other)) {
				return other, nil
			}
		}
		if err != nil || line == "q" {
			return "", errQuit
		}
	}
}
