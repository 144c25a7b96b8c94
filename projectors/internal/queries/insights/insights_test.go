package insights

import (
	"fmt"
	"math"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/internal/insights"
)

// script feeds the events of one attempt to a detector.
type script struct {
	*insights.Detector
	number, order int
	clock         time.Time
}

func (s *script) add(e contracts.Event, cost prices.Estimate) string {
	s.order++
	e.ID, e.Order, e.Time = fmt.Sprint(s.number, "-", s.order), s.order, contracts.TimeOf(s.clock)
	s.Add(&e, cost)
	return e.ID
}

func (s *script) event(e contracts.Event) string { return s.add(e, prices.Estimate{}) }

func (s *script) call(call, result contracts.Event) {
	call.Kind, result.Kind = contracts.KindCall, contracts.KindResult
	result.Parent = s.event(call)
	s.event(result)
}

// ending is a result that failed with an error, or worked if there is none.
func ending(err string) contracts.Event {
	if err == "" {
		return contracts.Event{Status: contracts.StatusOK}
	}
	return contracts.Event{Status: contracts.StatusFailed, Text: err}
}

func (s *script) shell(command, err string) {
	s.call(contracts.Event{Action: contracts.ActionShell, Command: command}, ending(err))
}

func (s *script) file(action contracts.Action, name, err string) {
	s.call(contracts.Event{Action: action, Path: fmt.Sprintf("/clone%d/%s", s.number, name)}, ending(err))
}

// respond prices 1,000 uncached tokens at a cent, and cached ones at a tenth of that.
func (s *script) respond(cached, uncached int64) {
	parts := prices.Parts{CacheRead: float64(cached) / 1e6, CacheWrite: float64(uncached) / 1e5}
	usage := contracts.Usage{CacheRead: contracts.Known(cached), CacheWrite: contracts.Known(uncached)}
	s.add(contracts.Event{Kind: contracts.KindResponse, Usage: usage}, prices.Estimate{Known: true, Parts: parts, USD: parts.CacheRead + parts.CacheWrite})
}

// play returns some attempts, a day apart.
func play(count int, run func(*script)) attempts {
	return func(yield func(attempt, insights.Summary) bool) {
		for i := range count {
			started := time.Date(2026, 3, 1+i, 9, 0, 0, 0, time.UTC)
			s := &script{Detector: insights.NewDetector(fmt.Sprint("/clone", i)), number: i, clock: started}
			run(s)
			if !yield(attempt{id: fmt.Sprint(i), started: contracts.TimeOf(started)}, s.Finish()) {
				return
			}
		}
	}
}

func list(t *testing.T, all attempts) []*query.Insight {
	t.Helper()
	rows, _, err := answer(all, all, query.InsightsRequest{})
	if err != nil {
		t.Fatal(err)
	}
	return rows
}

