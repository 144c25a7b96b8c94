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

// audit checks what a bundle says against itself.
type audit struct {
	*seal.Bundle
	// stated is what its file says, and summed what its attempts come to.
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
		if au.content.Add(au.attempt(id)); ctx.Err() != nil {
			au.content.Add(ctx.Err())
			break
		}
		streams.Report(ctx, streams.Progress{Task: "checking", Done: uint64(i + 1), Total: uint64(len(ids))})
	}
	au.content.Add(au.others(ids))
	if v.Add("content", fmt.Sprintf("every file is of a known kind, and can be read (attempts: %d)", len(ids)), au.content.Err()); au.content.Err() != nil {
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
		if v.Add("no-free-text", "no event has a message, command or path", au.publicText.Err()); au.publicText.Err() != nil {
			v.Unsafe("it is called public, and has free text")
		}
	}
}

// others checks the files that are not an attempt's own.
func (au *audit) others(ids []string) error {
	for _, f := range au.Files {
		id, name, _ := strings.Cut(strings.TrimPrefix(f.Path, attemptsDir), "/")
		_, described := au.Listed(attemptsDir + id + attemptFile)
		switch {
		case slices.Contains([]string{reportFile, totalsFile, studiesFile, samplesFile}, f.Path):
		case (strings.HasPrefix(f.Path, sourcesDir) || f.Path == erasuresFile) && au.Class == contracts.ShareInternal:
		case described && ("/"+name == attemptFile || "/"+name == eventsFile || "/"+name == diffFile && au.Class != contracts.SharePublic):
		default:
			au.content.Addf("%s is nothing that a %s bundle has", f.Path, au.Class)
		}
	}
	for l, err := range readLines[export.Study](au.Bundle, studiesFile) {
		if err != nil {
			return err
		} else if !l.value.Definition.Sound() {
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

func (au *audit) attempt(id string) error {
	d, err := readAttempt(au.Bundle, id)
	if err != nil {
		return err
	}
	events, listed := au.Listed(attemptsDir + id + eventsFile)
	if !listed {
		return fmt.Errorf("the attempt %s has no events", id)
	}
	sizes := map[contracts.Citation]int64{}
	for _, s := range d.Sources {
		file, listed := au.Listed(sourcesDir + s.File())
		sizes[contracts.Citation{Source: contracts.SourceID(s.Subject), Generation: s.Generation}] = file.Bytes
		if !listed || !soundSource(s) {
			return fmt.Errorf("the attempt %s has a source that is missing or not whole", id)
		}
	}
	cites, recounted := map[string]contracts.Citation{}, map[string]float64{}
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
	au.checkCitations(d, cites)
	au.checkSums(d, recounted)
	au.checkEstimates(d)
	au.summed.add(&d.Row)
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

func (au *audit) checkCitations(d *export.Attempt, cites map[string]contracts.Citation) {
	check := func(id string, evidence []contracts.Evidence, citations []string) {
		for _, e := range evidence {
			if cite, known := cites[e.Event]; known && cite != e.Cite && len(d.Sources) == 0 {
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
	// A stale proposal says itself that its evidence has changed.
	stale := map[string]bool{}
	for _, a := range d.Assertions {
		if stale[a.ID] = a.Stale && a.Kind == contracts.AssertionJudge; len(a.Evidence) == 0 {
			au.citations.Addf("the assertion %s cites nothing", a.ID)
		} else if !stale[a.ID] {
			check("the assertion "+a.ID, a.Evidence, slices.Clone(a.Citations))
		}
	}
	for _, j := range d.Judgments {
		if j.Outcome == contracts.OutcomeProposed && !stale[j.ID] {
			check("the judgment "+j.ID, j.Evidence, nil)
		}
	}
	if d.Run != nil && d.Run.Diff != nil && d.Run.Diff.Source != "" && len(d.Sources) == 0 {
		if diff, _ := au.Listed(attemptsDir + d.Row.ID + diffFile); contracts.SourceID(export.Subject(d.Row.ID, diff.SHA256)) != d.Run.Diff.Source {
			au.citations.Addf("the attempt %s cites a diff that the bundle lacks", d.Row.ID)
		}
	}
}

// recountable holds the observations that follow from their events alone, each with what one event adds.
var recountable = map[string]func(*export.Event) int64{
	contracts.InputTokens:      func(e *export.Event) int64 { return e.Usage.Input.N },
	contracts.CacheReadTokens:  func(e *export.Event) int64 { return e.Usage.CacheRead.N },
	contracts.CacheWriteTokens: func(e *export.Event) int64 { return e.Usage.CacheWrite.N },
	contracts.OutputTokens:     func(e *export.Event) int64 { return e.Usage.Output.N },

	contracts.ToolCalls: one, contracts.ToolFailures: one, contracts.RepeatedCalls: one, contracts.PermissionDenials: one,
	contracts.TestRuns: one, contracts.FilesChanged: one, contracts.ModelRequests: one, contracts.ProviderErrors: one,
	contracts.Compactions: one, contracts.Subagents: one, contracts.Turns: one,
}

func one(*export.Event) int64 { return 1 }

// inTotals starts the name of what the harness's own totals have of an observation. They
// count only for what they exceed the other events by, so they give no more than a limit.
const inTotals = "totals of "

func recount(sums map[string]float64, e *export.Event) {
	if e.Kind == contracts.KindTotal {
		for name, adds := range recountable {
			if strings.HasSuffix(name, "_tokens") {
				sums[inTotals+name] += float64(adds(e))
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

func (au *audit) checkSums(d *export.Attempt, recounted map[string]float64) {
	where, summed := "the attempt "+d.Row.ID, map[string]contracts.Observation{}
	for _, l := range d.Lines {
		for name, o := range l.Values {
			summed[name] = summed[name].Plus(o, au.stated.isPeak(name))
		}
	}
	for name, o := range d.Row.Observations {
		// A count starts from zero. Any other total of nothing that is known must be unknown.
		if recountable[name] != nil && o.Value != nil && !strings.HasSuffix(name, "_tokens") {
			summed[name] = summed[name].Plus(contracts.Exactly(0), false)
		}
	}
	au.compare(where, d.Row.Observations, summed)
	for _, name := range slices.Sorted(maps.Keys(recountable)) {
		stated, least := d.Row.Observations[name].Value, recounted[name]
		if stated != nil && !near(*stated, min(max(*stated, least), least+recounted[inTotals+name])) {
			au.sums.Addf("%s gives %s as %v, and its events come to %v", where, name, *stated, recounted[name])
		}
	}
	flagged := map[string]int{}
	for _, a := range d.Assertions {
		if a.Kind == contracts.AssertionRule {
			flagged[a.Rule]++
		}
	}
	for _, rule := range keysOf(flagged, d.Tallies) {
		if stated := d.Tallies[rule].Flagged; stated != flagged[rule] {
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
	for _, name := range keysOf(stated, summed) {
		switch says, is := stated[name], summed[name]; {
		case (says.Value == nil) != (is.Value == nil) || says.Value != nil && !near(*says.Value, *is.Value):
			au.sums.Addf("%s gives %s as %v, and its known lines come to %v", where, name, shown(says), shown(is))
		case says.Value != nil && says.Lacking != is.Lacking:
			au.sums.Addf("%s says that %s lacks %d lines, and it lacks %d", where, name, says.Lacking, is.Lacking)
		}
	}
}

func keysOf[X, Y any](x map[string]X, y map[string]Y) []string {
	return slices.Compact(slices.Sorted(slices.Values(slices.AppendSeq(slices.Collect(maps.Keys(x)), maps.Keys(y)))))
}

// near allows for the rounding of a total, and for the order in which fractions were added.
func near(x, y float64) bool { return math.Abs(x-y) <= 1e-8+1e-12*math.Abs(x) }

func (au *audit) checkEstimates(d *export.Attempt) {
	estimates := []contracts.Observation{d.Row.Observations[contracts.EstimatedCost]}
	for _, l := range d.Lines {
		estimates = append(estimates, l.Values[contracts.EstimatedCost])
	}
	if d.Run != nil {
		estimates = append(estimates, d.Run.Cost)
	}
	if slices.ContainsFunc(estimates, func(o contracts.Observation) bool {
		_, undated := time.Parse(time.DateOnly, o.RateDate)
		return o.Value != nil && (undated != nil || !slices.ContainsFunc(d.Rates, func(r export.Rate) bool { return r.Date == o.RateDate && r.Source != "" }))
	}) {
		au.estimates.Addf("the attempt %s has an estimate of cost without a dated source", d.Row.ID)
	}
}
