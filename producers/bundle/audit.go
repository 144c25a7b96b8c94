package bundle

import (
	"context"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/producers/bundle/internal/fields"
	"github.com/ebo/ebo/producers/bundle/seal"
	"github.com/ebo/ebo/streams"
)

// audit checks that a bundle's contents are consistent with each other.
type audit struct {
	*seal.Bundle
	// stated is what totals.json says, and summed what the attempts add up to.
	stated, summed                                  totals
	content, citations, sums, estimates, publicText seal.Problems
}

// Audit adds the checks of a bundle of attempts. It is a [seal.Contents].
func Audit(ctx context.Context, b *seal.Bundle, v *seal.Verification) {
	au := &audit{Bundle: b}
	au.content.Add(readJSON(b, totalsFile, &au.stated))
	au.summed = totals{Observations: map[string]contracts.Observation{}, Definitions: au.stated.Definitions}
	ids := attemptIDs(b)
	for i, id := range ids {
		au.content.Add(au.checkAttempt(id))
		if ctx.Err() != nil {
			au.content.Add(ctx.Err())
			break
		}
		streams.Report(ctx, streams.Progress{Task: "checking", Done: uint64(i + 1), Total: uint64(len(ids))})
	}
	au.content.Add(au.checkOtherFiles(ids))
	v.Add("content", fmt.Sprintf("every file is of a known kind, and can be read (attempts: %d)", len(ids)), au.content.Err())
	if au.content.Err() != nil {
		v.Unsafe("it has content that was not checked")
		return
	}
	if au.stated.Attempts != au.summed.Attempts {
		au.sums.Addf("%s counts %d attempts, and there are %d", totalsFile, au.stated.Attempts, au.summed.Attempts)
	}
	au.compare(totalsFile, au.stated.Observations, au.summed.Observations)
	v.Add("citations", "each resolves inside the bundle", au.citations.Err())
	v.Add("totals", "each is the sum of its known lines, and each count that of its events", au.sums.Err())
	v.Add("estimates", "each has a dated source", au.estimates.Err())
	if b.Class == contracts.SharePublic {
		v.Add("no-free-text", "no event has a message, command or path", au.publicText.Err())
		if au.publicText.Err() != nil {
			v.Unsafe("it is called public, and has free text")
		}
	}
}

// checkOtherFiles checks the files that do not belong to one attempt.
func (au *audit) checkOtherFiles(ids []string) error {
	for _, f := range au.Files {
		id, name, _ := strings.Cut(strings.TrimPrefix(f.Path, attemptsDir), "/")
		_, isAttempt := au.Listed(attemptsDir + id + attemptFile)
		switch {
		case slices.Contains([]string{reportFile, totalsFile, studiesFile, samplesFile}, f.Path):
		case (strings.HasPrefix(f.Path, sourcesDir) || f.Path == erasuresFile) && au.Class == contracts.ShareInternal:
		case isAttempt && ("/"+name == attemptFile || "/"+name == eventsFile || "/"+name == diffFile && au.Class != contracts.SharePublic):
		default:
			au.content.Addf("%s is nothing that a %s bundle has", f.Path, au.Class)
		}
	}
	for l, err := range readLines[export.Study](au.Bundle, studiesFile) {
		if err != nil {
			return err
		}
		if !l.value.Definition.Sound() {
			au.content.Addf("%s has a study that is not whole", studiesFile)
		}
	}
	for _, err := range readLines[contracts.Erasure](au.Bundle, erasuresFile) {
		if err != nil {
			return err
		}
	}
	slices.Sort(ids)
	for l, err := range readLines[contracts.Sample](au.Bundle, samplesFile) {
		if err != nil {
			return err
		}
		for _, c := range l.value.Cases {
			if _, has := slices.BinarySearch(ids, c.Attempt); !has {
				au.citations.Addf("the sample %s has the attempt %s, which the bundle lacks", l.value.ID, c.Attempt)
			}
		}
	}
	return nil
}

