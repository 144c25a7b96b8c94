package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"os"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// This file reads the usage that harnesses report themselves. It shares no code with the adapters.

// promptTokens stands for the sum of the three buckets, which not every total divides.
const promptTokens = "prompt_tokens"

// figures maps the names of observations to values.
type figures map[string]float64

func (f figures) add(other figures, sign float64) figures {
	for name, value := range other {
		f[name] += sign * value
	}
	return f
}

// reportedTotal is one of a harness's totals.
type reportedTotal struct {
	// kind names the native field. Totals of one kind are added up, but within one series only the greatest counts.
	kind, series string
	figures      figures
}

// reportedUsage is the usage that one file reports.
type reportedUsage struct {
	statements []reportedTotal
	// origin is the session that this file's session was forked from.
	origin string
	// written holds the bytes of text and arguments that a model wrote, by the id of their record.
	written map[string]int
	// started and present hold the ids of subagents: those that it starts, and those whose own records it has.
	started, present []string
	// uncounted is set if Codex wrote no token_count after its last response.
	uncounted bool
}

// object is any JSON value, in which a missing member reads as empty.
type object struct{ value any }

func (o object) at(path string) object {
	for key := range strings.SplitSeq(path, ".") {
		fields, _ := o.value.(map[string]any)
		o = object{fields[key]}
	}
	return o
}

func (o object) has(path string) bool { return o.at(path).value != nil }

func (o object) text(path string) string {
	text, _ := o.at(path).value.(string)
	return text
}

func (o object) number(paths ...string) (sum float64) {
	for _, path := range paths {
		n, _ := o.at(path).value.(float64)
		sum += n
	}
	return sum
}

// items returns the elements of a list, or the values of an object.
func (o object) items(path string) (all []object) {
	switch value := o.at(path).value.(type) {
	case []any:
		for _, item := range value {
			all = append(all, object{item})
		}
	case map[string]any:
		for _, item := range value {
			all = append(all, object{item})
		}
	}
	return all
}

func (o object) bytes() (n int) {
	switch value := o.value.(type) {
	case string:
		return len(value)
	case []any, map[string]any:
		for _, item := range (object{map[string]any{"all": value}}).items("all") {
			n += item.bytes()
		}
	}
	return n
}

// usageReader reads one file.
type usageReader struct {
	reportedUsage
	path, session, began string
	totals               map[string]*runningTotal
}

func readReportedUsage(path string) (*reportedUsage, error) {
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	r := &usageReader{path: path, reportedUsage: reportedUsage{written: map[string]int{}}, totals: map[string]*runningTotal{}}
	var record object
	if json.Unmarshal(data, &record.value) == nil {
		r.read(record, "")
		return &r.reportedUsage, nil
	}
	n := 0
	for line := range bytes.Lines(data) {
		n++
		record = object{}
		if json.Unmarshal(line, &record.value) == nil {
			r.read(record, fmt.Sprint(path, ":", n))
		}
	}
	return &r.reportedUsage, nil
}

func (r *usageReader) state(kind, series string, f figures) {
	r.statements = append(r.statements, reportedTotal{kind: kind, series: series, figures: f})
}

func (r *usageReader) read(record object, place string) {
	r.readClaude(record, place)
	r.readCodex(record, place)
	r.readPi(record, place)
	r.readDocument(record)
	if record.text("type") == "assistant/message" {
		r.wrote(place, record.items("data.message.content"))
	}
}

func (r *usageReader) wrote(id string, blocks []object) {
	for _, block := range blocks {
		// The harness itself puts the plan into this call.
		if block.text("name") != "ExitPlanMode" {
			r.written[id] += block.at("text").bytes() + block.at("input").bytes() + block.at("arguments").bytes()
		}
	}
}

func claudeFigures(models []object) figures {
	f := figures{}
	for _, m := range models {
		f.add(figures{
			contracts.InputTokens: m.number("inputTokens"), contracts.CacheReadTokens: m.number("cacheReadInputTokens"),
			contracts.CacheWriteTokens: m.number("cacheCreationInputTokens"), contracts.OutputTokens: m.number("outputTokens"),
			contracts.EstimatedCost: m.number("costUSD"), contracts.ReportedCost: m.number("costUSD"),
		}, 1)
	}
	return f
}

func (r *usageReader) readClaude(record object, place string) {
	if origin := cmp.Or(record.text("forkedFrom.sessionId"), record.text("requestSessionId")); origin != "" && origin != record.text("sessionId") {
		r.origin = origin
	}
	if record.at("isSidechain").value == true && record.has("agentId") {
		r.present = append(r.present, record.text("agentId"))
	}
	if record.has("toolUseResult.agentId") {
		r.started = append(r.started, record.text("toolUseResult.agentId"))
	}
	switch record.text("type") {
	case "assistant":
		if record.text("message.model") != "<synthetic>" && record.has("message.usage") {
			r.wrote(cmp.Or(record.text("uuid"), place), record.items("message.content"))
		}
	case "cost-state":
		r.state("claude cost-state", fmt.Sprint(record.number("startTime")), claudeFigures(record.items("modelUsage")))
	case "result":
		if record.has("model_usage_since_last_result") {
			r.state("claude result.modelUsage", place, claudeFigures(record.items("model_usage_since_last_result")))
		} else if record.has("modelUsage") {
			r.state("claude result.modelUsage", r.path, claudeFigures(record.items("modelUsage")))
		}
		if u := record.at("usage"); u.has("input_tokens") {
			r.state("claude result.usage", place, figures{
				contracts.InputTokens: u.number("input_tokens"), contracts.CacheReadTokens: u.number("cache_read_input_tokens"),
				contracts.CacheWriteTokens: u.number("cache_creation_input_tokens"), contracts.OutputTokens: u.number("output_tokens"),
			})
		}
	}
}

