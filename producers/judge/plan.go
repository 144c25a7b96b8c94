package judge

import (
	"context"
	"iter"
	"slices"
	"strconv"
	"sync"

	"github.com/nats-io/nats.go"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/producers/judge/internal/backend"
	"github.com/ebo/ebo/producers/judge/internal/evidence"
	"github.com/ebo/ebo/streams"
)

// The reasons for skipping an attempt.
const (
	SkipDone    = "already judged"
	skipRunning = "still running"
	skipEmpty   = "nothing to show"
)

// Request is the question about one attempt.
type Request struct {
	Attempt   string `json:"attempt"`
	Evaluator string `json:"evaluator"`
	// Skip, unless empty, is the reason why the request is not sent.
	Skip   string `json:"skip,omitzero"`
	Digest string `json:"request"`
	// InputTokens is a guess from the size, and EstimatedUSD null for a model without a price.
	InputTokens  int64             `json:"estimatedInputTokens"`
	EstimatedUSD *float64          `json:"estimatedUsd"`
	Package      *evidence.Package `json:"package"`
	// Message is the package as a model gets it.
	Message string `json:"-"`

	// judgmentID is the id that its judgment gets, unless the judgment fails.
	judgmentID string
	// maxCost is the most that it can count against the cap.
	maxCost float64
}

// Plan holds the attempts of a job, with their earlier judgments and the cap on spending.
type Plan struct {
	// MaxUSD is the cap in force, if any. CapNotice says why there is none, or why it is not exact.
	MaxUSD    *float64
	CapNotice string
	// Attempts counts the attempts that pass the filter.
	Attempts int

	judge     *Judge
	conn      *nats.Conn
	prices    *prices.Table
	rows      []*contracts.Attempt
	histories map[string]history
	// usesAssumedRates says that the cap counts tokens at assumed rates, as the model has no price.
	usesAssumedRates bool
}

// history summarizes an evaluator's earlier answers about one attempt.
type history struct {
	answers int
	// currentRequest is the digest of the request that the latest answer was to. It is empty if that answer is stale.
	currentRequest string
}

// Plan asks the views for the attempts, and sends nothing to the judge. The plan goes on using the connection.
func (j *Judge) Plan(ctx context.Context, conn *nats.Conn) (p *Plan, err error) {
	p = &Plan{judge: j, conn: conn, histories: map[string]history{}}
	if p.prices, err = streams.One(ctx, conn, query.Prices, struct{}{}); err != nil {
		return nil, err
	}
	if err := p.setCap(); err != nil {
		return nil, err
	}
	for row, err := range streams.Ask(ctx, conn, query.Attempts, j.job.Filter) {
		if err != nil {
			return nil, err
		}
		p.rows = append(p.rows, row)
		p.Attempts++
	}
	return p, p.loadHistory(ctx)
}

// loadHistory reads what the evaluator has already answered.
func (p *Plan) loadHistory(ctx context.Context) error {
	// A filter by findings would list only those findings, and so hide the stale proposals.
	filter := p.judge.job.Filter
	stale := map[string]bool{}
	filter.Findings = nil
	for a, err := range streams.Ask(ctx, p.conn, query.Assertions, filter) {
		if err != nil {
			return err
		}
		if a.Stale {
			stale[a.ID] = true
		}
	}
	for earlier, err := range streams.Ask(ctx, p.conn, query.Judgments, filter) {
		if err != nil {
			return err
		}
		if earlier.Author() == p.judge.author() && earlier.Outcome != contracts.OutcomeFailed {
			updated := history{answers: p.histories[earlier.Attempt].answers + 1}
			if !stale[earlier.ID] {
				updated.currentRequest = earlier.Request
			}
			p.histories[earlier.Attempt] = updated
		}
	}
	return nil
}

// Requests yields a request for each attempt, oldest first. It builds up to ahead packages before the caller asks for them.
func (p *Plan) Requests(ctx context.Context, ahead int) iter.Seq2[*Request, error] {
	return func(yield func(*Request, error) bool) {
		ctx, cancel := context.WithCancel(ctx)
		defer cancel()
		var started []func() (*Request, error)
		asked := 0
		for i := range p.rows {
			for _, row := range p.rows[i+len(started) : min(i+1+ahead, len(p.rows))] {
				build := sync.OnceValues(func() (*Request, error) { return p.request(ctx, row) })
				go func() { _, _ = build() }()
				started = append(started, build)
			}
			r, err := started[0]()
			started = slices.Delete(started, 0, 1)
			if err == nil && r.Skip == "" {
				asked++
			}
			atLimit := asked > 0 && asked == p.judge.job.Limit
			if !yield(r, err) || err != nil || atLimit {
				return
			}
		}
	}
}

func (p *Plan) request(ctx context.Context, row *contracts.Attempt) (*Request, error) {
	j := p.judge
	earlier := p.histories[row.ID]
	detail, err := streams.One(ctx, p.conn, query.Attempt, row.ID)
	if err != nil {
		return nil, err
	}
	scrubber := evidence.NewScrubber(row)
	if err := scrubber.LearnAttempt(streams.Ask(ctx, p.conn, query.Export, export.TextsOf(row.ID))); err != nil {
		return nil, err
	}
	events := streams.Ask(ctx, p.conn, query.Events, query.EventsRequest{Filter: contracts.Filter{Attempt: row.ID}})
	shown, err := evidence.Build(row, detail.Capabilities, scrubber, events, j.job.MaxPackageBytes)
	if err != nil {
		return nil, err
	}
	data := shown.JSON()
	r := &Request{Attempt: row.ID, Evaluator: j.Evaluator.ID, Digest: digest([]byte(j.Evaluator.ID), data), Package: shown, Message: enclose(data)}
	// The id is derived, so that two commands which send the same question at once make one assertion.
	r.judgmentID = contracts.DeriveID("judgment", row.ID, r.Digest, strconv.Itoa(earlier.answers))
	switch {
	case row.Qualification == contracts.Unqualified:
		r.Skip = string(contracts.Unqualified)
	case row.Derived != nil && row.Derived.Class == contracts.SharePublic:
		r.Skip = "from a public bundle, without text"
	case row.State == contracts.StateRunning:
		r.Skip = skipRunning
	case len(shown.Events) == 0:
		r.Skip = skipEmpty
	case earlier.currentRequest == r.Digest && !j.job.Repeat:
		r.Skip = SkipDone
	}
	// JSON full of ids and code has about three bytes to a token, and rarely fewer than two.
	const usualOutput = 1000
	size := int64(len(j.Instructions) + len(r.Message))
	r.InputTokens = size / 3
	r.maxCost = p.maxCost(size / 2)
	r.EstimatedUSD = p.cost(answerWithTokens(r.InputTokens, min(usualOutput, int64(j.job.MaxOutputTokens))))
	return r, nil
}

// question converts a request to the form that a backend takes.
func (j *Judge) question(r *Request) (q *backend.Request, err error) {
	q = &backend.Request{Question: contracts.Question{
		Instructions: j.Instructions, Evidence: r.Message, Model: j.job.Model, Effort: j.job.Effort, MaxOutputTokens: j.job.MaxOutputTokens,
	}}
	if !j.job.NoSchema {
		q.Schema = replySchema
	}
	if j.job.Backend == backend.Command {
		q.Input, err = streams.Encode(struct {
			Rubric            contracts.Rubric `json:"rubric"`
			Instructions      string           `json:"instructions"`
			*evidence.Package `json:",inline"`
		}{j.job.Rubric, j.Instructions, r.Package})
		q.Input = append(q.Input, '\n')
	}
	return q, err
}
