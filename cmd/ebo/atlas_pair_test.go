package main

import (
	"bytes"
	"testing"
)

func TestBrowserMarksWhereTwoAttemptsFirstDiffer(t *testing.T) {
	t.Parallel()
	requireTool(t, chromiumVariable, "Chromium")
	m := newMachine(t)
	reworded := func(session []byte) []byte {
		return bytes.Replace(session, []byte("Look around."), []byte("Be brief."), 1)
	}
	m.write("s/plain.jsonl", transcript("plain", 1, 10))
	m.write("s/twin.jsonl", transcript("twin", 1, 10))
	m.write("s/longer.jsonl", transcript("longer", 2, 10))
	m.write("s/reworded.jsonl", reworded(transcript("reworded", 1, 10)))
	m.write("s/both.jsonl", reworded(transcript("both", 2, 10)))
	m.run("import", "s")
	b := m.atlas().browse()
	const rows = `[...document.querySelectorAll(".aligned > :not(header)")].map((row) => row.matches(".parting") ? row.textContent : row.querySelector(".step").classList[1]).join("|")`
	for other, want := range map[string]string{
		"twin":     "prompt|call",
		"longer":   "prompt|call|Here they first differ|call",
		"reworded": "Here they first differ: their prompts are not the same|prompt|call",
		"both":     "Here they first differ: their prompts are not the same|prompt|call|From here they also act differently|call",
	} {
		b.open("/compare/pair?a=plain&b=" + other)
		if got := b.value(rows); got != want {
			t.Errorf("beside %s, the rows are %q, want %q", other, got, want)
		}
	}
}
