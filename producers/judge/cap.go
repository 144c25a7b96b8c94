package judge

import (
	"fmt"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/producers/judge/internal/backend"
)

// The rates at which a model without a price counts against the default cap, in US dollars
// for a million tokens. They are those of Claude Opus 4, which few models exceed.
const assumedInput, assumedOutput = 15, 75

// setCap settles the cap in force, and what the user must be told of it.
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
		p.MaxUSD, p.assumed = new(float64(DefaultMaxUSD)), true
		p.CapNotice = fmt.Sprintf("The model %q has no price, so the cap of $%d counts a million tokens as $%d in and $%d out. "+
			"Give it a price with 'ebo prices set FILE', or put --limit in the cap's place.", job.Model, DefaultMaxUSD, assumedInput, assumedOutput)
	case job.MaxUSD == nil:
		p.MaxUSD = new(float64(DefaultMaxUSD))
	default:
		p.MaxUSD = job.MaxUSD
	}
	if e := p.estimate(answerOf(0, 0)); e.Partial && p.MaxUSD != nil {
		p.CapNotice = fmt.Sprintf("The charge may pass the cap, as the price of %q is only a lower bound: %s.", job.Model, e.Reason)
	}
	return nil
}

// answerOf returns an answer with so many tokens, none of them read from a cache or written to one.
func answerOf(input, output int64) contracts.Answer {
	none := contracts.Known(0)
	return contracts.Answer{Usage: contracts.Usage{Input: contracts.Known(input), CacheRead: none, CacheWrite: none, Output: contracts.Known(output)}}
}

// estimate prices an answer's tokens by the job's model. If that has no price, as an alias
// such as sonnet has none, it takes the model that answered.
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

// counted is what an answer's tokens count against the cap, or nil if they are not known.
func (p *Plan) counted(answer contracts.Answer) *float64 {
	u, cost := answer.Usage, p.cost(answer)
	switch {
	case cost == nil && p.assumed && u.Input.Known && u.Output.Known:
		return new((float64(u.Context().N)*assumedInput + float64(u.Output.N)*assumedOutput) / 1e6)
	case cost != nil && p.estimate(answer).Partial:
		// A bucket may lack a rate, so the whole prompt also counts as input.
		answer.Usage = answerOf(u.Context().N, u.Output.N).Usage
		return new(max(*cost, p.estimate(answer).USD))
	}
	return cost
}

// most is the most that a question with so many tokens can count against the cap.
func (p *Plan) most(input int64) float64 {
	b := p.judge.backend
	longest := int64(b.LongestReply)
	most := p.mostOfRequest(input, longest)
	if b.Continues {
		most += p.mostOfRequest(input+longest, longest)
	}
	return most
}

func (p *Plan) mostOfRequest(input, output int64) (most float64) {
	// A provider may write the prompt to its cache unasked, which can cost more than input.
	written := answerOf(0, output)
	written.Usage.CacheWrite = contracts.Known(input)
	for _, answer := range []contracts.Answer{answerOf(input, output), written} {
		if usd := p.counted(answer); usd != nil {
			most = max(most, *usd)
		}
	}
	return most
}

// charge is what an answer counts against the cap. Where the provider may charge for
// more than it reported, that is the most that the question could cost.
func (p *Plan) charge(r *Request, answer contracts.Answer) float64 {
	reported := p.counted(answer)
	switch {
	case reported == nil && (answer.Failure == contracts.FailureSetup || answer.Failure == contracts.FailureRateLimit):
		return 0
	case reported == nil:
		return r.most
	case answer.Failure == contracts.FailureTruncated && p.judge.backend.Continues,
		answer.Failure == contracts.FailureTimeout, answer.Failure == contracts.FailureProgram, answer.Failure == contracts.FailureProvider:
		return max(*reported, r.most)
	}
	return *reported
}
