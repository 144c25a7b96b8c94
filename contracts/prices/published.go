package prices

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// Published is a public table of prices: Pydantic's genai-prices, or LiteLLM's.
type Published struct {
	// Name is the table's, and Source its address.
	Name, Source string

	listings []listing
	// regional holds what Bedrock charges in one region, under Bedrock's names.
	regional []Model
}

// listing is one provider's price for a model. It has no date and no source.
type listing struct {
	Model
	provider string
	// direct says that the name alone means this provider's model. Any other listing
	// is found only by its route, so that a reseller never sets a maker's price.
	direct bool
	// forAgents says that the model writes only text, has a cache, and is not deprecated.
	forAgents bool
}

// makers are the providers that sell their own models, as either table names them. Where
// two list one name, as Google does Claude's, the earlier has it.
var makers = []string{
	"anthropic", "openai", "deepseek", "x-ai", "xai", "moonshotai", "moonshot", "minimax", "zai",
	"mistral", "dashscope", "google", "gemini", "cursor",
}

// rank orders the providers that may list one name.
func rank(provider string) int {
	if i := slices.Index(makers, provider); i >= 0 {
		return i
	}
	return len(makers)
}

// parsePublished returns nil for data that does not look like a published table.
func parsePublished(path string, data []byte) (*Published, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return nil, fmt.Errorf("%s is not text: %w", path, err)
	}
	var published *Published
	switch start := bytes.TrimSpace(data); {
	case bytes.HasPrefix(start, []byte("[")):
		published, err = parseGenAIPrices(data)
	case bytes.HasPrefix(start, []byte("{")) && (bytes.Contains(data, []byte(`"litellm_provider"`)) || bytes.Contains(data, []byte(`"input_cost_per_token"`))):
		published, err = parseLiteLLM(data)
	default:
		return nil, nil
	}
	if err != nil {
		return nil, describeJSONError(path, published.Name, data, err)
	}
	published.listings = slices.DeleteFunc(published.listings, func(l listing) bool { return !l.usable() })
	if len(published.listings) == 0 {
		return nil, fmt.Errorf("%s looks like the table of %s, but has no model with a price for input and output", path, published.Name)
	}
	// A model comes before its snapshots, whose names are longer.
	slices.SortStableFunc(published.listings, func(x, y listing) int {
		return cmp.Or(cmp.Compare(rank(x.provider), rank(y.provider)), cmp.Compare(len(x.Name), len(y.Name)))
	})
	return published, nil
}

func describeJSONError(path, table string, data []byte, err error) error {
	line := func(offset int64) int { return 1 + bytes.Count(data[:min(offset, int64(len(data)))], []byte("\n")) }
	if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
		return fmt.Errorf("%s:%d: the table of %s is damaged or cut short (%w); download it again", path, line(syntax.ByteOffset), table, syntax.Err)
	}
	if shape, ok := errors.AsType[*json.SemanticError](err); ok {
		return fmt.Errorf("%s:%d: the value at %.200q is not as in the table of %s", path, line(shape.ByteOffset), shape.JSONPointer, table)
	}
	return fmt.Errorf("%s: %w", path, err)
}

// usable leaves out what has no price by the token. The tables write nothing, zero or a
// negative number where they know none, so a listing is never taken to be free.
func (l *listing) usable() bool {
	for period := range len(l.Earlier) + 1 {
		rates := l.ratesOf(period)
		if !rates.usable() || slices.ContainsFunc(rates.LongContext, func(long LongContext) bool { return !long.usable() }) {
			return false
		}
	}
	return fold(l.Name) != ""
}

func (r *Rates) usable() bool {
	for _, rate := range r.each() {
		if *rate != nil && !isPrice(**rate) {
			return false
		}
	}
	return r.Input != nil && r.Output != nil && *r.Input+*r.Output > 0
}

// deriveTier adds a tier whose rates are the standard ones times one factor. Any other cannot be expressed.
func (m *Model) deriveTier(name string, rates, standard Rates) {
	if factor := commonFactor(rates, standard); factor != nil {
		m.setTier(name, *factor)
	}
}

func (m *Model) setTier(name string, factor float64) {
	if m.Tiers == nil {
		m.Tiers = map[string]float64{}
	}
	m.Tiers[strings.ToLower(name)] = factor
}

// commonFactor returns what the rates are a multiple of base by, or nil if they differ in that.
func commonFactor(rates, base Rates) *float64 {
	if !rates.usable() || !base.usable() {
		return nil
	}
	// Price lists round small rates: half of 0.25 is given as 0.13.
	const rounding = 0.05
	factor := *rates.Output / *base.Output
	if !isFactor(factor) || !rates.agree(base, factor, rounding) {
		return nil
	}
	return new(round(factor, 4))
}

// agree reports whether each rate that both have is the other's times a factor, within a relative tolerance.
func (r Rates) agree(other Rates, factor, tolerance float64) bool {
	others := other.each()
	for i, rate := range r.each() {
		if x, y := *rate, *others[i]; x != nil && y != nil && math.Abs(*x-*y*factor) > *x*tolerance {
			return false
		}
	}
	return true
}

// fill takes from the other each rate that r lacks.
func (r *Rates) fill(other Rates) {
	others := other.each()
	for i, rate := range r.each() {
		*rate = cmp.Or(*rate, *others[i])
	}
}

// round keeps some significant digits.
func round(n float64, digits int) float64 {
	rounded, _ := strconv.ParseFloat(strconv.FormatFloat(n, 'g', digits, 64), 64)
	return rounded
}

// Why a published price is a lower bound.
const (
	byHour        = "the rates depend on the hour, and the lowest are used"
	perRequest    = "a fee for each request is left out"
	dearReasoning = "reasoning costs more than other output"
)
