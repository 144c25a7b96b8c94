package prices

import (
	"cmp"
	"maps"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

// litellmEntry is a value of LiteLLM's model_prices_and_context_window.json. Thresholds and
// tiers are parts of its keys, as in input_cost_per_token_above_200k_tokens_priority.
type litellmEntry map[string]any

var litellmThreshold = regexp.MustCompile(`^input_cost_per_token_above_([1-9]\d{0,5})k_tokens$`)

func parseLiteLLM(data []byte) (*Published, error) {
	published := &Published{Name: "LiteLLM", Source: "https://github.com/BerriAI/litellm"}
	var entries map[string]any
	// The file is edited by hand, and Python takes the last of two equal keys.
	if err := json.Unmarshal(data, &entries, jsontext.AllowDuplicateNames(true)); err != nil {
		return published, err
	}
	for _, key := range slices.Sorted(maps.Keys(entries)) {
		entry := litellmObject(entries[key])
		if !slices.Contains([]string{"chat", "responses", "completion", ""}, entry.text("mode")) {
			continue
		}
		l := listing{Model: entry.model()}
		l.forAgents = l.CacheRead != nil && entry["output_cost_per_audio_token"] == nil && entry["output_cost_per_image"] == nil
		route, name, routed := strings.Cut(key, "/")
		if routed {
			l.Name, l.provider, l.direct = name, route, slices.Contains(makers, route)
		} else {
			l.Name, l.provider, l.direct = key, entry.text("litellm_provider"), true
		}
		published.listings = append(published.listings, l)
	}
	return published, nil
}

func litellmObject(value any) litellmEntry {
	object, _ := value.(map[string]any)
	return object
}

func (e litellmEntry) text(key string) string {
	text, _ := e[key].(string)
	return text
}

// times returns a number times a unit, without the digits that come from binary fractions.
func (e litellmEntry) times(key string, unit float64) *float64 {
	n, ok := e[key].(float64)
	if !ok {
		return nil
	}
	return new(round(n*unit, 10))
}

// positive is times for a field in which the table writes zero for "does not apply".
func (e litellmEntry) positive(key string, unit float64) *float64 {
	if n := e.times(key, unit); n != nil && isFactor(*n) {
		return n
	}
	return nil
}

func (e litellmEntry) model() Model {
	model := Model{TokenRates: e.tokenRates()}
	for suffix, tier := range map[string]string{"_batches": "batch", "_flex": "flex", "_priority": "priority"} {
		model.deriveTier(tier, e.rates(suffix), model.Rates)
	}
	specific := litellmObject(e["provider_specific_entry"])
	if fast := specific.positive("fast", 1); fast != nil {
		model.setTier("fast", *fast)
	}
	model.Regional = cmp.Or(specific.positive("us", 1), e.positive("regional_processing_uplift_multiplier_us", 1))
	model.WebSearch = litellmObject(e["search_context_cost_per_query"]).positive("search_context_size_medium", 1000)
	if e.positive("input_cost_per_request", 1) != nil {
		model.LowerBound = perRequest
	} else if reasoning := e.times("output_cost_per_reasoning_token", 1e6); reasoning != nil && model.Output != nil && *reasoning > *model.Output {
		model.LowerBound = dearReasoning
	}
	return model
}

func (e litellmEntry) tokenRates() TokenRates {
	rates := TokenRates{Rates: e.rates("")}
	above := map[int64]Rates{}
	for key := range e {
		if found := litellmThreshold.FindStringSubmatch(key); found != nil {
			thousands, _ := strconv.ParseInt(found[1], 10, 64)
			long := e.rates("_above_" + found[1] + "k_tokens")
			long.Output = cmp.Or(long.Output, rates.Output)
			above[thousands*1000] = long
		}
	}
	ranges, _ := e["tiered_pricing"].([]any)
	for _, value := range ranges {
		part := litellmObject(value)
		bounds, _ := part["range"].([]any)
		if len(bounds) == 0 {
			continue
		}
		if start, _ := bounds[0].(float64); start >= 1 && start <= maxNumber {
			above[int64(start)] = part.rates("")
		} else {
			rates.Rates = part.rates("")
		}
	}
	for _, threshold := range slices.Sorted(maps.Keys(above)) {
		rates.LongContext = append(rates.LongContext, LongContext{Above: threshold, Rates: above[threshold]})
	}
	return rates
}

// rates reads the fields that end in a suffix.
func (e litellmEntry) rates(suffix string) Rates {
	return Rates{
		Input:          e.times("input_cost_per_token"+suffix, 1e6),
		CacheRead:      cmp.Or(e.positive("cache_read_input_token_cost"+suffix, 1e6), e.positive("input_cost_per_token_cache_hit"+suffix, 1e6)),
		CacheWrite:     e.positive("cache_creation_input_token_cost"+suffix, 1e6),
		CacheWriteHour: e.positive("cache_creation_input_token_cost_above_1hr"+suffix, 1e6),
		Output:         e.times("output_cost_per_token"+suffix, 1e6),
	}
}
