package atlas

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/cmd/internal/render"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/study"
)

// labView is what the page of a study shows if that is a lab.
type labView struct {
	*render.LabWords
	Cards []laneCard
	// Chart is nil unless lanes have been at work in a shared world.
	Chart *worldChart
}

type laneCard struct {
	render.LaneWords
	// Screenshot is the URL of its latest, if the log has any.
	Screenshot string
}

// Tone returns the word whose colour and symbol the lane's result has.
func (c laneCard) Tone() string {
	switch {
	case c.Verified != nil && *c.Verified:
		return "passed"
	case c.Verified != nil, c.Ending == study.EndingIdle, c.Ending == study.EndingGaveUp:
		return "failed"
	case c.State == contracts.StateFailed:
		return "stopped" // which says nothing against the app
	case c.State == contracts.StateCompleted:
		return ""
	}
	return string(c.State)
}

func (pc *pageContext) loadLab(s *study.Status) (*labView, error) {
	v := &labView{LabWords: render.DescribeLab(s)}
	v.Cards = make([]laneCard, len(v.Lanes))
	var queries []func() error
	for i, lane := range v.Lanes {
		v.Cards[i].LaneWords = lane
		if lane.Attempt == "" || s.Definition.Lab.DryRun {
			continue
		}
		queries = append(queries, func() error {
			all, err := pc.loadScreenshots(lane.Attempt)
			if len(all) > 0 {
				v.Cards[i].Screenshot = screenshotURL(all[len(all)-1])
			}
			return ignoreMissing(err) // a lane may have no record yet, or none any more
		})
	}
	if s.Lab.World != nil {
		v.Chart = newWorldChart(s.Lab)
	}
	return v, concurrently(queries...)
}

// worldChart has the time in which each lane was at work, and the checkpoints. Positions and lengths are in seconds from Start.
type worldChart struct {
	Start       contracts.Time
	Seconds     float64
	Windows     []worldWindow
	Checkpoints []worldCheckpoint
}

type worldWindow struct {
	Lane, Attempt string
	From, Length  float64
}

type worldCheckpoint struct {
	study.Checkpoint
	At float64
	// Changed says that it differs from the one before.
	Changed bool
}

func newWorldChart(s *study.LabStatus) *worldChart {
	lanes := slices.DeleteFunc(slices.Clone(s.Lanes), func(lane study.LaneStatus) bool { return lane.From == 0 || lane.To < lane.From })
	if len(lanes) == 0 {
		return nil
	}
	slices.SortStableFunc(lanes, func(x, y study.LaneStatus) int { return cmp.Compare(x.From, y.From) })
	checkpoints := s.World.Checkpoints
	c := &worldChart{Start: lanes[0].From}
	if len(checkpoints) > 0 {
		c.Start = min(c.Start, checkpoints[0].Time)
	}
	at := func(t contracts.Time) float64 { return t.UTC().Sub(c.Start.UTC()).Seconds() }
	for _, lane := range lanes {
		c.Windows = append(c.Windows, worldWindow{lane.Lane, lane.Attempt, at(lane.From), at(lane.To) - at(lane.From)})
		c.Seconds = max(c.Seconds, at(lane.To))
	}
	for i, checkpoint := range checkpoints {
		c.Checkpoints = append(c.Checkpoints, worldCheckpoint{checkpoint, at(checkpoint.Time), i > 0 && checkpoint.Digest != checkpoints[i-1].Digest})
		c.Seconds = max(c.Seconds, at(checkpoint.Time))
	}
	return c
}
