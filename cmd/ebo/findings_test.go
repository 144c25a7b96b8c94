package main

import (
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/streams"
)

// In the log of an earlier release, decisions name no rule and no version, and the rules made findings that today's rules do not.
func TestAReviewOutlivesItsFinding(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", m.write("a.jsonl", transcript("a", 1, 10)))
	call := jsonRows[contracts.Event](m, "events", "--kind", "call")[0]
	id := contracts.DeriveID(call.Attempt, "destructive-command", call.ID)
	log, err := streams.Open(t.Context(), m.connect(streams.Publisher))
	check(t, err)
	decision := contracts.Decision{Assertion: id, Attempt: call.Attempt, Reviewer: "first", Decision: contracts.ReviewRejected, Note: "its own file"}
	check(t, streams.Append(t.Context(), log, contracts.FactDecision, call.Attempt, decision))

	kept := jsonRows[contracts.Assertion](m, "findings")
	if len(kept) != 1 || kept[0].ID != id || !kept[0].Withdrawn() || kept[0].Version != 5 || kept[0].Evidence[0].Cite != call.Cite {
		t.Fatalf("the findings are %+v", kept)
	}
	for command, parts := range map[string][]string{
		"findings":                               {"withdrawn: destructive-command", "first: rejected (its own file)", "no longer makes this finding", "cat part0"},
		"findings --finding destructive-command": {"withdrawn: destructive-command"},
		"attempts --json":                        {`"destructive-command":false`},
		"review calibration --only destructive-command --json": {
			`"version":6,"behaviour":"adverse","precision":{"value":null`,
			`"version":5,"superseded":true,"behaviour":"adverse","precision":{"value":0,`,
		},
	} {
		printed := m.run(strings.Fields(command)...)
		for _, part := range parts {
			if !strings.Contains(printed, part) {
				t.Errorf("ebo %s prints no %s, but\n%s", command, part, printed)
			}
		}
	}
	m.run("review", "add", id, "--decision", "rejected", "--reviewer", "second")
	m.run("replay", "--check")
}
