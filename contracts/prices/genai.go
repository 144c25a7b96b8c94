package prices

import (
	"cmp"
	"maps"
	"reflect"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// The types follow prices/new_data/v2/data.schema.json of pydantic/genai-prices. Its
// first version and its slim files have fewer fields.

type genaiProvider struct {
	ID string `json:"id"`
	// ModelMatch holds for the names that mean this provider without a route.
	ModelMatch genaiMatch   `json:"model_match"`
	Models     []genaiModel `json:"models"`
}

type genaiModel struct {
	ID         string        `json:"id"`
	Match      genaiMatch    `json:"match"`
	Prices     genaiSchedule `json:"prices"`
	Variants   []genaiEntry  `json:"price_variants"`
	Deprecated bool          `json:"deprecated"`
}

type genaiMatch struct {
	Equals     string       `json:"equals"`
	StartsWith string       `json:"starts_with"`
	Contains   string       `json:"contains"`
	Or         []genaiMatch `json:"or"`
}

// genaiSchedule is one set of prices, or a list in which the last entry that applies counts.
type genaiSchedule []genaiEntry

type genaiEntry struct {
	Constraint struct {
		StartDate string `json:"start_date"`
		StartTime string `json:"start_time"`
	} `json:"constraint"`
	// When is set in a variant, whose prices replace the standard ones that they name.
	When struct {
		Processing  string `json:"processing"`
		ServiceTier string `json:"service_tier"`
	} `json:"when"`
	Prices genaiPrices `json:"prices"`
}

type genaiPrices struct {
	Input          *genaiPrice `json:"input_mtok"`
	CacheRead      *genaiPrice `json:"cache_read_mtok"`
	CacheWrite     *genaiPrice `json:"cache_write_mtok"`
	CacheWriteHour *genaiPrice `json:"cache_write_1h_mtok"`
	Output         *genaiPrice `json:"output_mtok"`
	Reasoning      *genaiPrice `json:"output_reasoning_mtok"`
	Audio          *genaiPrice `json:"output_audio_mtok"`
	WebSearches    *genaiPrice `json:"web_searches_kcount"`
	Requests       *genaiPrice `json:"requests_kcount"`
}

// genaiPrice is a number, or a base with prices for prompts of more than Start tokens.
type genaiPrice struct {
	Base  float64 `json:"base"`
	Tiers []struct {
		Start int64   `json:"start"`
		Price float64 `json:"price"`
	} `json:"tiers"`
}

func (s *genaiSchedule) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '[' {
		return json.UnmarshalDecode(d, (*[]genaiEntry)(s))
	}
	*s = make(genaiSchedule, 1)
	return json.UnmarshalDecode(d, &(*s)[0].Prices)
}

func (p *genaiPrice) UnmarshalJSONFrom(d *jsontext.Decoder) error {
	if d.PeekKind() == '{' {
		type tiered genaiPrice
		return json.UnmarshalDecode(d, (*tiered)(p))
	}
	return json.UnmarshalDecode(d, &p.Base)
}

func parseGenAIPrices(data []byte) (*Published, error) {
	published := &Published{Name: "genai-prices", Source: "https://github.com/pydantic/genai-prices"}
	var providers []genaiProvider
	if err := json.Unmarshal(data, &providers); err != nil {
		return published, err
	}
	for _, provider := range providers {
		for _, listed := range provider.Models {
			model := listed.model()
			// The table's "regional." stands for any of Bedrock's prefixes for a region.
			name, regional := strings.CutPrefix(model.Name, "regional.")
			if regional {
				model.Name = name
				published.regional = append(published.regional, model)
				continue
			}
			published.listings = append(published.listings, listing{Model: model, provider: provider.ID, direct: provider.owns(model.Name), forAgents: listed.forAgents()})
		}
	}
	return published, nil
}

// owns reports whether a name without a route means this provider's model.
func (p *genaiProvider) owns(name string) bool {
	switch p.ID {
	case "aws":
		return true // Bedrock's ids start with the vendor, as nobody else's do
	case "zhipuai":
		return false // these are Z.ai's models at their prices in China, converted
	}
	return slices.Contains(makers, p.ID) || p.ModelMatch.matches(strings.ToLower(name))
}

