package humanish_test

import (
	"fmt"
	"strings"
	"testing"
	"testing/fstest"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/producers/harness/internal/adapter/humanish"
	"github.com/ebo/ebo/producers/harness/internal/adaptertest"
)

func TestContract(t *testing.T) { adaptertest.Run(t, humanish.New()) }

func FuzzNormalize(f *testing.F) { adaptertest.Fuzz(f, humanish.New()) }

func run(members string) string {
	return `{"schema":"humanish.run-bundle.v1","runId":"r",` + members + `}`
}

func read(t *testing.T, document string) adaptertest.Result {
	t.Helper()
	return adaptertest.MustRead(t, humanish.New(), "/run.json", document)
}

func checkEqual(t *testing.T, want, got any) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func TestMeasuresKeepTheirNulls(t *testing.T) {
	const desktop, estimated = `"streams":[{"actor":{"lane":"computer-use"`, `,"estimatedCost":{"estimatedCostUsd":2}}}]`
	for _, c := range []struct{ members, name, want string }{
		{desktop + `,"affordanceUse":{"counts":{"pointer":3}}}}]`, "affordance_devtools", "0"},
		{desktop + `,"affordanceUse":{"counts":{"Voice-Input":3}}}}]`, "affordance_voice_input", "3"},
		{desktop + `}}]`, "affordance_devtools", "not recorded"},
		{`"streams":[{"actor":{"lane":"code"}}]`, "affordance_devtools", ""},
		{desktop + estimated, "estimated_model_tokens_usd", "2"},
		{desktop + estimated + `,"cost":{"breakdown":[{"kind":"model-tokens","estimatedCostUsd":2}]}`, "estimated_model_tokens_usd", "2"},
		{`"cost":{"breakdown":[{"kind":"desk","estimatedCostUsd":null,"reason":"no rate"}]}`, "estimated_desk_usd", "no rate"},
		{`"adapterScore":{"namespace":"shop","score":"high"}`, "score_shop", "not recorded"},
	} {
		var got []string
		for _, e := range read(t, run(c.members)).Events() {
			if e.Name == c.name && e.Value != nil {
				got = append(got, fmt.Sprint(*e.Value))
			} else if e.Name == c.name {
				got = append(got, e.Text)
			}
		}
		checkEqual(t, c.want, strings.Join(got, " "))
	}
}

func TestOutcomeOfARun(t *testing.T) {
	const done, gaveUp = `{"actor":{"completionReason":"goal_satisfied"}}`, `{"actor":{"completionReason":"gave_up"}}`
	for streams, want := range map[string][]contracts.State{
		`{"id":"dry"}`:                   nil,
		done:                             {contracts.StateCompleted},
		done + "," + done:                {contracts.StateCompleted},
		done + "," + gaveUp + "," + done: {contracts.StateStopped},
		done + `,{"liveActor":{}}`:       nil,
	} {
		var got []contracts.State
		for _, e := range read(t, run(`"streams":[`+streams+`]`)).Events() {
			if e.Kind == contracts.KindOutcome && e.Agent == "" {
				got = append(got, e.State)
			}
		}
		checkEqual(t, want, got)
	}
}

func TestOnlyTheUnknownItemIsUnmapped(t *testing.T) {
	var unmapped []string
	for _, r := range read(t, run(`"streams":[{"actor":{"items":[{"kind":"gesture"},{"kind":"screenshot"}]}}]`)).Records {
		if !r.Mapped {
			unmapped = append(unmapped, r.Type)
		}
	}
	checkEqual(t, []string{"item/gesture"}, unmapped)
}

func TestBundle(t *testing.T) {
	bundle := func(content string) *contracts.Bundle {
		b, err := humanish.New().(contracts.Bundler).Bundle(fstest.MapFS{"run.json": {Data: []byte(content)}}, []string{"run.json"})
		if err != nil {
			t.Fatal(err)
		}
		return b
	}
	if bundle(`{"schemaVersion":1,"runId":"r"}`) != nil {
		t.Error("another format's run.json was claimed")
	}
	b := bundle(run(`"mode":"live"`))
	checkEqual(t, "r", b.Session)
	for name, want := range map[string]contracts.FileRole{
		"run.json": contracts.FileOwn, "actors/stream-001.json": contracts.FileOpaque, "observer/index.html": contracts.FileIgnored,
	} {
		checkEqual(t, want, b.Role(name))
	}
}
