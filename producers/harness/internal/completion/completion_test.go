package completion

import (
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

var n = contracts.Known

func TestUsageOfEachShape(t *testing.T) {
	for text, want := range map[string]contracts.Usage{
		`{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":null}`:                {Input: n(100), Output: n(7)},
		`{"prompt_tokens":100,"completion_tokens":7,"prompt_tokens_details":{"cached_tokens":0}}`: {Input: n(100), CacheRead: n(0), Output: n(7)},
		`{"input_tokens":100,"output_tokens":7,"input_tokens_details":{"cached_tokens":60}}`:      {Input: n(40), CacheRead: n(60), Output: n(7)},
		`{"prompt_tokens":100,"cache_read_input_tokens":60,"cache_creation_input_tokens":30}`:     {Input: n(10), CacheRead: n(60), CacheWrite: n(30)},
		`{"prompt_tokens":100,"cache_read_input_tokens":60,"cache_creation_input_tokens":50}`:     {Input: n(40), CacheRead: n(60), CacheWrite: n(50)},
		`null`: {},
	} {
		response := jsonl.As[Response](jsonl.Raw(`{"usage":` + text + `}`))
		if got := response.Tokens().Usage(); got != want {
			t.Errorf("%s: got %+v, want %+v", text, got, want)
		}
	}
}

func TestOneResponseSettlesCacheWritesForTheRun(t *testing.T) {
	ambiguous := Tokens{Prompt: n(100), CacheRead: n(60), CacheWrite: n(30)}
	decisive := Tokens{Prompt: n(64), CacheRead: n(60), CacheWrite: n(30)}
	if got := AccountingFor(ambiguous, decisive).Usage(ambiguous).Input; got != n(40) {
		t.Errorf("uncached input is %v, want 40", got)
	}
}