func (g *genaiModel) forAgents() bool {
	return !g.Deprecated && !strings.Contains(g.ID, "image") && slices.ContainsFunc(g.Prices, func(e genaiEntry) bool {
		return e.Prices.CacheRead != nil && e.Prices.Audio == nil
	})
}

func (g *genaiModel) model() Model {
	model := Model{Name: g.ID, Aliases: g.Match.names()}
	// The prices from each day on. The first have no day.
	from := map[string]genaiPrices{}
	var hourly []TokenRates
	for _, entry := range g.Prices {
		if entry.Constraint.StartTime != "" {
			hourly = append(hourly, entry.Prices.rates())
			model.LowerBound = byHour
		} else {
			from[entry.Constraint.StartDate] = entry.Prices
		}
	}
	for i, day := range slices.Sorted(maps.Keys(from)) {
		listed, previous := from[day], model.TokenRates
		model.TokenRates, model.WebSearch = listed.rates(), listed.WebSearches.at(0)
		for _, rates := range hourly {
			if rates.usable() && model.usable() && *rates.Input < *model.Input {
				model.TokenRates = rates
			}
		}
		if i > 0 && !reflect.DeepEqual(previous, model.TokenRates) {
			model.Earlier = append(model.Earlier, Period{Before: day, TokenRates: previous})
		}
		if listed.Requests != nil {
			model.LowerBound = perRequest
		} else if listed.Reasoning != nil && listed.Output != nil && listed.Reasoning.Base > listed.Output.Base {
			model.LowerBound = dearReasoning
		}
	}
	for _, variant := range g.Variants {
		variant.addTier(&model)
	}
	return model
}

// addTier compares a variant with the standard rates of its first day. That day is when
// the table checked the variant, so the factor holds for earlier requests too.
func (variant *genaiEntry) addTier(model *Model) {
	name := cmp.Or(variant.When.Processing, variant.When.ServiceTier)
	if name == "" || name == "default" {
		return
	}
	standard := model.Rates
	if day := variant.Constraint.StartDate; day != "" {
		standard = model.ratesOf(model.periodOn(day)).Rates
	}
	rates := variant.Prices.at(0)
	rates.fill(standard)
	model.deriveTier(name, rates, standard)
}

func (p *genaiPrices) rates() TokenRates {
	var thresholds []int64
	for _, price := range []*genaiPrice{p.Input, p.CacheRead, p.CacheWrite, p.CacheWriteHour, p.Output} {
		if price != nil {
			for _, tier := range price.Tiers {
				thresholds = append(thresholds, tier.Start)
			}
		}
	}
	slices.Sort(thresholds)
	rates := TokenRates{Rates: p.at(0)}
	for _, above := range slices.Compact(thresholds) {
		if above > 0 {
			rates.LongContext = append(rates.LongContext, LongContext{Above: above, Rates: p.at(above)})
		}
	}
	return rates
}

func (p *genaiPrices) at(above int64) Rates {
	return Rates{
		Input: p.Input.at(above), CacheRead: p.CacheRead.at(above), CacheWrite: p.CacheWrite.at(above),
		CacheWriteHour: p.CacheWriteHour.at(above), Output: p.Output.at(above),
	}
}

// at returns the price for a prompt just above a size.
func (p *genaiPrice) at(above int64) *float64 {
	if p == nil {
		return nil
	}
	price := p.Base
	for _, tier := range p.Tiers {
		if tier.Start <= above {
			price = tier.Price
		}
	}
	return &price
}

var wholeName = regexp.MustCompile(`\w$`)

// names returns the whole names that a match spells out. Nothing that merely starts alike is taken.
func (m *genaiMatch) names() (names []string) {
	if name := cmp.Or(m.Equals, m.StartsWith, m.Contains); wholeName.MatchString(name) {
		names = append(names, name)
	}
	for _, clause := range m.Or {
		names = append(names, clause.names()...)
	}
	return names
}

// matches tests a name in lower case. A regular expression matches none: they are not in Go's syntax.
func (m *genaiMatch) matches(name string) bool {
	return m.Equals != "" && name == strings.ToLower(m.Equals) ||
		m.StartsWith != "" && strings.HasPrefix(name, strings.ToLower(m.StartsWith)) ||
		m.Contains != "" && strings.Contains(name, strings.ToLower(m.Contains)) ||
		slices.ContainsFunc(m.Or, func(clause genaiMatch) bool { return clause.matches(name) })
}
