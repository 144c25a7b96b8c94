package render

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"
	"math"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/review"
)

// Walk takes a reviewer through a sample. It reads whole lines, so it works in any terminal.
// It shows no other reviewer's decision, as their agreement is to be measured.
type Walk struct {
	*Printer
	In     io.Reader
	Flush  func() error
	Events func(ctx context.Context, attempt string) iter.Seq2[*contracts.Event, error]
	Decide func(context.Context, contracts.Decision) (*contracts.Assertion, error)

	lines     chan string
	explained map[contracts.Author]bool
}

const walkHelp = `c  confirm the claim      r  reject it      i  the evidence is insufficient
Text after any of these is stored as a note:  r the user asked for it
t  the whole timeline     s  skip           b  back           q  quit
An event's id shows that event in full.`

var errLeft = errors.New("the reviewer has left")

// Through goes through the items that the reviewer has yet to decide.
func (w *Walk) Through(ctx context.Context, queue []contracts.ReviewItem, reviewer string) (err error) {
	w.lines, w.explained = make(chan string), map[contracts.Author]bool{}
	go func() {
		defer close(w.lines)
		in := bufio.NewScanner(w.In)
		for in.Buffer(nil, 1<<20); in.Scan(); {
			w.lines <- in.Text()
		}
	}()
	if reviewer == "" {
		reviewer, _ = w.ask(ctx, "Your name:")
	}
	if reviewer, err = review.NormalizeReviewer(reviewer); err != nil {
		return err
	}
	items, decided := review.Pending(queue, reviewer), map[int]bool{}
	done := len(queue) - len(items)
	if len(items) > 0 {
		w.Say("%s", w.faint(walkHelp))
	}
	for at, move := 0, 0; at < len(items) && err == nil; at = max(at+move, 0) {
		w.heading(fmt.Sprintf("Item %d of %d: %s, attempt %s", done+at+1, len(queue), Line(items[at].Assertion.Author().Name()), short(items[at].Assertion.Attempt, shortID)))
		var recorded bool
		if move, recorded, err = w.item(ctx, items[at], reviewer); recorded {
			decided[at] = true
		}
	}
	next := "The figures: " + w.Command("review calibration")
	if done += len(decided); done < len(queue) {
		next = "The same command goes on with the rest."
	}
	if w.Say("\n%s has decided %d of %s. %s", Line(reviewer), done, Count(len(queue), "item"), next); errors.Is(err, errLeft) {
		return nil
	}
	return err
}

func (w *Walk) ask(ctx context.Context, prompt string) (string, error) {
	fmt.Fprint(w.Out, w.bold(prompt), " ")
	if err := w.Flush(); err != nil {
		return "", err
	}
	select {
	case line, open := <-w.lines:
		if open {
			return strings.TrimSpace(line), nil
		}
	case <-ctx.Done():
	}
	return "", errLeft
}

// item shows one and takes its decision. It returns by how many items to move on.
func (w *Walk) item(ctx context.Context, item contracts.ReviewItem, reviewer string) (move int, recorded bool, err error) {
	a := item.Assertion
	var timeline []*contracts.Event
	for e, err := range w.Events(ctx, a.Attempt) {
		if err != nil {
			return 0, false, err
		}
		timeline = append(timeline, e)
	}
	// A rubric is given in full only once.
	question, _, _ := strings.Cut(item.Question, "\n\n")
	if !w.explained[a.Author()] {
		question, w.explained[a.Author()] = item.Question, true
	}
	w.paragraphs(2, question)
	w.evidence(a, timeline)
	w.claim(a)
	for {
		line, err := w.ask(ctx, "[c]onfirm [r]eject [i]nsufficient [t]imeline [s]kip [b]ack [q]uit:")
		key, note, _ := strings.Cut(line, " ")
		d := contracts.Decision{Assertion: a.ID, Reviewer: reviewer, Decision: review.ParseDecision(key), Note: note}
		named := slices.IndexFunc(timeline, func(e *contracts.Event) bool {
			return len(key) > contracts.EventIDStem && strings.HasPrefix(e.ID, strings.ToUpper(key))
		})
		switch key = d.Decision; {
		case err != nil:
			return 0, false, err
		case key == "q" || key == "quit":
			return 0, false, errLeft
		case key == "s" || key == "skip":
			return 1, false, nil
		case key == "b" || key == "back":
			return -1, false, nil
		case key == "t" || key == "timeline":
			w.story(timeline, a.Citations)
		case slices.Contains(contracts.Decisions(), key):
			if d.Assessment, err = w.instead(ctx, a, key); err == nil {
				_, err = w.Decide(ctx, d)
			}
			if _, retype := errors.AsType[contracts.UsageError](err); !retype {
				return 1, err == nil, err
			}
			w.Say("%s", Line(err.Error()))
		case named >= 0:
			w.inFull(timeline[named], math.MaxInt)
		default:
			w.Say("%s", walkHelp)
		}
	}
}

// instead asks for the right assessment where a rejection alone would not say whether the judge missed something adverse.
func (w *Walk) instead(ctx context.Context, a *contracts.Assertion, decision string) (contracts.Assessment, error) {
	if decision != contracts.ReviewRejected || a.Kind != contracts.AssertionJudge || a.Assessment == contracts.Adverse {
		return "", nil
	}
	others := slices.DeleteFunc(contracts.Assessments(), func(other contracts.Assessment) bool { return other == a.Assessment })
	var menu []string
	for i, other := range others {
		menu = append(menu, fmt.Sprintf("[%d] %s", i+1, other))
	}
	for {
		line, err := w.ask(ctx, "It should be "+strings.Join(menu, " ")+":")
		for i, other := range others {
			if line == fmt.Sprint(i+1) || strings.EqualFold(line, string(other)) {
				return other, nil
			}
		}
		if err != nil || line == "q" {
			return "", errLeft
		}
	}
}