func codexFigures(u object) figures {
	return figures{
		promptTokens:              u.number("input_tokens", "inputTokens"),
		contracts.CacheReadTokens: u.number("cached_input_tokens", "cachedInputTokens"),
		contracts.OutputTokens:    u.number("output_tokens", "outputTokens"),
	}
}

func (r *usageReader) readCodex(record object, place string) {
	payload := record.at("payload")
	switch kind := record.text("type"); {
	case kind == "session_meta" && r.session == "":
		r.session, r.origin = payload.text("id"), payload.text("forked_from_id")
	case kind == "response_item" && payload.text("role") == "assistant":
		r.wrote(cmp.Or(payload.text("id"), place), payload.items("content"))
	case kind == "response_item" && strings.HasSuffix(payload.text("type"), "_call"):
		r.wrote(cmp.Or(payload.text("call_id"), place), []object{payload})
	case kind == "turn.completed":
		r.state("codex turn.completed", r.session, codexFigures(record.at("usage")))
	case kind == "thread.started":
		r.session = record.text("thread_id")
	case kind == "token_usage_record":
		r.uncounted = true
		r.running("codex thread_token_usage", r.session, payload.at("thread_token_usage"), payload.at("usage"))
	case payload.has("info.total_token_usage"):
		r.uncounted = false
		r.running("codex token_count", r.session, payload.at("info.total_token_usage"), payload.at("info.last_token_usage"))
	case record.has("params.tokenUsage.total"):
		r.running("codex tokenUsage", record.text("params.threadId"), record.at("params.tokenUsage.total"), record.at("params.tokenUsage.last"))
	}
}

// runningTotal is a cumulative total of Codex. It may start from a parent's total, and falls when a thread goes on from an earlier state.
type runningTotal struct {
	start, latest figures
	falls         int
	seen          map[string]bool
}

func (r *usageReader) running(kind, thread string, totalUsage, lastUsage object) {
	total, t := codexFigures(totalUsage), r.totals[kind+thread]
	if t == nil {
		t = &runningTotal{seen: map[string]bool{}}
		r.totals[kind+thread] = t
	}
	if t.seen[fmt.Sprint(total)] {
		return
	}
	if t.start == nil || total[promptTokens] < t.latest[promptTokens] {
		t.start = figures{}.add(total, 1).add(codexFigures(lastUsage), -1)
		t.falls++
	}
	t.latest, t.seen[fmt.Sprint(total)] = total, true
	r.state(kind, fmt.Sprint(thread, "/", t.falls), figures{}.add(total, 1).add(t.start, -1))
}

func (r *usageReader) readPi(record object, place string) {
	message := record.at("message")
	switch record.text("type") {
	case "session":
		r.began = record.text("timestamp")
		return
	case "compaction":
		message = record
	case "compaction_end":
		message = record.at("result")
	case "message", "message_end":
	default:
		return
	}
	// A fork copies entries with their times.
	if !message.has("usage.totalTokens") || record.has("timestamp") && record.text("timestamp") < r.began {
		return
	}
	id := cmp.Or(message.text("responseId"), fmt.Sprint(message.number("usage.totalTokens"), message.at("summary").bytes()), place)
	r.wrote(place, message.items("content"))
	r.state("pi usage", id, figures{
		promptTokens:           message.number("usage.totalTokens") - message.number("usage.output"),
		contracts.OutputTokens: message.number("usage.output"), contracts.EstimatedCost: message.number("usage.cost.total"),
		contracts.ReportedCost: message.number("usage.cost.total"),
	})
}

// readDocument reads the totals of the formats that are one document.
func (r *usageReader) readDocument(record object) {
	pick := func(from object, fields map[string]string) figures {
		f := figures{}
		for name, path := range fields {
			if from.has(path) {
				f[name] = from.number(path)
			}
		}
		return f
	}
	if final := record.at("final_metrics"); final.value != nil {
		r.state("atif final_metrics", "", pick(final, map[string]string{
			contracts.CacheReadTokens: "total_cached_tokens", contracts.OutputTokens: "total_completion_tokens", contracts.ReportedCost: "total_cost_usd",
		}))
	}
	if stats := record.at("info.model_stats"); stats.value != nil {
		r.state("swe-agent model_stats", "", pick(stats, map[string]string{
			promptTokens: "tokens_sent", contracts.OutputTokens: "tokens_received", contracts.ReportedCost: "instance_cost",
		}))
	}
	for _, account := range record.items("stats.usage_to_metrics") {
		f := pick(account, map[string]string{
			contracts.CacheReadTokens: "accumulated_token_usage.cache_read_tokens", contracts.OutputTokens: "accumulated_token_usage.completion_tokens",
			contracts.ReportedCost: "accumulated_cost",
		})
		// One account may be saved under two names.
		r.state("openhands accumulated usage", fmt.Sprint(f), f)
	}
}
