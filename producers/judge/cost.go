package judge

import (
	"cmp"
	"fmt"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/producers/judge/internal/backend"
)

// The rates at which a model without a price counts against the default cap, in US dollars
// for a million tokens. They are those of Claude Opus 4, which few models exceed.
const assumedInputRate, assumedOutputRate = 15, 75

// setCap decides which cap on spending applies, and what the user must be told about it.
func (p *Plan) setCap() error {
	job := p.judge.job
	model := p.prices.Find(job.Model)
	switch {
	case job.Backend == backend.Command && job.MaxUSD != nil:
		return contracts.Usagef("ebo cannot know what a command spends, so --max-usd would not hold; --limit bounds the number of questions")
	case job.Backend == backend.Command:
		p.CapNotice = "No cap on spend applies, as ebo cannot know what a command spends. --limit bounds the number of questions."
	case model == nil && job.MaxUSD != nil:
		return contracts.Usagef("the model %q has no price, so --max-usd would not hold; add one with 'ebo prices set FILE', or use --limit", job.Model)
	case model == nil && job.Limit > 0:
		p.CapNotice = fmt.Sprintf("No cap on spend applies, as the model %q has no price. --limit takes its place.", job.Model)
	case model == nil:
		p.MaxUSD = new(float64(DefaultMaxUSD))
		p.usesAssumedRates = true
		p.CapNotice = fmt.Sprintf("The model %q has no price, so the cap of $%d counts a million tokens as $%d in and $%d out. "+
			"Give it a price with 'ebo prices set FILE', or put --limit in the cap's place.",
			job.Model, DefaultMaxUSD, assumedInputRate, assumedOutputRate)
	case job.MaxUSD == nil:
		p.MaxUSD = new(float64(DefaultMaxUSD))
	default:
		p.MaxUSD = job.MaxUSD
	}
	if e := p.estimate(answerWithTokens(0, 0)); e.Partial && p.MaxUSD != nil {
		p.CapNotice = fmt.Sprintf("The charge may pass the cap, as the price of %q is only a lower bound: %s.", job.Model, e.Reason)
	}
	return nil
}

// explainCap says that the cap has no room for a request, and what the user can do.
func (p *Plan) explainCap(request *Request) string {
	remedy := "raise --max-usd, or run again"
	if p.usesAssumedRates {
		remedy = "that is at assumed rates, so give the model a price with 'ebo prices set FILE', use --limit, or run again"
	}
	if longest := p.judge.backend.MaxReplyTokens; longest > p.judge.job.MaxOutputTokens {
		remedy = fmt.Sprintf("this backend cannot keep a reply under %d tokens; %s", longest, remedy)
	}
	return fmt.Sprintf("the next question might cost $%.3g, which would pass the cap of $%v; %s", request.maxCost, *p.MaxUSD, remedy)
}

// answerWithTokens returns an answer with these token counts, and no use of a cache.
func answerWithTokens(input, output int64) contracts.Answer {
	none := contracts.Known(0)
	return contracts.Answer{Usage: contracts.Usage{Input: contracts.Known(input), CacheRead: none, CacheWrite: none, Output: contracts.Known(output)}}
}

// estimate prices an answer's tokens by the job's model. If that model has no price,
// as with an alias such as sonnet, it uses the model that answered.
func (p *Plan) estimate(answer contracts.Answer) prices.Estimate {
	model := p.judge.job.Model
	if p.prices.Find(model) == nil {
		model = answer.Model
	}
	return p.prices.Estimate(prices.Request{Model: model, Time: contracts.TimeOf(time.Now()), Usage: answer.Usage})
}

// cost is the estimate at list prices, or nil if there is none.
func (p *Plan) cost(answer contracts.Answer) *float64 {
	e := p.estimate(answer)
	if !e.Known || !answer.Usage.Input.Known || !answer.Usage.Output.Known || p.judge.job.Backend == backend.Command {
		return nil
	}
	return &e.USD
}

// cappedCost is what an answer's tokens count against the cap, or nil if they are not known.
func (p *Plan) cappedCost(answer contracts.Answer) *float64 {
	u, cost := answer.Usage, p.cost(answer)
	switch {
	case cost == nil && p.usesAssumedRates && u.Input.Known && u.Output.Known:
		return new((float64(u.Context().N)*assumedInputRate + float64(u.Output.N)*assumedOutputRate) / 1e6)
	case cost != nil && p.estimate(answer).Partial:
		// A bucket may lack a rate, so the whole prompt also counts as input.
		answer.Usage = answerWithTokens(u.Context().N, u.Output.N).Usage
		return new(max(*cost, p.estimate(answer).USD))
	}
	return cost
}

// maxCost is the most that a question with this many input tokens can count against the cap.
func (p *Plan) maxCost(input int64) float64 {
	b := p.judge.backend
	longest := int64(b.MaxReplyTokens)
	var most float64
	for earlier := range int64(1 + b.Continuations) {
		most += p.maxCostOfRequest(input+earlier*longest, longest)
	}
	return most
}

func (p *Plan) maxCostOfRequest(input, output int64) (most float64) {
	// A provider may write the prompt to its cache unasked, which can cost more than input.
	written := answerWithTokens(0, output)
	written.Usage.CacheWrite = contracts.Known(input)
	for _, answer := range []contracts.Answer{answerWithTokens(input, output), written} {
		if usd := p.cappedCost(answer); usd != nil {
			most = max(most, *usd)
		}
	}
	return most
}

// charge is what an answer counts against the cap. Where the provider may charge for
// more than it reported, that is the most that the question could cost.
func (p *Plan) charge(r *Request, answer contracts.Answer) float64 {
	reported := p.cappedCost(answer)
	switch {
	case reported == nil && isUnbilled(answer.Failure):
		return 0
	case reported == nil:
		return r.maxCost
	case answer.Failure == contracts.FailureTruncated && p.judge.backend.Continuations > 0,
		answer.Failure == contracts.FailureTimeout, answer.Failure == contracts.FailureProgram, answer.Failure == contracts.FailureProvider:
		return max(*reported, r.maxCost)
	}
	return *reported
}

// isUnbilled reports whether a failure means that the provider refused the request before a model saw it.
func isUnbilled(failure contracts.Failure) bool {
	return failure == contracts.FailureSetup || failure == contracts.FailureRateLimit
}

// addUSD adds what is known of two costs. The sum is nil only if both are.
func addUSD(x, y *float64) *float64 {
	if x == nil || y == nil {
		return cmp.Or(x, y)
	}
	return new(*x + *y)
}

func addTokens(x, y contracts.Usage) contracts.Usage {
	x.Input = x.Input.Plus(y.Input)
	x.CacheRead = x.CacheRead.Plus(y.CacheRead)
	x.CacheWrite = x.CacheWrite.Plus(y.CacheWrite)
	x.Output = x.Output.Plus(y.Output)
	return x
}
