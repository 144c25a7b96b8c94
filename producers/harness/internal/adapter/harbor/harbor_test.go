package harbor

import (
	"io/fs"
	"os"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, New()) }

func bundle(t *testing.T, folder string) *contracts.Bundle {
	t.Helper()
	dir := os.DirFS("../../../../../testdata/native/harbor/" + folder)
	names, err := fs.Glob(dir, "*")
	if err != nil || len(names) == 0 {
		t.Fatalf("%s is empty: %v", folder, err)
	}
	b, err := adapter{}.Bundle(dir, names)
	if err != nil {
		t.Fatal(err)
	}
	return b
}

func TestAJobIsNoTrial(t *testing.T) {
	if bundle(t, "job") != nil {
		t.Error("the job is a bundle")
	}
	if bundle(t, "job/calc__a1").Session == bundle(t, "job/calc__b2").Session {
		t.Error("two trials are one")
	}
}

func TestRoles(t *testing.T) {
	for name, want := range map[string]contracts.FileRole{
		"result.json":                       contracts.FileOwn,
		"agent/trajectory.json":             contracts.FileNative,
		"agent/sessions/projects/p/s.jsonl": contracts.FileNative,
		"steps/one/agent/trajectory.json":   contracts.FileNative,
		"agent/auth.json":                   contracts.FileIgnored,
		"artifacts/agent/trajectory.json":   contracts.FileOpaque,
		"verifier/result.json":              contracts.FileOpaque,
	} {
		if got := role(name); got != want {
			t.Errorf("%s has the role %d, not %d", name, got, want)
		}
	}
}

func read(t *testing.T, fields string) adaptertest.Result {
	t.Helper()
	return adaptertest.MustRead(t, New(), "", `{"trial_name":"t",`+fields+`}`)
}

func TestVerdict(t *testing.T) {
	for rewards, want := range map[string]string{
		`{"reward":1}`: "true", `{"reward":0.5}`: "false", `{"accuracy":1}`: "true", `{"reward":0,"style":1}`: "false",
		`{"speed":1,"style":1}`: "", `{"reward":null}`: "", `{"reward":"1"}`: "", `null`: "",
	} {
		if got := read(t, `"verifier_result":{"rewards":`+rewards+`}`).Labels()["verified"]; got != want {
			t.Errorf("%s: verified is %q, not %q", rewards, got, want)
		}
	}
}

func TestSteps(t *testing.T) {
	normalized := read(t, `"agent_result":null,"step_results":[{"agent_result":{"n_input_tokens":10,"n_cache_tokens":4}},
		{"agent_result":{"n_input_tokens":20},"exception_info":{"exception_type":"VerifierTimeoutError"}}]`)
	normalized.Expect(t, "outcome failed infrastructure", contracts.KindOutcome)
	want := contracts.Usage{Input: contracts.Known(26), CacheRead: contracts.Known(4)}
	if got := normalized.OfKind(contracts.KindUsage)[0].Usage; got != want {
		t.Errorf("the tokens are %+v", got)
	}
}
