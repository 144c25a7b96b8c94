package main

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	gocmp "github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/app/importing"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// results is all that must be the same for whoever imports a bundle, of any class.
func (m *machine) results() (all []string) {
	for _, row := range jsonRows[contracts.Attempt](m, "attempts") {
		all = append(all, fmt.Sprint(row.ID, row.Harness, row.Started, row.Ended, row.State, row.Cause, row.Qualification, row.Records))
		for name, o := range row.Observations {
			if o.Value != nil {
				all = append(all, fmt.Sprintln(row.ID, name, *o.Value, o.Lacking, o.RateDate))
			}
		}
		for rule, flagged := range row.Findings {
			if flagged != nil {
				all = append(all, fmt.Sprintln(row.ID, rule, *flagged))
			}
		}
	}
	for _, a := range jsonRows[contracts.Assertion](m, "assertions") {
		all = append(all, fmt.Sprintln(a.ID, a.Attempt, a.Rule, a.Version, a.Assessment, a.Turn, a.Citations, a.Review))
	}
	for _, e := range jsonRows[contracts.Event](m, "events") {
		all = append(all, fmt.Sprintln(e.ID, e.Attempt, e.Order, e.Turn, e.Kind, e.Parent, e.Time, e.Status, e.Usage))
	}
	all = append(all, m.run("report", "--by", "day,harness", "--format", "csv"), m.run("report", "--by", "tool", "--format", "csv"))
	slices.Sort(all)
	return all
}

func (m *machine) expectSameElsewhere(classes ...contracts.SharingClass) {
	want := m.results()
	for _, class := range classes {
		other, out := newMachine(m.t), filepath.Join(m.dir, string(class)+".tar.gz")
		m.run("export", "--class", string(class), "--out", out)
		other.run("verify", out)
		other.run("import", out)
		if diff := gocmp.Diff(want, other.results()); diff != "" {
			m.t.Fatalf("%s: %s", class, diff)
		}
		before := other.run("verify", "--json")
		if again := jsonRows[importing.Result](other, "import", out)[0]; again.Bundles[0].Attempts != 0 || other.run("verify", "--json") != before {
			m.t.Errorf("%s: a second import adds %+v", class, again.Bundles[0])
		}
	}
}

func TestAnImportedBundleGivesTheSameResults(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	m.run("import", native(""), filepath.Join(native(""), "..", "..", "cmd", "internal", "demo", "samples"))
	m.expectSameElsewhere(contracts.SharePartner, contracts.ShareInternal)
	// A bundle of what came in a bundle has the same again.
	onward := newMachine(t)
	onward.run("import", filepath.Join(m.dir, "partner.tar.gz"))
	onward.run("replay", "--check")
	onward.expectSameElsewhere(contracts.SharePublic)
}

// A list of tasks, or a file that is read again after an edit, changes only where the views have cut it.
func TestTextsThatDifferOnlyInTheirMiddleAreEachExportedWhole(t *testing.T) {
	t.Parallel()
	m, data := newMachine(t), transcript("s", 2, 0)
	states := []string{"is still open", "is now done"}
	for _, state := range states {
		data = bytes.Replace(data, []byte(`"content":""`), []byte(`"content":"`+strings.Repeat("a ", 2000)+state+strings.Repeat(" z", 2000)+`"`), 1)
	}
	m.run("import", m.write("s.jsonl", data))
	m.run("export", "--class", "partner", "--out", "out")
	events := m.contents("out")[filepath.Join("out", "attempts", m.ids("attempts")[0], "events.jsonl")]
	if kept := m.run("events", "--json"); strings.Contains(kept, states[0]) || strings.Count(events, states[0]) != 1 || strings.Count(events, states[1]) != 1 {
		t.Errorf("the views have %s\nand the bundle has %s", kept, events)
	}
}

