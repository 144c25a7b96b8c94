package render

import (
	"strings"
	"time"

	"github.com/ebo/ebo/cmd/internal/app/backup"
	"github.com/ebo/ebo/cmd/internal/node"
	"github.com/ebo/ebo/contracts/query"
)

// LogVerification writes what a check of the log found.
func (p *Printer) LogVerification(v query.LogVerification) {
	verdict := "intact"
	if len(v.Damage) > 0 {
		verdict = "damaged"
	}
	p.Say("The log is %s. All of it was checked, with %s of %s.", verdict, Size(v.Bytes), Count(v.Sources, "source"))
	if v.Unchained > 0 {
		p.Say("Published without a hash, and so not checked: %s.", Count(v.Unchained, "message"))
	}
	p.erasures(v.Erasures, v.PendingErasure)
	for _, repair := range v.Repairs {
		p.Say("Repaired on %s, after %s; --json lists them.", formatTime(repair.Time, time.DateOnly), Count(len(repair.Lost), "fault"))
	}
	for _, damage := range v.Damage {
		p.Say("damaged: %s", Line(damage))
	}
}

func attemptIDs(ids []string) string {
	var names []string
	for _, id := range ids {
		names = append(names, idPrefix(id, shortID))
	}
	if len(ids) == 1 {
		return "the attempt " + names[0]
	}
	return "the attempts " + strings.Join(names, ", ")
}

// CopyResult says what a copy added to a log.
func (p *Printer) CopyResult(verb string, c *backup.Result) {
	if c.Messages == 0 {
		p.Say("Nothing new.")
	} else {
		p.Say("%s %s of %s, and %s.", verb, Size(c.Bytes), Count(c.Sources, "source"), Count(c.Facts, "fact"))
	}
	for _, source := range c.LeftOut {
		p.Say("left out: %s", Line(source))
	}
	for _, gap := range c.Gaps {
		p.Say("lost, and marked as a malformed line: %s", Line(gap))
	}
}

// RepairResult says what a repair kept and what is lost.
func (p *Printer) RepairResult(r node.RepairResult) {
	if len(r.Lost) == 0 {
		p.Say("The log is intact, and stays as it is.")
		return
	}
	for _, loss := range r.Lost {
		p.Say("damaged: %s", Line(loss))
	}
	p.CopyResult("Kept", &backup.Result{CopyResult: r.CopyResult})
	if r.Recovered {
		p.Say("Everything was recovered. You may delete %s.", Line(r.Aside))
		return
	}
	p.Say("Next, give the files to %s again, which adds what they still have. Then delete %s.", p.Command("import"), Line(r.Aside))
	p.Say("Lost labels, reviews and other facts are in no file. If you have a backup, restore it into another folder and push that.")
}
