package render

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// LabWords is a lab's status in the words that the terminal and the Atlas share. Its texts are untrusted.
type LabWords struct {
	// Answer says how many lanes reached the goal, and what became of the others.
	Answer string
	// Verdict says whether the lab has passed, where its lanes do not.
	Verdict string
	Lanes   []LaneWords
	// Funnel is empty as long as no lane has a result. Each of its steps has a text.
	Funnel []study.FunnelStep
	// Evidence says what was seen of a shared world, and Limits what that cannot show.
	Evidence, Limits []string
}

// LaneWords is how one lane stands.
type LaneWords struct {
	study.LaneStatus
	// Who names its persona and its device.
	Who string
	// Result follows the lane's name in a sentence. Detail says why, unless it reached the goal.
	Result, Detail string
}

// The results that are the same for any lane.
const (
	reachedGoal  = "reached the goal"
	missedGoal   = "did not reach the goal"
	finishedOnly = "finished, unchecked"
	dryRun       = "dry run"
)

// DescribeLab words the status of a study that is a lab.
func DescribeLab(s *study.Status) *LabWords {
	lab, w := s.Definition.Lab, &LabWords{}
	for _, lane := range s.Lab.Lanes {
		w.Lanes = append(w.Lanes, describeLane(lab, lane))
	}
	for _, step := range s.Lab.Funnel {
		if step.Of > 0 {
			step.Text = stepText(lab, step.ID)
			w.Funnel = append(w.Funnel, step)
		}
	}
	w.Answer = labAnswer(lab, w.Lanes)
	if world := s.Lab.World; world != nil {
		w.Verdict = worldVerdict(s.Lab)
		w.Limits = limitsInWords(world.Limits)
		if s.Running > 0 {
			w.Evidence = []string{"A lane's evidence arrives when it ends."}
		} else if slices.ContainsFunc(s.Lab.Lanes, func(lane study.LaneStatus) bool { return lane.From != 0 }) {
			w.Evidence = worldEvidence(world)
		}
	}
	return w
}

// stepText returns the words of a step or a goal, or its id if a bundle has left them out.
func stepText(lab *study.Lab, id string) string {
	text := ""
	if i := slices.IndexFunc(lab.Steps, func(step study.Step) bool { return step.ID == id }); i >= 0 {
		text = lab.Steps[i].Label
	}
	if i := slices.IndexFunc(lab.Goals, func(goal study.Goal) bool { return goal.ID == id }); i >= 0 {
		text = lab.Goals[i].Text
	}
	return truncate(strings.TrimSuffix(cmp.Or(Line(text), id), "."), 100)
}

func describeLane(lab *study.Lab, lane study.LaneStatus) LaneWords {
	w := LaneWords{LaneStatus: lane, Detail: lane.Why}
	if defined := lab.Lane(lane.Lane); defined != nil {
		w.Who = joinGiven(", ", defined.Persona, defined.Device.Name)
	}
	if w.Who == lane.Lane {
		w.Who = ""
	}
	switch {
	case lab.DryRun:
		w.Result, w.Detail = "not run", ""
	case lane.Attempt == "" && lane.Why == "":
		w.Result = "waiting"
	case lane.Attempt == "":
		w.Result = "skipped"
	case lane.State == contracts.StateRunning:
		w.Result = "running"
	case lane.Verified != nil && *lane.Verified:
		w.Result, w.Detail = reachedGoal, ""
	case lane.Ending == study.EndingIdle:
		w.Result = "did nothing"
	case lane.StuckAt != "":
		w.Result = fmt.Sprintf("got stuck at '%s'%s", stepText(lab, lane.StuckAt), howItLeft(lane))
	case lane.Verified != nil:
		w.Result = missedGoal + howItLeft(lane)
	case lane.Ending == study.EndingGaveUp:
		w.Result = "gave up"
	case lane.State == contracts.StateCompleted:
		w.Result, w.Detail = finishedOnly, ""
	default:
		w.Result = "gave no result"
	}
	return w
}

// howItLeft says in parentheses how a lane ended short of its goal, unless a step failed.
func howItLeft(lane study.LaneStatus) string {
	switch {
	case lane.Ending == study.EndingGaveUp:
		return " (gave up)"
	case lane.Ending == study.EndingDone:
		return " (ended early)"
	case lane.State == contracts.StateStopped:
		return " (reached a limit)"
	}
	return ""
}