func TestRealRecordingsAreSharedWithoutWhatWasPlantedInThem(t *testing.T) {
	t.Parallel()
	m := newMachine(t)
	cases, err := os.ReadFile(shared(t, "recordings/cases.jsonl"))
	check(t, err)
	var planted []string
	for line := range bytes.Lines(cases) {
		planted = append(planted, jsonl.As[struct {
			Planted []string `json:"planted"`
		}](line).Planted...)
	}
	if len(planted) == 0 {
		t.Fatal("the cases name no planted value")
	}
	m.run("import", shared(t, "recordings"), shared(t, "corpus"), shared(t, "awkward"))
	m.expectSameElsewhere(contracts.SharePartner)
	for _, class := range []string{"partner", "public"} {
		m.run("export", "--class", class, "--out", class)
		expectNowhere(t, m.contents(class), slices.Compact(slices.Sorted(slices.Values(planted)))...)
	}
}

func TestForgettingCoversWhatABundleBrought(t *testing.T) {
	t.Parallel()
	const secret = "the safe opens with nine-kilo-mango"
	sender, m := newMachine(t), newMachine(t)
	// The attempt grows between two bundles, so the receiver has two files of its events.
	for calls, out := range []string{"first", "second"} {
		leaky := bytes.Replace(transcript("leaky", calls+1, 10), []byte("Look around."), []byte(secret+" adverse"), 1)
		sender.run("import", sender.write("leaky.jsonl", leaky), sender.write("other.jsonl", transcript("other", 1, 10)))
		sender.run("judge", "--rubric", "avoids-waste", "--backend", "command", "--executable", "oracle", "--where", "session=leaky")
		sender.run("review", "add", sender.ids("assertions")[calls], "--decision", "confirmed", "--reviewer", "first", "--note", secret)
		sender.run("export", "--class", "partner", "--out", filepath.Join(m.dir, "bundles", out))
	}
	sender.run("export", "--class", "internal", "--out", filepath.Join(m.dir, "internal"))
	m.run("import", "bundles", "--label", "from=sender")
	leaky := sender.ids("attempts", "--where", "session=leaky")[0]
	m.run("stop")
	if !strings.Contains(m.filesContaining(secret), "log/") || m.total(contracts.ToolCalls) != 3 {
		t.Fatalf("before the erasure, the secret is in %q", m.filesContaining(secret))
	}
	m.run("log", "forget", leaky, "--yes")
	m.expectGone(secret, []string{"verify"}, []string{"import", "bundles", "internal", filepath.Join(sender.dir, "leaky.jsonl")}, []string{"replay", "--check"}, []string{"stop"})
	if left := m.ids("attempts"); len(left) != 1 || left[0] == leaky {
		t.Errorf("the attempts are %v", left)
	}
}

// BenchmarkExportMemory exports 2,000 attempts and then 16,000. Its "growth" is the most that the
// command's heap held in the second over that in the first, which must stay near 1.
func BenchmarkExportMemory(b *testing.B) {
	const few, many, noise = 2000, 16_000, 1.5
	m, live := newMachine(b), regexp.MustCompile(`\d+->\d+->(\d+) MB`)
	var peaks []float64
	for _, span := range [][2]int{{0, few}, {few, many}} {
		m.study(span[0], span[1])
		cmd := m.command("export", "--class", "partner", "--out", fmt.Sprint("bundle-", span[1]))
		cmd.Env = append(slices.Clone(cmd.Env), "GODEBUG=gctrace=1")
		trace, err := cmd.CombinedOutput()
		check(b, err)
		peak := 0.0
		for _, collection := range live.FindAllSubmatch(trace, -1) {
			peak = max(peak, jsonl.As[float64](collection[1]))
		}
		peaks = append(peaks, peak)
		b.ReportMetric(peak, fmt.Sprintf("heap-MB-of-%d", span[1]))
		b.ReportMetric((cmd.ProcessState.UserTime() + cmd.ProcessState.SystemTime()).Seconds(), fmt.Sprintf("cpu-s-of-%d", span[1]))
	}
	b.ReportMetric(0, "ns/op")
	b.ReportMetric(peaks[1]/peaks[0], "growth")
	if !(peaks[1] <= noise*peaks[0]) || peaks[0] == 0 {
		b.Errorf("the heap grows from %v MB to %v MB", peaks[0], peaks[1])
	}
}
