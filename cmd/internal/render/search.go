package render

import (
	"cmp"
	"fmt"
	"regexp"
	"strings"
	"time"

	"github.com/jedib0t/go-pretty/v6/text"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// hitsPerAttempt is how many hits of each attempt are shown, unless the request names an attempt or a limit.
const hitsPerAttempt = 3

// HitSample holds the excerpts of the hits that stand for one attempt.
type HitSample map[string]bool

// Take adds a hit, unless the sample has enough, or the same words. It reports whether it did.
func (s HitSample) Take(hit *query.SearchHit) bool {
	if len(s) == hitsPerAttempt || s[hit.Excerpt] {
		return false
	}
	s[hit.Excerpt] = true
	return true
}

// HitList writes the hits of a search as they arrive, under a heading for each attempt.
type HitList struct {
	*Printer
	Request query.SearchRequest

	attempt string
	// shown holds the lines that the attempt has had, and hidden counts its other hits.
	shown  HitSample
	hidden int

	first          *query.SearchHit
	hits, attempts int
	// shortened is the first attempt that has had hidden hits.
	shortened string
}

// Attempt returns the id of the attempt whose hits are being written.
func (l *HitList) Attempt() string { return l.attempt }

// StartAttempt writes the heading for the next hits.
func (l *HitList) StartAttempt(row *contracts.Attempt) {
	l.endAttempt()
	l.attempt, l.shown, l.hidden = row.ID, HitSample{}, 0
	l.attempts++
	l.HitHeading(row)
}

// HitHeading writes which attempt the next hits are in.
func (p *Printer) HitHeading(row *contracts.Attempt) {
	p.Say("%s", p.bold(truncate(cmp.Or(row.Title, contracts.OrEmpty(row.Task), "An attempt without a prompt"), p.Width)))
	facts := []string{"attempt " + idPrefix(row.ID, shortID), row.Harness}
	if row.Started != 0 {
		facts = append(facts, formatTime(row.Started, time.DateOnly))
	}
	if place := cmp.Or(contracts.OrEmpty(row.Repository), contracts.OrEmpty(row.Project)); place != "" {
		facts = append(facts, place)
	}
	p.Say("%s", p.faint(truncate(strings.Join(facts, " · "), p.Width)))
}

func (l *HitList) endAttempt() {
	if l.hidden > 0 {
		l.Say("  %s", l.faint("and "+Count(l.hidden, "more hit")))
		l.shortened = cmp.Or(l.shortened, l.attempt)
	}
	if l.attempt != "" {
		l.Say("")
	}
}

// Add writes a hit, or only counts it if the attempt has shown enough, or the same words.
func (l *HitList) Add(hit *query.SearchHit) {
	l.hits++
	l.first = cmp.Or(l.first, hit)
	showsAll := l.Request.Attempt != "" || l.Request.Limit > 0
	if !showsAll && !l.shown.Take(hit) {
		l.hidden++
		return
	}
	l.Hit(hit)
}

// Hit writes a hit on one line.
func (p *Printer) Hit(hit *query.SearchHit) {
	const labelWidth = 14
	label := text.Pad(truncate(hitLabel(&hit.Event), labelWidth), labelWidth, ' ')
	if hit.Status.Failure() {
		label = p.colourise(label, text.FgRed)
	}
	p.Say("  %s  %s  %s", p.faint(idPrefix(hit.ID, shortEventID)), label, p.excerpt(hit, p.Width-shortEventID-labelWidth-6))
}

// hitLabel says whose words a hit is in.
func hitLabel(e *contracts.Event) string {
	label := string(e.Kind)
	switch {
	case e.Kind == contracts.KindCall:
		label = cmp.Or(e.Tool, label)
	case e.Kind == contracts.KindDenial || e.Status == contracts.StatusDenied:
		label = "refusal"
	case e.Kind == contracts.KindResult:
		label = "output"
	case e.Kind == contracts.KindPermissionRequest:
		label = "request"
	}
	if e.Agent != "" {
		return "↳ " + label
	}
	return label
}

var colourCode = regexp.MustCompile(`\x1b\[[0-9;]*m`)

// excerpt returns a hit's match on one line, with as much of the text around it as fits.
func (p *Printer) excerpt(hit *query.SearchHit, width int) string {
	// The letters keep the white space at the ends of a piece.
	oneLine := func(piece string) string {
		line := Line("x" + colourCode.ReplaceAllString(piece, "") + "x")
		return line[1 : len(line)-1]
	}
	end := min(hit.Match[1], len(hit.Excerpt))
	start := min(hit.Match[0], end)
	before, match, after := strings.TrimLeft(oneLine(hit.Excerpt[:start]), " "), oneLine(hit.Excerpt[start:end]), oneLine(hit.Excerpt[end:])
	widthOf := text.StringWidthWithoutEscSequences
	width = max(width, 20)
	match = text.Snip(match, width, "…")
	room := width - widthOf(match)
	if lead := max(room/3, room-widthOf(after)); widthOf(before) > lead {
		letters := []rune(before)
		for len(letters) > 0 && widthOf(string(letters)) >= lead {
			letters = letters[1:]
		}
		before = "…" + string(letters)
	}
	room -= widthOf(before)
	if room < 2 {
		after = ""
	}
	return strings.TrimRight(before+p.colourise(match, text.Bold, text.FgYellow)+text.Snip(after, room, "…"), " ")
}

// End writes the totals, and how to read on.
func (l *HitList) End() {
	if l.first == nil {
		l.Say("No message, command, edit or output holds that text. Try a shorter part of it.")
		return
	}
	l.endAttempt()
	total := fmt.Sprintf("%s in %s.", Count(l.hits, "hit"), Count(l.attempts, "attempt"))
	if l.hits == l.Request.Limit {
		total += " The search stopped at its limit."
	}
	l.Say("%s", total)
	l.Say("Open a hit or an attempt by its id: %s", l.Command("show %s", idPrefix(l.first.ID, shortEventID)))
	if l.shortened != "" {
		l.Say("Add --attempt %s to list all hits of one.", idPrefix(l.shortened, shortID))
	}
}
