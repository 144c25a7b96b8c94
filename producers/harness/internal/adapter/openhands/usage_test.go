package openhands

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

// usageJSON returns the JSON of a usage entry. Each response has a prompt of 100 tokens, of which 60 are read from the cache,
// and costs a dollar. Unlisted responses appear only in the totals.
func usageJSON(name string, unlisted int, ids ...string) string {
	const tokens = `"prompt_tokens":%d,"cache_read_tokens":%d`
	var responses, costs []string
	for _, id := range ids {
		responses = append(responses, fmt.Sprintf(`{"response_id":%q,`+tokens+`}`, id, 100, 60))
		costs = append(costs, fmt.Sprintf(`{"cost":1,"timestamp":%d}`, id[0]))
	}
	n := len(ids) + unlisted
	return fmt.Sprintf(`%q:{"accumulated_cost":%d,"accumulated_token_usage":{`+tokens+`},"token_usages":[%s],"costs":[%s]}`,
		name, n, 100*n, 60*n, strings.Join(responses, ","), strings.Join(costs, ","))
}

func TestUsageEntries(t *testing.T) {
	for name, c := range map[string]struct{ agent, uses, want string }{
		"one under two names":      {"Agent", usageJSON("agent", 0, "a", "b") + "," + usageJSON("condenser", 0, "a", "b"), "response 40, response 40, cost 2"},
		"the same, in totals":      {"Agent", usageJSON("agent", 2) + "," + usageJSON("condenser", 2), "usage 80, cost 2"},
		"two that have parted":     {"Agent", usageJSON("agent", 0, "a", "b") + "," + usageJSON("condenser", 0, "a", "c"), "response 40, response 40, cost 2, response 40, cost 1"},
		"two that are alike":       {"Agent", usageJSON("agent", 0, "a") + "," + usageJSON("condenser", 0, "b"), "response 40, cost 1, response 40, cost 1"},
		"responses with one id":    {"Agent", usageJSON("agent", 0, "a", "a"), "response 40, response 40, cost 2"},
		"a total beyond its list":  {"Agent", usageJSON("agent", 1, "a"), "response 40, total 80, cost 2"},
		"a delegate's":             {"Agent", usageJSON("delegate:x", 0, "a"), "response 40, spawn unknown, cost 1"},
		"an ACP agent":             {"Agent", usageJSON("acp-managed", 0, "a", "a"), "usage 200, cost 2"},
		"an earlier ACP agent":     {"ACPAgent", usageJSON("default", 0, "a", "a"), "usage 200, cost 2"},
		"ACP turns without tokens": {"ACPAgent", `"default":{"response_latencies":[{}]}`, "usage unknown"},
	} {
		var got []string
		for _, e := range adaptertest.Counted(read(t, `{"id":"c","agent":{"kind":"`+c.agent+`"},"stats":{"usage_to_metrics":{`+c.uses+`}}}`).Events()) {
			switch {
			case e.Kind == contracts.KindCost:
				got = append(got, fmt.Sprint("cost ", *e.Value))
			case e.Usage.Input.Known:
				got = append(got, fmt.Sprint(e.Kind, " ", e.Usage.Input.N))
			default:
				got = append(got, string(e.Kind)+" unknown")
			}
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %v, want %s", name, got, c.want)
		}
	}
}
