package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// Summary is what a run did.
type Summary struct {
	Rubric    string              `json:"rubric"`
	Evaluator contracts.Evaluator `json:"evaluator"`
	Proposed  int                 `json:"proposed"`
	Abstained int                 `json:"abstained"`
	Failed    int                 `json:"failed"`
	// Skipped counts attempts by reason, and Left those that the run did not come to.
	Skipped map[string]int `json:"skipped"`
	Left    int            `json:"left"`
	// Stopped says why the run ended early, unless that was its limit.
	Stopped string `json:"stopped,omitzero"`
	// EstimatedUSD is at list prices, and lacks the cost of as many judgments as are Unpriced.
	EstimatedUSD *float64              `json:"estimatedUsd"`
	Unpriced     int                   `json:"unpriced"`
	Judgments    []*contracts.Judgment `json:"judgments"`
}

// giveUpAfter is how many questions in a row may get no reply.
const giveUpAfter = 10

// run is the state of one [Plan.Run]. Only its own goroutine changes it.
type run struct {
	*Plan
	Summary
	each    func(*contracts.Judgment)
	results chan result
	// spent is what ended questions count against the cap, and held what those under way may cost.
	spent, held float64
	// overrun is the highest charge that was above its question's most. Any later one may cost as much.
	overrun              float64
	underWay, unanswered int
	finished             atomic.Uint64
	err                  error
}

type result struct {
	request *Request
	// judgment is nil if the question was interrupted.
	judgment *contracts.Judgment
	// charge is what it counts against the cap.
	charge float64
	err    error
}

// Run asks, and calls each with every judgment once that is in the log. It returns a
// summary even with an error. A failed judgment is no error.
func (p *Plan) Run(ctx context.Context, log *streams.Log, each func(*contracts.Judgment)) (*Summary, error) {
	r := &run{Plan: p, each: each, results: make(chan result), Summary: Summary{
		Rubric: p.judge.job.Rubric.ID, Evaluator: p.judge.Evaluator, Skipped: map[string]int{},
	}}
	defer r.showProgress(ctx)()
	for request, err := range p.Requests(ctx) {
		if err != nil {
			r.err = cmp.Or(r.err, err)
			break
		}
		if request.Skip != "" {
			r.Skipped[request.Skip]++
			r.finished.Add(1)
			continue
		}
		if !r.admit(request) || ctx.Err() != nil {
			break
		}
		r.underWay, r.held = r.underWay+1, r.held+request.most
		go func() { r.results <- p.ask(ctx, log, request) }()
	}
	for r.underWay > 0 {
		r.take(<-r.results)
	}
	r.Left = p.Attempts - int(r.finished.Load())
	slices.SortFunc(r.Judgments, func(x, y *contracts.Judgment) int { return cmp.Compare(x.Attempt, y.Attempt) })
	return &r.Summary, cmp.Or(r.err, ctx.Err())
}

// admit waits until a request may be sent, and reports whether it ever may. It is sent
// only if the cap would hold though it and all those under way cost the most that they can.
func (r *run) admit(request *Request) bool {
	affordable := func() bool {
		request.most = max(request.most, r.overrun)
		return r.MaxUSD == nil || r.spent+r.held+request.most <= *r.MaxUSD
	}
	for r.underWay > 0 && (r.underWay >= r.judge.job.Parallel || !affordable()) {
		r.take(<-r.results)
	}
	if r.Stopped == "" && !affordable() {
		remedy := "raise --max-usd, or run again"
		if r.assumed {
			remedy = "that is at assumed rates, so give the model a price with 'ebo prices set FILE', use --limit, or run again"
		}
		if longest := r.judge.backend.LongestReply; longest > r.judge.job.MaxOutputTokens {
			remedy = fmt.Sprintf("this backend cannot keep a reply under %d tokens; %s", longest, remedy)
		}
		r.Stopped = fmt.Sprintf("the next question might cost $%.3g, which would pass the cap of $%v; %s", request.most, *r.MaxUSD, remedy)
	}
	return r.Stopped == "" && r.err == nil
}

func (r *run) take(got result) {
	r.underWay, r.held, r.err = r.underWay-1, r.held-got.request.most, cmp.Or(r.err, got.err)
	r.spent += got.charge
	if got.charge > got.request.most {
		r.overrun = max(r.overrun, got.charge)
	}
	j := got.judgment
	if j == nil || got.err != nil {
		return
	}
	r.finished.Add(1)
	r.Judgments = append(r.Judgments, j)
	*map[contracts.Outcome]*int{contracts.OutcomeProposed: &r.Proposed, contracts.OutcomeAbstained: &r.Abstained, contracts.OutcomeFailed: &r.Failed}[j.Outcome]++
	switch {
	case j.EstimatedUSD != nil:
		r.EstimatedUSD = new(*cmp.Or(r.EstimatedUSD, new(0.0)) + *j.EstimatedUSD)
	case j.Failure != contracts.FailureSetup && j.Failure != contracts.FailureRateLimit:
		r.Unpriced++
	}
	switch j.Failure {
	case contracts.FailureSetup:
		r.Stopped = cmp.Or(r.Stopped, "every question would fail alike: "+j.Problem)
	case contracts.FailureRateLimit, contracts.FailureProvider, contracts.FailureProgram, contracts.FailureTimeout:
		if r.unanswered++; r.unanswered >= giveUpAfter {
			r.Stopped = cmp.Or(r.Stopped, fmt.Sprintf("%d questions in a row got no reply: %s", giveUpAfter, j.Problem))
		}
	default:
		r.unanswered = 0
	}
	r.each(j)
}

func (p *Plan) ask(ctx context.Context, log *streams.Log, request *Request) result {
	question, err := p.judge.question(request)
	if err != nil {
		return result{request: request, err: err}
	}
	began := time.Now()
	answer := p.judge.backend.Ask(ctx, question)
	if answer.Failure != "" && ctx.Err() != nil {
		return result{request: request}
	}
	j := &contracts.Judgment{
		ID: request.id, Attempt: request.Attempt, Time: contracts.TimeOf(began), Rubric: p.judge.job.Rubric, Evaluator: p.judge.Evaluator,
		Request: request.Digest, EstimatedUSD: p.cost(answer), Seconds: time.Since(began).Round(time.Millisecond).Seconds(),
	}
	j.Evaluator.Build = cmp.Or(j.Evaluator.Build, storable(answer.Build, 100))
	if settle(j, answer, request.Package); j.Outcome == contracts.OutcomeFailed {
		j.ID = contracts.NewID()
	}
	// A reply that has been paid for is kept, even if the user has interrupted meanwhile.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	return result{request, j, p.charge(request, answer), streams.Append(ctx, log, contracts.FactJudgment, j.Attempt, *j)}
}

// showProgress reports at a steady pace, as an answer may take minutes. The function that it returns ends that.
func (r *run) showProgress(ctx context.Context) func() {
	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for tick := time.Tick(250 * time.Millisecond); ; {
			streams.Report(ctx, streams.Progress{Task: "judging", Done: r.finished.Load(), Total: uint64(r.Attempts)})
			select {
			case <-tick:
			case <-stop:
				return
			}
		}
	}()
	return func() {
		close(stop)
		<-stopped
	}
}
