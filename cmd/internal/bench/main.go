//go:build unix

// Command bench measures an ebo binary and ccusage on the same folder of sessions. It reports times as ratios between the
// two, so that results do not depend on the machine. `task bench` runs it.
package main

import (
	"cmp"
	"errors"
	"flag"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"text/tabwriter"
	"time"

	"github.com/dustin/go-humanize"
)

// measures lists what a round measures. A target is an upper limit: for a time, as a multiple of ccusage's time, and
// otherwise in the measure's unit. Zero means no target.
var measures = []struct {
	name, unit string
	target     float64
}{
	{ccusageRun, seconds, 0},
	{coldImport, seconds, 4},
	{idleImport, seconds, 0.1},
	{report, seconds, 0.1},
	{insights, seconds, 0.2},
	{search, seconds, 0},
	{rareSearch, seconds, 0},
	{ripgrepRun, seconds, 0},
	{searchShare, "× rg", 5},
	{replay, seconds, 0},
	{replayShare, "× import", 1},
	{importerCPU, seconds, 0},
	{nodeCPU, seconds, 0},
	{memory, "MiB", 350},
	{disk, "× input", 0.35},
	{timeGrowth, "×", 12},
	{memoryGrowth, "×", 2},
}

const seconds = "s"

func main() {
	var b bench
	flag.StringVar(&b.ebo, "ebo", "bin/ebo", "the `program` to measure")
	flag.StringVar(&b.ccusage, "ccusage", "", "the ccusage `program`; without it, times are not compared")
	flag.StringVar(&b.ripgrep, "rg", "rg", "the ripgrep `program`; if there is none, searches are not compared")
	flag.StringVar(&b.phrase, "phrase", "permission denied (publickey)", "the rare `text` to search for")
	flag.StringVar(&b.larger, "larger", "", "a `folder` of about ten times the size, to import once; without it, growth is measured from a tenth of FOLDER")
	flag.StringVar(&b.harness, "harness", "", "measure only the files of the harness with this `name`, such as claude")
	rounds := flag.Int("rounds", 3, "how many rounds to take the median of")
	flag.Parse()
	if flag.NArg() != 1 || *rounds < 1 {
		fmt.Fprintln(os.Stderr, "usage: task bench -- [-harness NAME] [-rounds N] [-larger FOLDER] FOLDER")
		os.Exit(2)
	}
	if err := b.run(flag.Arg(0), *rounds); err != nil {
		fmt.Fprintln(os.Stderr, "bench:", err)
		os.Exit(1)
	}
}

func (b *bench) run(folder string, rounds int) (err error) {
	scratch, err := os.MkdirTemp("", "ebo-bench-")
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, os.RemoveAll(scratch)) }()
	chosen, err := b.chooseFiles(folder, filepath.Join(scratch, "chosen"))
	if err != nil {
		return err
	}
	if err := b.open(chosen); err != nil {
		return err
	}
	if b.input == 0 {
		return fmt.Errorf("%s has no sessions to measure", folder)
	}
	fmt.Printf("%s in %s; the median of %d rounds\n\n", humanize.Bytes(uint64(b.input)), folder, rounds)
	for range rounds {
		if err := b.round(b.runCcusage, b.coldRun, b.warmRun); err != nil {
			return err
		}
	}
	if err := b.measureScaling(filepath.Join(scratch, "tenth")); err != nil {
		return err
	}
	return b.print()
}

// chooseFiles returns the folder to measure. If only one harness's files count, it puts those into scratch.
func (b *bench) chooseFiles(folder, scratch string) (string, error) {
	if b.harness == "" {
		return folder, nil
	}
	keep, err := writtenBy(b.harness)
	if err != nil {
		return "", err
	}
	return scratch, copySome(folder, scratch, keep)
}

func (b *bench) open(folder string) (err error) {
	b.samples = map[string][]float64{}
	b.folder, err = filepath.Abs(folder)
	if err == nil {
		b.input, err = sizeOf(b.folder)
	}
	return err
}

// measureScaling records how time and memory grow with the input. It imports the larger folder, or else
// a tenth of the measured one, which it puts into scratch.
func (b *bench) measureScaling(scratch string) error {
	other := &bench{ebo: b.ebo}
	small, large := b, other
	if b.larger == "" {
		small, large = other, b
		if err := copySome(b.folder, scratch, aTenth()); err != nil {
			return err
		}
	}
	if err := other.open(cmp.Or(b.larger, scratch)); err != nil || other.input == 0 {
		return err
	}
	if err := other.round(other.coldRun); err != nil {
		return err
	}
	growth := func(measure string) float64 {
		before, _ := small.median(measure)
		after, _ := large.median(measure)
		return after / before
	}
	b.record(timeGrowth, growth(coldImport)*10*float64(small.input)/float64(large.input))
	b.record(memoryGrowth, growth(memory))
	return nil
}

// print writes the table, and fails if a target is missed.
func (b *bench) print() (missed error) {
	table := tabwriter.NewWriter(os.Stdout, 0, 0, 2, ' ', 0)
	fmt.Fprintln(table, "measure\tmedian\t× ccusage\ttarget")
	for _, m := range measures {
		value, measured := b.median(m.name)
		if !measured {
			continue
		}
		checked := value
		ratio := ""
		verdict := ""
		if ccusage, compared := b.median(ccusageRun); m.unit == seconds && compared {
			checked = value / ccusage
			ratio = fmt.Sprintf("%.2f", checked)
		}
		if m.target > 0 && (m.unit != seconds || ratio != "") {
			verdict = fmt.Sprint(m.target, ", met")
			if checked > m.target {
				verdict = fmt.Sprint(m.target, ", MISSED")
				missed = errors.New("a target was missed")
			}
		}
		fmt.Fprintf(table, "%s\t%.3g %s\t%s\t%s\n", m.name, value, m.unit, ratio, verdict)
	}
	return errors.Join(table.Flush(), missed)
}

func (b *bench) record(name string, value float64) { b.samples[name] = append(b.samples[name], value) }

func (b *bench) recordTime(name string, d time.Duration) { b.record(name, d.Seconds()) }

func (b *bench) median(name string) (float64, bool) {
	sorted := slices.Sorted(slices.Values(b.samples[name]))
	if len(sorted) == 0 {
		return 0, false
	}
	return sorted[len(sorted)/2], true
}