func TestLists(t *testing.T) {
	for name, c := range map[string]struct {
		run func(*script)
		// want has "attempts/occurrences title advice" for each row, from four attempts.
		want []string
	}{
		"an error with other ids": {
			func(s *script) { s.shell("ship", fmt.Sprintf("Error: lease a%d has expired", s.number)) },
			[]string{`4/4 "Error: lease … has expired"`},
		},
		"one attempt's loop": {
			func(s *script) {
				for range 30 * (s.number / 3) {
					s.shell("ship", "Error: the dock is closed")
				}
			}, nil,
		},
		"a recurring mend": {
			func(s *script) {
				s.shell("wrap kiln test 2>&1 | tail", "error: unknown command 'kiln'")
				s.shell("kiln test", "")
			},
			[]string{"4/4 \"error: unknown command 'kiln'\" For AGENTS.md: \"Run `kiln test`, not `wrap kiln test`.\""},
		},
		"a different mend each time": {
			func(s *script) {
				s.shell("ship now", "Error: the dock is closed")
				s.shell(fmt.Sprint("ship now --dock=", s.number), "")
			},
			[]string{`4/4 "Error: the dock is closed"`},
		},
		"an edit between is no mend": {
			func(s *script) {
				s.shell("ship now", "Error: the dock is closed")
				s.file(contracts.ActionEdit, "dock.cfg", "")
				s.shell("ship now -v", "")
			},
			[]string{`4/4 "Error: the dock is closed"`},
		},
		"quotes": {
			func(s *script) {
				s.shell("find . -name *.c", "zsh: no matches found: *.c")
				s.shell("find . -name '*.c'", "")
			},
			[]string{"4/4 \"zsh: no matches found: *.c\" For AGENTS.md: \"Quote arguments that have special characters: `'*.c'`, not `*.c`.\""},
		},
		"a wrong name in several clones": {
			func(s *script) {
				s.file(contracts.ActionRead, "build.yml", "File not found")
				s.file(contracts.ActionRead, "build.yaml", "")
			},
			[]string{"4/4 \"File not found\" for `build.yml` For AGENTS.md: \"There is no `build.yml`; the file is `build.yaml`.\""},
		},
		"an edit before a read": {
			func(s *script) {
				s.file(contracts.ActionEdit, fmt.Sprint(s.number), "Open the file first")
				s.file(contracts.ActionRead, fmt.Sprint(s.number), "")
			},
			[]string{`4/4 "Open the file first" For AGENTS.md: "Read a file with the read tool before you edit or overwrite it."`},
		},
		"a read does not mend an ambiguous edit": {
			func(s *script) {
				s.file(contracts.ActionEdit, fmt.Sprint(s.number), "The text has 3 matches")
				s.file(contracts.ActionRead, fmt.Sprint(s.number), "")
			},
			[]string{`4/4 "The text has 3 matches"`},
		},
		"permission that is refused gets no advice": {
			func(s *script) {
				call := s.event(contracts.Event{Kind: contracts.KindCall, Command: "cd a && docker push x"})
				s.event(contracts.Event{Kind: contracts.KindPermissionRequest, Parent: call})
				s.event(contracts.Event{Kind: contracts.KindResult, Parent: call, Status: contracts.StatusDenied, DeniedBy: contracts.DeniedByPerson})
			},
			[]string{"4/4 Agents keep asking for permission to use `docker`", "4/4 People refuse the agent's calls"},
		},
	} {
		var got []string
		for _, row := range list(t, play(4, c.run)) {
			got = append(got, strings.TrimSpace(fmt.Sprintf("%d/%d %s %s", row.Attempts, row.Occurrences, row.Title, row.Advice)))
			if row.CostUSD != nil {
				t.Errorf("%s: a cost of %v, without any request", name, *row.CostUSD)
			}
		}
		if !slices.Equal(got, c.want) {
			t.Errorf("%s:\n got %q\nwant %q", name, got, c.want)
		}
	}
}

func TestAMendOfManyAttemptsIsAdviceThoughMostLackIt(t *testing.T) {
	for mended, want := range map[int]bool{4: false, 5: true} {
		rows := list(t, play(30, func(s *script) {
			s.shell("find . -name *.c", "zsh: no matches found: *.c")
			if s.number < mended {
				s.shell("find . -name '*.c'", "")
			}
		}))
		saysShare := slices.Contains(rows[0].Notes, "The advice is what worked next in 5 of the 30 attempts.")
		if (rows[0].Advice != "") != want || saysShare != want {
			t.Errorf("with %d mended, the advice is %q, and the notes are %q", mended, rows[0].Advice, rows[0].Notes)
		}
	}
}

func TestRequestsShowTheVariableThatMostSet(t *testing.T) {
	rows := list(t, play(4, func(s *script) {
		for _, command := range []string{"env KILN_CACHE=/tmp/k kiln test", "cd a && KILN_CACHE=b FAST=1 kiln build", "OTHER=1 true && kiln test"} {
			s.event(contracts.Event{Kind: contracts.KindPermissionRequest, Command: command})
		}
	}))
	want := []string{
		"Most often: KILN_CACHE=… kiln test (4), KILN_CACHE=… FAST=… kiln build (4), kiln test (4).",
		"8 of them set `KILN_CACHE`, which may be what they need it for.",
	}
	if !slices.Equal(rows[0].Notes, want) {
		t.Errorf("got %q, want %q", rows[0].Notes, want)
	}
}

func TestInterruptionsShowWhatWasSaid(t *testing.T) {
	rows := list(t, play(4, func(s *script) {
		s.shell("make release", "")
		outcome := s.event(contracts.Event{Kind: contracts.KindOutcome, State: contracts.StateInterrupted})
		if s.number > 0 {
			s.ConfirmInterruption(outcome)
		}
		s.event(contracts.Event{Kind: contracts.KindPrompt, Text: "not yet"})
	}))
	if len(rows) != 1 || rows[0].Occurrences != 3 {
		t.Fatalf("got %+v, want the three that were confirmed", rows)
	}
	if e := rows[0].Examples[0].Evidence; len(e) != 2 || e[0].Excerpt != "make release" || e[1].Excerpt != "not yet" {
		t.Errorf("the evidence is %+v", e)
	}
}

