package humanish_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

const (
	twoLanes = `"mode":"live","attributionClass":"shared-world","review":{"verdict":"pass"},"adapterScore":{"namespace":"shop","status":"pass"},
		"subject":{"state":{"provenance":"seeded"}},"simulations":[{"id":"m1"},{"id":"m2"}],"streams":[
		{"id":"s1","actor":{"completionReason":"goal_satisfied","counts":{"actions":1}}},
		{"id":"s2","actor":{"completionReason":"goal_satisfied","items":[{"kind":"ui_action","title":"click"}]}}],
		"sharedWorld":{"schema":"humanish.shared-world.v1","roleCount":2,`
	roleA, roleB = `"roleId":"a","simId":"m1","streamId":"s1","seedDigest":"5eed5eed5eed5eed"`, `"roleId":"b","simId":"m2","streamId":"s2","seedDigest":"5eed5eed5eed5eed"`

	inTurn = twoLanes + `"topologyMode":"sequential","plane":{"seedDigest":"5eed5eed5eed5eed","envNames":["DB"]},"sequence":["a","b"],
		"attributionLimits":["sequential-only","no-concurrent-races","delta-attributed-to-turn-not-action"],"timeline":[
		{"kind":"checkpoint","name":"cp-baseline","digest":"0000000000000000","deltaFromPrev":false},{"kind":"turn",` + roleA + `},
		{"kind":"checkpoint","name":"after-a","digest":"0000000000000000","deltaFromPrev":false},{"kind":"turn",` + roleB + `},
		{"kind":"checkpoint","name":"after-b","digest":"1111111111111111","deltaFromPrev":true}]}`

	hostFields = `"hostDigest":"abcdabcdabcdabcd","exposure":"synthetic"}`
	states     = `"stateSeries":[{"timestamp":0,"digest":"0000000000000000"},{"timestamp":150,"digest":"1111111111111111"}]`
	atOnce     = twoLanes + `"topologyMode":"concurrent","outcomes":[{},{}],"plane":{"seedDigest":"5eed5eed5eed5eed",` + hostFields + `,
		"attributionLimits":["concurrent","best-effort-causal-attribution","non-deterministic-shared-state","window-and-snapshot-granularity",
		"contention-observed-not-proven-safe","state-change-not-isolated-to-actors"],"laneWindows":[
		{` + roleA + `,"startedAt":0,"endedAt":200,"routeHostDigest":"abcdabcdabcdabcd"},
		{` + roleB + `,"startedAt":100,"endedAt":300,"routeHostDigest":"abcdabcdabcdabcd"}],` + states + `}`
)

func TestAPassNeedsItsEvidence(t *testing.T) {
	public := strings.NewReplacer(`"seeded"`, `"external-public"`, hostFields, `"publicOriginDigest":"abcdabcdabcdabcd"}`, states, `"planeClass":"external-public"`,
		`["concurrent",`, `["concurrent","external-public-plane","operator-attested-target-not-harness-controlled","no-synthetic-attestation",
		"no-authoritative-shared-state-proof","concurrency-by-temporal-co-occupancy-only",`).Replace(atOnce)
	for _, c := range []struct{ members, old, new, lack string }{
		{members: inTurn},
		{members: atOnce},
		{members: public},
		{inTurn, `"1111111111111111"`, `"0000000000000000"`, "no checkpoint shows that the shared app changed"},
		{inTurn, `true}`, `false}`, "no checkpoint shows that the shared app changed"},
		{inTurn, `true}`, `true,"rows":3}`, "not just a digest"},
		{inTurn, `"cp-baseline"`, `"first"`, "from a baseline"},
		{inTurn, `"kind":"turn"`, `"kind":"checkpoint"`, "do not alternate"},
		{inTurn, `["a","b"]`, `["b","a"]`, "not those of its sequence"},
		{inTurn, `"roleCount":2`, `"roleCount":3`, "each role once"},
		{inTurn, `"streamId":"s2"`, `"streamId":"s9"`, "does not have"},
		{inTurn, `"roleId":"b",`, `"roleId":"b","commit":"c",`, "one instance"},
		{inTurn, `"sequential-only",`, ``, "does not state the limit sequential-only"},
		{inTurn, `["DB"]`, `["DB=pw"]`, "the form that it must"},
		{inTurn, `"sequential",`, `"mixed",`, "neither sequential nor concurrent"},
		{inTurn, `"sharedWorld"`, `"other"`, "is missing"},
		{inTurn, `"actions":1`, `"actions":0`, "did nothing"},
		{inTurn, `"live"`, `"dry-run"`, ""},
		{atOnce, `"startedAt":100`, `"startedAt":200`, "no two lanes were at work at the same time"},
		{atOnce, `"timestamp":150`, `"timestamp":50`, "once the lanes were at work together"},
		{atOnce, `"timestamp":150`, `"timestamp":150,"by":"a"`, "not just a digest"},
		{atOnce, `"endedAt":300`, `"endedAt":"late"`, "no start or no end"},
		{atOnce, `"routeHostDigest":"a`, `"routeHostDigest":"b`, "one instance"},
		{atOnce, `["concurrent",`, `["concurrent","no-concurrent-races",`, "cannot hold"},
		{atOnce, `"seeded"`, `"unpinned"`, "not attested"},
		{atOnce, `[{},{}]`, `[{}]`, "one outcome for each role"},
		{public, `"startedAt":100`, `"startedAt":200`, "no two lanes"},
		{public, `"publicOriginDigest"`, `"exposure":"synthetic","publicOriginDigest"`, "of a public app"},
	} {
		var gaps []string
		labels := map[string]string{}
		for _, r := range read(t, run(strings.Replace(c.members, c.old, c.new, 1))).Records {
			for _, note := range r.Notes {
				gaps = append(gaps, note.Text)
			}
			for key, value := range r.Labels {
				labels[key] = value
			}
		}
		want := "pass true"
		if c.lack != "" {
			want = "unproven "
		}
		if labels["verdict"]+" "+labels["verified"] != want || !strings.Contains(fmt.Sprint(gaps), c.lack) || (c.lack == "") != (gaps == nil) {
			t.Errorf("with %s for %s: %v, %q", c.new, c.old, labels, gaps)
		}
	}
}

func TestALaneThatDidNothingHasNotCompleted(t *testing.T) {
	const screenshot = `{"kind":"screenshot","screenshotRef":{"path":"a.png"}}`
	for items, want := range map[string]contracts.State{
		``:                               contracts.StateStopped,
		screenshot:                       contracts.StateStopped,
		`{"kind":"message","text":"Hi"}`: contracts.StateCompleted,
		screenshot + `,{"kind":"notice","status":"matched"}`: contracts.StateCompleted,
	} {
		events := read(t, run(`"mode":"live","streams":[{"actor":{"completionReason":"goal_satisfied","items":[`+items+`]}}]`)).Events()
		checkEqual(t, want, events[len(events)-1].State)
	}
}

func TestAScreenshotGoesWithTheActionBeforeIt(t *testing.T) {
	var got []string
	for _, e := range read(t, run(`"streams":[{"actor":{"items":[{"kind":"screenshot","screenshotRef":{"path":"0.png"}},
		{"id":"a","kind":"ui_action"},{"kind":"screenshot","screenshotRef":{"path":"1.png"}},{"id":"b","kind":"ui_action","screenshotRef":{"path":"2.png"}}]}}]`)).Events() {
		if e.Screenshot != "" {
			got = append(got, fmt.Sprint(e.Kind, " ", e.Screenshot))
		}
	}
	checkEqual(t, []string{"notice 0.png", "result 1.png", "result 2.png"}, got)
}