func labAnswer(lab *study.Lab, lanes []LaneWords) string {
	if lab.DryRun {
		return "Nothing was run: this was a dry run, which only checks the lab's files."
	}
	var results []string
	names := map[string][]string{}
	for _, lane := range lanes {
		if names[lane.Result] == nil {
			results = append(results, lane.Result)
		}
		names[lane.Result] = append(names[lane.Result], lane.Lane)
	}
	lead, format := reachedGoal, "%d of %d reached the goal"
	switch {
	case len(names[finishedOnly]) > 0 && len(names[reachedGoal]) == 0:
		lead, format = finishedOnly, "%d of %d finished, and nothing checks whether they reached the goal"
	case len(names["running"])+len(names["waiting"]) > 0:
		format += " so far"
	}
	parts := []string{fmt.Sprintf(format, len(names[lead]), len(lanes))}
	for _, result := range results {
		if result != lead {
			parts = append(parts, laneClause(names[result], result))
		}
	}
	return strings.Join(parts, "; ") + "."
}

func laneClause(names []string, result string) string {
	const maxNamed = 3
	switch result {
	case "running", "waiting":
		result = english.PluralWord(len(names), "is ", "are ") + result
	case "skipped":
		result = english.PluralWord(len(names), "was ", "were ") + result
	}
	if len(names) > maxNamed {
		return Count(len(names), "lane") + " " + result
	}
	return english.WordSeries(names, "and") + " " + result
}

func worldVerdict(s *study.LabStatus) string {
	switch {
	case s.Passed == nil:
		return "The shared world has no verdict: " + s.Reason + "."
	case *s.Passed:
		return "The shared world has passed."
	}
	return "The shared world has not passed: " + s.Reason + "."
}

func worldEvidence(w *study.WorldStatus) (all []string) {
	switch {
	case !w.Concurrent:
		all = append(all, "The lanes used one app in turn.")
	case w.Overlapped:
		all = append(all, "At least two lanes were at work at the same time.")
	default:
		all = append(all, "No two lanes were at work at the same time.")
	}
	when := ""
	if w.Concurrent && w.Overlapped {
		when = " after that began"
	}
	checkpoints := " (" + Count(len(w.Checkpoints), "checkpoint") + ")."
	switch {
	case w.Changed == nil:
		return append(all, "No checkpoints show the app's state.")
	case *w.Changed:
		return append(all, "The app's state changed"+when+checkpoints)
	}
	return append(all, "The app's state did not change"+when+checkpoints)
}

// limitWords completes "It cannot show". A limit with no words says nothing that another does not.
var limitWords = map[string]string{
	"sequential-only":                                 "",
	"no-concurrent-races":                             "what happens when people use the app at once",
	"delta-attributed-to-turn-not-action":             "which of a lane's actions made a change",
	"concurrent":                                      "",
	"best-effort-causal-attribution":                  "which lane made a change",
	"non-deterministic-shared-state":                  "that another run would end in the same state",
	"window-and-snapshot-granularity":                 "what happened between two checkpoints",
	"contention-observed-not-proven-safe":             "that the app is safe under contention",
	"state-change-not-isolated-to-actors":             "that only the lanes changed the app",
	"external-public-plane":                           "",
	"operator-attested-target-not-harness-controlled": "who runs or changes the app",
	"no-synthetic-attestation":                        "that the app's data is made up",
	"no-authoritative-shared-state-proof":             "that the lanes shared any state",
	"concurrency-by-temporal-co-occupancy-only":       "",
}

func limitsInWords(limits []string) (all []string) {
	for _, limit := range limits {
		words, known := limitWords[limit]
		if !known {
			words = limit
		}
		if words != "" {
			all = append(all, words)
		}
	}
	return all
}

// verdictInWords says whether an attempt passed, and is empty if that is not known.
func verdictInWords(a *contracts.Attempt) string {
	isLane := a.Harness == study.BrowserHarness
	switch {
	case a.Verified == nil:
		return ""
	case isLane && *a.Verified:
		return reachedGoal
	case isLane:
		return missedGoal
	case *a.Verified:
		return "verified"
	}
	return "failed its verifier"
}
