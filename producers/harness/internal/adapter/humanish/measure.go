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

// measure emits a figure, or why there is none.
func (w writer) measure(name string, value *float64, why string) {
	e := contracts.Event{Kind: contracts.KindMeasure, Name: snakeCase(name), Value: value}
	if value == nil {
		e.Text = cmp.Or(why, "not recorded")
	}
	w.emit(e)
}

func snakeCase(name string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) {
			return unicode.ToLower(r)
		}
		return '_'
	}, name)
}

// number is nil for null, and for any other value that is no number.
func number(raw jsonl.Raw) *float64 {
	n, err := strconv.ParseFloat(string(raw), 64)
	if err != nil {
		return nil
	}
	return &n
}

func (w writer) tokens(t *trace) {
	e := contracts.Event{Kind: contracts.KindUsage, Time: t.CompletedAt, Model: t.IDs.Model}
	if !w.part("tokens", t.TokenUsage) {
		// Among several lanes, one without usage makes the run's total a lower bound.
		if w.agent != "" {
			w.emit(e)
		}
		return
	}
	u := jsonl.As[jsonl.Fields](t.TokenUsage)
	count := func(name string) contracts.Count { return jsonl.As[contracts.Count](u[name]) }
	e.Usage = contracts.Usage{CacheRead: count("cachedInput"), CacheWrite: count("cacheWriteInput"), Output: count("output")}
	e.Usage.Input = count("input").Minus(e.Usage.CacheRead).Minus(e.Usage.CacheWrite)
	w.emit(e)
	// The format keeps costUsd for what the provider charged, apart from its own estimates.
	if charged := number(u["costUsd"]); charged != nil {
		w.emit(contracts.Event{Kind: contracts.KindCost, Time: t.CompletedAt, Model: t.IDs.Model, Value: charged})
	}
}

func (w writer) affordances(t *trace) {
	recorded := w.part("affordances", t.AffordanceUse)
	if !recorded && t.Lane.String() != "computer-use" {
		return
	}
	use := jsonl.As[jsonl.Fields](t.AffordanceUse)
	counts := map[string]*float64{}
	for _, class := range affordanceClasses {
		// A record leaves out the classes that never occurred.
		if counts[class] = nil; use["counts"].IsObject() {
			counts[class] = new(0.0)
		}
	}
	for class, count := range jsonl.As[jsonl.Fields](use["counts"]) {
		counts[class] = number(count)
	}
	counts["total"], counts["shortcuts"] = number(use["total"]), number(use["shortcutTotal"])
	for _, class := range slices.Sorted(maps.Keys(counts)) {
		w.measure("affordance_"+class, counts[class], "")
	}
}

// estimate reads a line of a run's cost summary, or an actor's estimate, which has no kind.
func (w writer) estimate(raw jsonl.Raw) {
	if w.part("estimate", raw) {
		line := jsonl.As[jsonl.Fields](raw)
		kind := cmp.Or(line["kind"].String(), "model-tokens")
		w.measure("estimated_"+kind+"_usd", number(line["estimatedCostUsd"]), line["reason"].String())
	}
}

// ledger reads a terminal lane's spending, where a line that is absent does not apply.
func (w writer) ledger(lines map[string]jsonl.Raw) {
	for _, category := range slices.Sorted(maps.Keys(lines)) {
		if w.part("spend", lines[category]) {
			line := jsonl.As[jsonl.Fields](lines[category])
			w.measure("spend_"+category+"_usd", number(line["usd"]), cmp.Or(line["note"].String(), line["source"].String()))
		}
	}
}

// score reads the judgement of a product's own scorer, which unlike the review is independent of the actors.
func (w writer) score(raw jsonl.Raw) {
	if !w.part("score", raw) {
		return
	}
	score := jsonl.As[jsonl.Fields](raw)
	name, status := snakeCase("score_"+score["namespace"].String()), score["status"].String()
	w.measure(name, number(score["score"]), "")
	w.out.Label(name, status)
	if status == "pass" || status == "fail" {
		w.out.Label("verified", strconv.FormatBool(status == "pass"))
	}
}
