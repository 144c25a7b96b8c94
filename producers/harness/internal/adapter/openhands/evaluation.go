package openhands

import (
	"cmp"
	"fmt"
	"math"
	"path"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
	"github.com/ebo/ebo/producers/harness/internal/completion"
)

// evaluation is one line of output.jsonl: a whole run on a benchmark's task, or of the resolver on an issue.
type evaluation struct {
	Instance   jsonl.Raw   `json:"instance_id"`
	Issue      jsonl.Raw   `json:"issue"`
	Success    jsonl.Raw   `json:"success"`
	Setup      jsonl.Raw   `json:"metadata"`
	History    []jsonl.Raw `json:"history"`
	Metrics    jsonl.Raw   `json:"metrics"`
	Report     report      `json:"report"`
	TestResult struct {
		Report report `json:"report"`
	} `json:"test_result"`
}

type issue struct {
	Owner      string          `json:"owner"`
	Repository string          `json:"repo"`
	Number     contracts.Count `json:"number"`
}

type evaluationSetup struct {
	Agent   string `json:"agent_class"`
	Dataset string `json:"dataset"`
	LLM     struct {
		Model string `json:"model"`
	} `json:"llm_config"`
}

// report is what SWE-bench's scripts add once they have run the tests.
type report struct {
	Resolved   jsonl.Raw `json:"resolved"`
	EvalFailed bool      `json:"error_eval"`
}

func (r report) verdict() string {
	if text := string(r.Resolved); !r.EvalFailed && (text == "true" || text == "false") {
		return text
	}
	return ""
}

func (v *evaluation) readRun(failure jsonl.Raw, out *contracts.Output) {
	setup := jsonl.As[evaluationSetup](v.Setup)
	m := jsonl.As[metrics](v.Metrics)
	t := newTrajectory(new(v0State), contracts.Session{ID: out.ContentKey(), Model: setup.LLM.Model}, out)
	if setup.LLM.Model == "" && len(m.Costs) > 0 {
		out.Session(contracts.Session{Model: m.Costs[0].Model})
	}
	em := emitter{Output: out}
	if v.Instance != nil {
		out.Element(v.Instance)
		out.Type("evaluation/instance_id")
		// Some benchmarks number their tasks.
		out.Label("task", cmp.Or(v.Instance.String(), string(v.Instance)))
		out.Label("dataset", setup.Dataset)
		out.Label("verified", cmp.Or(v.Report.verdict(), v.TestResult.Report.verdict()))
	}
	if v.Issue.IsObject() {
		i := jsonl.As[issue](v.Issue)
		out.Element(v.Issue)
		out.Type("evaluation/issue")
		out.Label("task", fmt.Sprintf("%s#%d", path.Join(i.Owner, i.Repository), i.Number.N))
		// A model guesses this value from the agent's last message, so it is not a verdict.
		out.Label("resolver_success", string(v.Success))
	}
	t.read(v.History, m.Responses)
	if v.Metrics != nil {
		out.Element(v.Metrics)
		out.Type("evaluation/metrics")
		for _, r := range m.Responses {
			if !t.seen[r.Response] {
				em.emit(contracts.Event{Kind: contracts.KindResponse, Model: r.Model, Usage: t.accounting.Usage(r.Tokens)})
			}
		}
		total := contracts.Event{Usage: t.accounting.Usage(m.Total), Cumulative: true, Key: "total", Revision: m.totalTokens()}
		if m.hasUnlistedTokens() {
			total.Kind = contracts.KindTotal
			em.emit(total)
		} else if len(m.Responses) == 0 && m.totalTokens() > 0 {
			total.Kind = contracts.KindUsage
			em.emit(total)
		}
		if completion.IsCost(m.Cost) {
			em.emit(contracts.Event{Kind: contracts.KindCost, Value: &m.Cost, Key: "total", Revision: math.MaxInt64})
		}
	}
	if reason := failure.String(); reason != "" {
		out.Element(failure)
		out.Type("evaluation/error")
		t.emitOutcome(em, v0Failure(reason))
	}
}