func (au *audit) checkAttempt(id string) error {
	attempt, err := readAttempt(au.Bundle, id)
	if err != nil {
		return err
	}
	events, listed := au.Listed(attemptsDir + id + eventsFile)
	if !listed {
		return fmt.Errorf("the attempt %s has no events", id)
	}
	sizes := map[contracts.Citation]int64{}
	for _, s := range attempt.Sources {
		file, listed := au.Listed(sourcesDir + s.File())
		sizes[contracts.Citation{Source: contracts.SourceID(s.Subject), Generation: s.Generation}] = file.Bytes
		if !listed || !isValidSource(s) {
			return fmt.Errorf("the attempt %s has a source that is missing or not whole", id)
		}
	}
	cites := map[string]contracts.Citation{}
	recounted := map[string]float64{}
	stored := contracts.SourceID(export.Subject(id, events.SHA256))
	for l, err := range readLines[export.Event](au.Bundle, events.Path) {
		if err != nil {
			return err
		}
		e := &l.value
		if _, known := cites[e.Parent]; e.Parent != "" && !known {
			au.citations.Addf("the event %s belongs to %s, which the bundle lacks", e.ID, e.Parent)
		}
		cite := contracts.Citation{Source: stored, Generation: 1, Offset: l.offset, Length: l.length}
		if e.Cite != nil {
			cite = *e.Cite
			size := sizes[contracts.Citation{Source: cite.Source, Generation: cite.Generation}]
			if cite.Offset < 0 || cite.Length < 1 || cite.Length > size-cite.Offset {
				au.citations.Addf("the event %s cites bytes that the bundle lacks", e.ID)
			}
		}
		cites[e.ID] = cite
		recount(recounted, e)
		au.checkPublic(e)
	}
	au.checkCitations(attempt, cites)
	au.checkSums(attempt, recounted)
	au.checkEstimates(attempt)
	au.summed.add(&attempt.Row)
	return nil
}

func (au *audit) checkPublic(e *export.Event) {
	if au.Class == contracts.SharePublic {
		fields.Rewrite(e, func(class fields.Class, field, text string) string {
			if class == fields.Text || class == fields.Command {
				au.publicText.Addf("the event %s has text in %s", e.ID, field)
			}
			return text
		})
	}
}

func (au *audit) checkCitations(attempt *export.Attempt, cites map[string]contracts.Citation) {
	check := func(id string, evidence []contracts.Evidence, citations []string) {
		for _, e := range evidence {
			if cite, known := cites[e.Event]; known && cite != e.Cite && len(attempt.Sources) == 0 {
				au.citations.Addf("%s cites other bytes than those of the event %s", id, e.Event)
			}
			citations = append(citations, e.Event)
		}
		for _, event := range slices.Compact(slices.Sorted(slices.Values(citations))) {
			if _, known := cites[event]; !known {
				au.citations.Addf("%s cites the event %s, which the bundle lacks", id, event)
			}
		}
	}
	// A stale proposal is exempt, as it already says that its evidence has changed.
	stale := map[string]bool{}
	for _, a := range attempt.Assertions {
		stale[a.ID] = a.Stale && a.Kind == contracts.AssertionJudge
		if len(a.Evidence) == 0 {
			au.citations.Addf("the assertion %s cites nothing", a.ID)
		} else if !stale[a.ID] {
			check("the assertion "+a.ID, a.Evidence, slices.Clone(a.Citations))
		}
	}
	for _, j := range attempt.Judgments {
		if j.Outcome == contracts.OutcomeProposed && !stale[j.ID] {
			check("the judgment "+j.ID, j.Evidence, nil)
		}
	}
	if attempt.Run != nil && attempt.Run.Diff != nil && attempt.Run.Diff.Source != "" && len(attempt.Sources) == 0 {
		diff, _ := au.Listed(attemptsDir + attempt.Row.ID + diffFile)
		if contracts.SourceID(export.Subject(attempt.Row.ID, diff.SHA256)) != attempt.Run.Diff.Source {
			au.citations.Addf("the attempt %s cites a diff that the bundle lacks", attempt.Row.ID)
		}
	}
}

// recountable holds the observations that can be recomputed from events alone, each with the amount that one event adds.
var recountable = map[string]func(*export.Event) int64{
	contracts.InputTokens:      func(e *export.Event) int64 { return e.Usage.Input.N },
	contracts.CacheReadTokens:  func(e *export.Event) int64 { return e.Usage.CacheRead.N },
	contracts.CacheWriteTokens: func(e *export.Event) int64 { return e.Usage.CacheWrite.N },
	contracts.OutputTokens:     func(e *export.Event) int64 { return e.Usage.Output.N },

	contracts.ToolCalls: one, contracts.ToolFailures: one, contracts.RepeatedCalls: one, contracts.PermissionDenials: one,
	contracts.TestRuns: one, contracts.FilesChanged: one, contracts.ModelRequests: one, contracts.ProviderErrors: one,
	contracts.Compactions: one, contracts.Subagents: one, contracts.Turns: one, contracts.Interruptions: one, contracts.Commits: one,
}

func one(*export.Event) int64 { return 1 }

