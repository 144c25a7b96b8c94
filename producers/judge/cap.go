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
	if e := p.estimate(usageOf(0, 0)); e.Partial && p.MaxUSD != nil {
		p.CapNotice = fmt.Sprintf("The charge may pass the cap, as the price of %q is only a lower bound: %s.", job.Model, e.Reason)
	}
	return nil
}

// usageOf is that of a request that reads nothing from a cache, and writes nothing to one.
func usageOf(input, output int64) contracts.Usage {
	return contracts.Usage{Input: contracts.Known(input), CacheRead: contracts.Known(0), CacheWrite: contracts.Known(0), Output: contracts.Known(output)}
}

func (p *Plan) estimate(u contracts.Usage) prices.Estimate {
	return p.prices.Estimate(prices.Request{Model: p.judge.job.Model, Time: contracts.TimeOf(time.Now()), Usage: u})
}

// cost is the estimate at list prices, or nil if there is none.
func (p *Plan) cost(u contracts.Usage) *float64 {
	e := p.estimate(u)
	if !e.Known || !u.Input.Known || !u.Output.Known || p.judge.job.Backend == backend.Command {
		return nil
	}
	return &e.USD
}

// counted is what some usage counts against the cap, or nil if that is not known.
func (p *Plan) counted(u contracts.Usage) *float64 {
	if !p.assumed || !u.Input.Known || !u.Output.Known {
		return p.cost(u)
	}
	return new((float64(u.Context().N)*assumedInput + float64(u.Output.N)*assumedOutput) / 1e6)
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
	written := usageOf(0, output)
	written.CacheWrite = contracts.Known(input)
	for _, u := range []contracts.Usage{usageOf(input, output), written} {
		if usd := p.counted(u); usd != nil {
			most = max(most, *usd)
		}
	}
	return most
}

// charge is what an answer counts against the cap. Where the provider may charge for
// more than it reported, that is the most that the question could cost.
func (p *Plan) charge(r *Request, answer *contracts.Answer) float64 {
	reported := p.counted(answer.Usage)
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
