package humanish

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// affordanceClasses are the kinds of route that a computer-use actor can take.
var affordanceClasses = []string{"pointer", "keyboard", "url-navigation", "script-execution", "devtools", "browser-internal", "observation"}

// emitMeasure emits a measured value, or the reason why there is none.
func (em emitter) emitMeasure(name string, value *float64, reason string) {
	e := contracts.Event{Kind: contracts.KindMeasure, Name: snakeCase(name), Value: value}
	if value == nil {
		e.Text = cmp.Or(reason, "not recorded")
	}
	em.emit(e)
}

func snakeCase(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, name)
}

// parseNumber returns nil for null, and for any other value that is not a number.
func parseNumber(raw jsonl.Raw) *float64 {
	n, err := strconv.ParseFloat(string(raw), 64)
	if err != nil {
		return nil
	}
	return &n
}

func (em emitter) readTokens(t *trace) {
	e := contracts.Event{Kind: contracts.KindUsage, Time: t.CompletedAt, Model: t.IDs.Model}
	if !em.startRecord("tokens", t.TokenUsage) {
		// If there are several lanes, a lane without usage makes the run's total a lower bound.
		if em.agent != "" {
			em.emit(e)
		}
		return
	}
	u := jsonl.As[jsonl.Fields](t.TokenUsage)
	count := func(name string) contracts.Count { return jsonl.As[contracts.Count](u[name]) }
	e.Usage = contracts.Usage{CacheRead: count("cachedInput"), CacheWrite: count("cacheWriteInput"), Output: count("output")}
	e.Usage.Input = count("input").Minus(e.Usage.CacheRead).Minus(e.Usage.CacheWrite)
	em.emit(e)
	// The format uses costUsd for what the provider charged, and keeps its own estimates elsewhere.
	if charged := parseNumber(u["costUsd"]); charged != nil {
		em.emit(contracts.Event{Kind: contracts.KindCost, Time: t.CompletedAt, Model: t.IDs.Model, Value: charged})
	}
}

func (em emitter) readAffordances(t *trace) {
	recorded := em.startRecord("affordances", t.AffordanceUse)
	if !recorded && t.Lane.String() != "computer-use" {
		return
	}
	use := jsonl.As[jsonl.Fields](t.AffordanceUse)
	counts := map[string]*float64{}
	for _, class := range affordanceClasses {
		// A record leaves out the classes that never occurred.
		counts[class] = nil
		if use["counts"].IsObject() {
			counts[class] = new(0.0)
		}
	}
	for class, count := range jsonl.As[jsonl.Fields](use["counts"]) {
		counts[class] = parseNumber(count)
	}
	counts["total"], counts["shortcuts"] = parseNumber(use["total"]), parseNumber(use["shortcutTotal"])
	for _, class := range slices.Sorted(maps.Keys(counts)) {
		em.emitMeasure("affordance_"+class, counts[class], "")
	}
}

// readEstimate reads a line of a run's cost summary, or an actor's estimate, which has no kind.
func (em emitter) readEstimate(raw jsonl.Raw) {
	if em.startRecord("estimate", raw) {
		line := jsonl.As[jsonl.Fields](raw)
		kind := cmp.Or(line["kind"].String(), "model-tokens")
		em.emitMeasure("estimated_"+kind+"_usd", parseNumber(line["estimatedCostUsd"]), line["reason"].String())
	}
}

// readLedger reads a terminal lane's spending. A category that is absent does not apply to the lane.
func (em emitter) readLedger(lines map[string]jsonl.Raw) {
	for _, category := range slices.Sorted(maps.Keys(lines)) {
		if em.startRecord("spend", lines[category]) {
			line := jsonl.As[jsonl.Fields](lines[category])
			em.emitMeasure("spend_"+category+"_usd", parseNumber(line["usd"]), cmp.Or(line["note"].String(), line["source"].String()))
		}
	}
}

// readScore reads the result of a product's own scorer. Unlike the review, it is independent of the actors.
func (em emitter) readScore(raw jsonl.Raw, lack string) {
	if !em.startRecord("score", raw) {
		return
	}
	score := jsonl.As[jsonl.Fields](raw)
	name := snakeCase("score_" + score["namespace"].String())
	status := em.accepted(score["status"].String(), lack)
	em.emitMeasure(name, parseNumber(score["score"]), "")
	em.out.Label(name, status)
	if status == "pass" || status == "fail" {
		em.out.Label("verified", strconv.FormatBool(status == "pass"))
	}
}