// harnessTotalPrefix marks the sum of an observation over the harness's own totals. Such totals count only
// by as much as they exceed the other events, so they give only an upper bound.
const harnessTotalPrefix = "totals of "

func recount(sums map[string]float64, e *export.Event) {
	if e.Kind == contracts.KindTotal {
		for name, adds := range recountable {
			if strings.HasSuffix(name, "_tokens") {
				sums[harnessTotalPrefix+name] += float64(adds(e))
			}
		}
		return
	}
	for _, name := range e.Counts {
		if adds := recountable[name]; adds != nil {
			sums[name] += float64(adds(e))
		}
	}
}

func (au *audit) checkSums(attempt *export.Attempt, recounted map[string]float64) {
	where := "the attempt " + attempt.Row.ID
	summed := map[string]contracts.Observation{}
	for _, l := range attempt.Lines {
		for name, o := range l.Values {
			summed[name] = summed[name].Plus(o, au.stated.isPeak(name))
		}
	}
	for name, o := range attempt.Row.Observations {
		// A count starts from zero. Any other total must be unknown if none of its lines is known.
		if recountable[name] != nil && o.Value != nil && !strings.HasSuffix(name, "_tokens") {
			summed[name] = summed[name].Plus(contracts.Exactly(0), false)
		}
	}
	au.compare(where, attempt.Row.Observations, summed)
	for _, name := range slices.Sorted(maps.Keys(recountable)) {
		stated := attempt.Row.Observations[name].Value
		lowest, highest := recounted[name], recounted[name]+recounted[harnessTotalPrefix+name]
		if stated != nil && !nearlyEqual(*stated, min(max(*stated, lowest), highest)) {
			au.sums.Addf("%s gives %s as %v, and its events come to %v", where, name, *stated, recounted[name])
		}
	}
	flagged := map[string]int{}
	for _, a := range attempt.Assertions {
		if a.Kind == contracts.AssertionRule {
			flagged[a.Rule]++
		}
	}
	for _, rule := range unionOfKeys(flagged, attempt.Tallies) {
		if stated := attempt.Tallies[rule].Flagged; stated != flagged[rule] {
			au.sums.Addf("%s counts %d findings of %s, and has %d", where, stated, rule, flagged[rule])
		}
	}
}

// compare checks stated totals against the sums of their lines.
func (au *audit) compare(where string, stated, summed map[string]contracts.Observation) {
	shown := func(o contracts.Observation) any {
		if o.Value == nil {
			return "unknown"
		}
		return *o.Value
	}
	for _, name := range unionOfKeys(stated, summed) {
		switch claimed, actual := stated[name], summed[name]; {
		case (claimed.Value == nil) != (actual.Value == nil) || claimed.Value != nil && !nearlyEqual(*claimed.Value, *actual.Value):
			au.sums.Addf("%s gives %s as %v, and its known lines come to %v", where, name, shown(claimed), shown(actual))
		case claimed.Value != nil && claimed.Lacking != actual.Lacking:
			au.sums.Addf("%s says that %s lacks %d lines, and it lacks %d", where, name, claimed.Lacking, actual.Lacking)
		}
	}
}

func unionOfKeys[X, Y any](x map[string]X, y map[string]Y) []string {
	keys := slices.AppendSeq(slices.Collect(maps.Keys(x)), maps.Keys(y))
	slices.Sort(keys)
	return slices.Compact(keys)
}

// nearlyEqual allows for the rounding of a total, and for the order in which fractions were added.
func nearlyEqual(x, y float64) bool { return math.Abs(x-y) <= 1e-8+1e-12*math.Abs(x) }

func (au *audit) checkEstimates(attempt *export.Attempt) {
	estimates := []contracts.Observation{attempt.Row.Observations[contracts.EstimatedCost]}
	for _, l := range attempt.Lines {
		estimates = append(estimates, l.Values[contracts.EstimatedCost])
	}
	if attempt.Run != nil {
		estimates = append(estimates, attempt.Run.Cost)
	}
	lacksDatedSource := func(o contracts.Observation) bool {
		// An attempt that asked no model, such as a lab's scripted lane, cost nothing at any prices.
		if o.Value == nil || *o.Value == 0 && o.RateDate == "" {
			return false
		}
		_, err := time.Parse(time.DateOnly, o.RateDate)
		hasSource := slices.ContainsFunc(attempt.Rates, func(r export.Rate) bool { return r.Date == o.RateDate && r.Source != "" })
		return err != nil || !hasSource
	}
	if slices.ContainsFunc(estimates, lacksDatedSource) {
		au.estimates.Addf("the attempt %s has an estimate of cost without a dated source", attempt.Row.ID)
	}
}