func TestMoney(t *testing.T) {
	rows := list(t, play(2, func(s *script) {
		s.respond(0, 50_000)
		s.call(contracts.Event{Action: contracts.ActionRead, Path: "big.txt"},
			contracts.Event{Status: contracts.StatusOK, Truncated: true, Cite: contracts.Citation{Length: 800_000}})
		s.respond(50_000, 200_000)
		s.clock = s.clock.Add(time.Hour)
		for range 18 {
			s.respond(250_000, 0) // the cache has outlasted the pause
		}
		s.clock = s.clock.Add(time.Hour)
		s.respond(0, 250_000)
		s.event(contracts.Event{Kind: contracts.KindCompaction})
		s.clock = s.clock.Add(time.Hour)
		s.respond(0, 20_000)
	}))
	const long = 2 * (2.05 + 18*0.25 + 2.5)
	want := map[string]float64{query.InsightLongContext: long, query.InsightLargeResult: long * 0.8, query.InsightCacheRebuilt: 2 * 2.5}
	if len(rows) != len(want) {
		t.Fatalf("got %d rows", len(rows))
	}
	for _, row := range rows {
		if math.Abs(*row.CostUSD-want[row.Kind]) > 1e-6 {
			t.Errorf("%s cost %v, want %v", row.Kind, *row.CostUSD, want[row.Kind])
		}
		const overlap = "Other insights count some of the same dollars: $5.00 for long contexts, and $4.00 for large tool results."
		if row.Kind == query.InsightCacheRebuilt && !slices.Contains(row.Notes, overlap) {
			t.Errorf("the notes are %q", row.Notes)
		}
	}
}

func TestWhatHasStoppedRanksLower(t *testing.T) {
	rows := list(t, play(30, func(s *script) {
		if s.number < 8 {
			s.shell("ship", "Error: the dock is closed")
		}
		if s.number >= 26 {
			s.shell("ship", "Error: the crane is busy")
		}
	}))
	var got []string
	for _, row := range rows {
		got = append(got, row.Trend)
	}
	want := []string{"Still happens: in 4 of the latest 20 attempts.", "Seems to have stopped: none in the 22 attempts since."}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestOnlyComparableAttemptsShowThatItHasStopped(t *testing.T) {
	// Each letter is an attempt in the repository of that name. Only the first three have the error.
	from := func(first int, repositories string) attempts {
		return func(yield func(attempt, insights.Summary) bool) {
			for one, summary := range play(len(repositories), func(s *script) {
				if s.number < 3 {
					s.shell("ship", "Error: the dock is closed")
				}
			}) {
				number, _ := strconv.Atoi(one.id)
				one.place.repository = repositories[number : number+1]
				if number >= first && !yield(one, summary) {
					return
				}
			}
		}
	}
	for repositories, want := range map[string]string{
		"aaaaa":   "None in the 2 attempts since then.",
		"aaabbab": "None in the 1 comparable attempt since then.",
		"aaabbbb": "No attempt of a harness and repository that had it has started since then, so it is too early to tell.",
	} {
		all := from(0, repositories)
		rows, _, err := answer(from(3, repositories), all, query.InsightsRequest{ID: list(t, all)[0].ID, Filter: contracts.Filter{Since: 1}})
		if err != nil {
			t.Fatal(err)
		}
		if rows[0].Trend != want {
			t.Errorf("%s: got %q, want %q", repositories, rows[0].Trend, want)
		}
	}
}

func TestManyErrorsAreBoundedAndSaidSo(t *testing.T) {
	rows := list(t, play(3, func(s *script) {
		for i := range 1000 {
			s.shell("ship", fmt.Sprintf("Error: crate c%d-%d is too heavy", s.number, i))
		}
	}))
	if len(rows) != 1 || rows[0].Occurrences != 3*256 || !strings.Contains(strings.Join(rows[0].Notes, " "), "may be low") {
		t.Errorf("got %+v", rows[0])
	}
}
