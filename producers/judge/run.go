package judge

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"sync/atomic"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/judge/internal/backend"
	"github.com/ebo/ebo/streams"
)

// Summary is what a run did.
type Summary struct {
	Rubric    string              `json:"rubric"`
	Evaluator contracts.Evaluator `json:"evaluator"`
	Proposed  int                 `json:"proposed"`
	Abstained int                 `json:"abstained"`
	Failed    int                 `json:"failed"`
	// Skipped counts the skipped attempts by reason, and Left the attempts that the run did not reach.
	Skipped map[string]int `json:"skipped"`
	Left    int            `json:"left"`
	// Stopped says why the run ended early. It is empty if the run only reached the job's limit.
	Stopped string `json:"stopped,omitzero"`
	// EstimatedUSD is at list prices. Unpriced counts the judgments whose cost it lacks.
	EstimatedUSD *float64              `json:"estimatedUsd"`
	Unpriced     int                   `json:"unpriced"`
	Judgments    []*contracts.Judgment `json:"judgments"`
}

// maxUnanswered is how many questions in a row may get no reply before the run stops.
const maxUnanswered = 10

// run is the state of one [Plan.Run]. Other goroutines use only its plan, its budget and its finished count.
type run struct {
	*Plan
	Summary
	onJudgment func(*contracts.Judgment)
	results    chan result
	budget     budget
	// inFlight counts the questions under way, and unanswered the latest ones in a row that got no reply.
	inFlight, unanswered int
	finished             atomic.Uint64
	err                  error
}

// result is how one question ended.
type result struct {
	request *Request
	// judgment is nil if the question was interrupted, or if stop is set.
	judgment *contracts.Judgment
	// charge is what the question counts against the cap.
	charge float64
	// stop is the backend's reason to send no further question.
	stop error
	err  error
}

// Run sends the questions, and calls onJudgment with each judgment once that is in the log.
// It returns a summary even with an error. A failed judgment is not an error.
func (p *Plan) Run(ctx context.Context, log *streams.Log, onJudgment func(*contracts.Judgment)) (*Summary, error) {
	r := &run{Plan: p, onJudgment: onJudgment, results: make(chan result), budget: budget{limit: p.MaxUSD}, Summary: Summary{
		Rubric: p.judge.job.Rubric.ID, Evaluator: p.judge.Evaluator, Skipped: map[string]int{},
	}}
	stopProgress := r.startProgress(ctx)
	defer stopProgress()
	for request, err := range p.Requests(ctx, 0) {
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
		r.inFlight++
		go func() { r.results <- r.ask(ctx, log, request) }()
	}
	for r.inFlight > 0 {
		r.collect(<-r.results)
	}
	r.Left = p.Attempts - int(r.finished.Load())
	slices.SortFunc(r.Judgments, func(x, y *contracts.Judgment) int { return cmp.Compare(x.Attempt, y.Attempt) })
	return &r.Summary, cmp.Or(r.err, ctx.Err())
}

// admit waits until a request may be sent, and reserves its highest cost. It returns false if the run must stop instead.
func (r *run) admit(request *Request) bool {
	for r.Stopped == "" && r.err == nil {
		switch {
		case r.inFlight < r.judge.job.Parallel && r.budget.reserve(request):
			return true
		case r.inFlight > 0:
			r.collect(<-r.results)
		default:
			r.Stopped = r.explainCap(request)
		}
	}
	return false
}

// collect adds an ended question to the summary, and decides whether the run must stop.
func (r *run) collect(ended result) {
	r.inFlight--
	r.budget.release(ended.request, ended.charge)
	r.err = cmp.Or(r.err, ended.err)
	if ended.stop != nil {
		r.Stopped = cmp.Or(r.Stopped, ended.stop.Error())
	}
	j := ended.judgment
	if j == nil || ended.err != nil {
		return
	}
	r.finished.Add(1)
	r.add(j)
	switch {
	case j.Failure == contracts.FailureSetup:
		r.Stopped = cmp.Or(r.Stopped, "every question would fail alike: "+j.Problem)
	case backend.GotNoReply(j.Failure):
		r.unanswered++
		if r.unanswered >= maxUnanswered {
			r.Stopped = cmp.Or(r.Stopped, fmt.Sprintf("%d questions in a row got no reply: %s", maxUnanswered, j.Problem))
		}
	default:
		r.unanswered = 0
	}
	r.onJudgment(j)
}

func (s *Summary) add(j *contracts.Judgment) {
	s.Judgments = append(s.Judgments, j)
	switch j.Outcome {
	case contracts.OutcomeProposed:
		s.Proposed++
	case contracts.OutcomeAbstained:
		s.Abstained++
	case contracts.OutcomeFailed:
		s.Failed++
	}
	switch {
	case j.EstimatedUSD != nil:
		s.EstimatedUSD = addUSD(s.EstimatedUSD, j.EstimatedUSD)
	case !isUnbilled(j.Failure):
		s.Unpriced++
	}
}

// ask sends one question, and appends its judgment to the log.
func (r *run) ask(ctx context.Context, log *streams.Log, request *Request) result {
	question, err := r.judge.question(request)
	if err != nil {
		return result{request: request, err: err}
	}
	began := time.Now()
	answer, stop := r.judge.backend.Ask(ctx, question)
	// A retryable reply is discarded and requested once more, if the cap allows. The judgment has the cost of both.
	var discarded *contracts.Answer
	if answer.Retryable && r.budget.reserveRetry(request, r.charge(request, answer.Answer)) {
		discarded = new(answer.Answer)
		answer, stop = r.judge.backend.Ask(ctx, question)
	}
	if ctx.Err() != nil && (answer.Failure != "" || stop != nil) {
		return result{request: request}
	}
	if stop != nil {
		return result{request: request, stop: stop}
	}
	j := &contracts.Judgment{
		ID: request.judgmentID, Attempt: request.Attempt, Time: contracts.TimeOf(began), Rubric: r.judge.job.Rubric, Evaluator: r.judge.Evaluator,
		Request: request.Digest, EstimatedUSD: r.cost(answer.Answer), Seconds: time.Since(began).Round(time.Millisecond).Seconds(),
	}
	j.Evaluator.Build = cmp.Or(j.Evaluator.Build, storable(answer.Build, 100))
	applyAnswer(j, answer.Answer, request.Package)
	if j.Outcome == contracts.OutcomeFailed {
		j.ID = contracts.NewID()
	}
	if discarded != nil {
		j.Usage = addTokens(j.Usage, discarded.Usage)
		j.EstimatedUSD = addUSD(j.EstimatedUSD, r.cost(*discarded))
	}
	// A reply that has been paid for is kept, even if the user has interrupted meanwhile.
	ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), time.Minute)
	defer cancel()
	err = streams.Append(ctx, log, contracts.FactJudgment, j.Attempt, *j)
	return result{request: request, judgment: j, charge: r.charge(request, answer.Answer), err: err}
}

// startProgress reports progress at a fixed interval, as an answer may take minutes.
func (r *run) startProgress(ctx context.Context) (stop func()) {
	stopping, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		tick := time.Tick(250 * time.Millisecond)
		for {
			task := "judging"
			if r.judge.backend.IsWaiting() {
				task = "waiting, as the server asks"
			}
			streams.Report(ctx, streams.Progress{Task: task, Done: r.finished.Load(), Total: uint64(r.Attempts)})
			select {
			case <-tick:
			case <-stopping:
				return
			}
		}
	}()
	return func() {
		close(stopping)
		<-stopped
	}
}
