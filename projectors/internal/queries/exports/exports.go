// Package exports answers the query behind an export: all that the views know of some attempts, from
// one moment, and piece by piece. It has no view of its own, and sanitizes nothing.
package exports

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/projectors/aggregates"
	"github.com/ebo/ebo/projectors/assertions"
	"github.com/ebo/ebo/projectors/events"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/projectors/observations"
	"github.com/ebo/ebo/streams"
)

// maxProjects bounds the survey.
const maxProjects = 2000

// Archive is what dossiers are read from.
type Archive struct {
	Log          *streams.Log
	Events       *events.Events
	Observations *observations.Observations
	Aggregates   *aggregates.Aggregates
}

// Serve has the service answer the query.
func (ar Archive) Serve(s *streams.Service, p *worker.Pipeline) error {
	return streams.Handle(s, query.Export, func(ctx context.Context, request export.Request, rows streams.Rows[export.Piece]) error {
		// A filter that names one attempt would not wait for the last view.
		if request.Attempt != "" {
			return contracts.Usagef("name attempts by their ids in the filter's where")
		}
		return ar.Aggregates.Selector(p)(ctx, aggregates.Name, request.Filter, func(views worker.Views, attempts []string) error {
			r := &reader{Archive: ar, ctx: ctx, views: views, class: request.Class, add: rows.Add, studies: map[string]bool{}, sent: map[string]bool{}}
			if request.TextsOnly {
				return r.onlyTexts(attempts)
			}
			return r.all(attempts, p)
		})
	})
}

type reader struct {
	Archive
	ctx   context.Context
	views worker.Views
	class contracts.SharingClass
	add   func(export.Piece) error
	// studies holds the names of the revisions that the attempts are of, and sent the sources so far.
	studies, sent map[string]bool
}

func (r *reader) all(attempts []string, p *worker.Pipeline) error {
	if err := r.add(export.Piece{Survey: r.survey(attempts, p)}); err != nil {
		return err
	}
	for _, id := range attempts {
		if err := r.attempt(id); err != nil {
			return fmt.Errorf("read the attempt %s: %w", id, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.studies)) {
		if err := r.study(name); err != nil {
			return err
		}
	}
	for sample := range assertions.Samples(r.views) {
		if err := r.add(export.Piece{Sample: &sample}); err != nil {
			return err
		}
	}
	return r.erasures()
}

func (r *reader) survey(attempts []string, p *worker.Pipeline) *export.Survey {
	s := &export.Survey{Attempts: len(attempts), Extractors: map[string]string{}, Observations: observations.Definitions(), Rules: assertions.Rules()}
	for _, status := range p.Status(0) {
		s.Extractors["view/"+status.Name] = status.Version
	}
	for _, d := range s.Observations {
		s.Extractors["observation/"+d.Name] = fmt.Sprint(d.Version)
	}
	for _, rule := range s.Rules {
		s.Extractors["rule/"+rule.ID] = fmt.Sprint(rule.Version)
	}
	projects := map[string]bool{}
	for _, id := range attempts {
		row, _ := aggregates.Row(r.views, id)
		if row.Project != nil && len(projects) < maxProjects {
			projects[contracts.Clip(*row.Project, 512)] = true
		}
		if version := r.Events.HarnessVersion(row.Harness); version > 0 {
			s.Extractors["harness/"+row.Harness] = fmt.Sprint(version)
		}
	}
	s.Projects = slices.Sorted(maps.Keys(projects))
	return s
}

func (r *reader) attempt(id string) error {
	a := r.Events.Open(r.views, id)
	if a == nil {
		return nil // the events view is ahead, and has found it to be part of another
	}
	r.Events.MaskFor(r.ctx, r.views, id)
	d, counts := r.describe(a)
	sources := r.sources(a, d)
	if err := r.add(export.Piece{Attempt: d}); err != nil {
		return err
	}
	if err := r.texts(a, counts); err != nil {
		return err
	}
	for _, source := range sources {
		if err := r.source(source); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) onlyTexts(attempts []string) error {
	for _, id := range attempts {
		a := r.Events.Open(r.views, id)
		if a == nil {
			continue
		}
		r.Events.MaskFor(r.ctx, r.views, id)
		if err := r.texts(a, nil); err != nil {
			return fmt.Errorf("read the attempt %s: %w", id, err)
		}
	}
	return nil
}

func (r *reader) texts(a *events.Attempt, counts map[string][]string) error {
	if r.class == contracts.SharePartner || r.class == contracts.ShareInternal && a.Imported != nil {
		if err := r.Events.FullTexts(r.ctx, a, func(w export.Whole) error { return r.add(export.Piece{Whole: &w}) }); err != nil {
			return err
		}
	}
	for e := range a.Events() {
		if err := r.add(export.Piece{Event: &export.Event{Event: *e, Cite: &e.Cite, Counts: counts[e.ID]}}); err != nil {
			return err
		}
	}
	return nil
}

func (r *reader) describe(a *events.Attempt) (_ *export.Attempt, counts map[string][]string) {
	id := a.Row.ID
	d := &export.Attempt{
		Results:   export.Results{Capabilities: a.Capabilities, Channels: a.Channels(), Tallies: assertions.Tallies(r.views, id), Assertions: assertions.Of(r.views, id)},
		Judgments: slices.Collect(assertions.JudgmentsOf(r.views, id)), Decisions: slices.Collect(assertions.DecisionsOf(r.views, id)),
		Run: aggregates.StudyResult(r.views, id),
	}
	if d.Row, _ = aggregates.Row(r.views, id); d.Run != nil {
		r.studies[d.Run.StudyName()] = true
	}
	// The attempt is measured again, so that its numbers are of the very events that go with them.
	return d, r.Observations.Account(r.views, a, &d.Results)
}

// file is bytes that go with an attempt, and their name among the bundle's sources.
type file struct {
	name, source string
	generation   int
}

// sources returns the files that go with the attempt, and have not gone with another.
func (r *reader) sources(a *events.Attempt, d *export.Attempt) (files []file) {
	if r.class == contracts.ShareInternal && a.Imported == nil {
		var cited []contracts.Citation
		for _, assertion := range d.Assertions {
			for _, evidence := range assertion.Evidence {
				cited = append(cited, evidence.Cite)
			}
		}
		d.Sources = a.ExportSources(cited)
		for _, s := range d.Sources {
			if !r.sent[s.File()] {
				r.sent[s.File()] = true
				files = append(files, file{s.File(), contracts.SourceID(s.Subject), s.Generation})
			}
		}
	} else if r.class != contracts.SharePublic && d.Run != nil && d.Run.Diff != nil && d.Run.Diff.Source != "" {
		files = append(files, file{name: d.Run.Diff.Source, source: d.Run.Diff.Source})
	}
	return files
}

func (r *reader) source(f file) error {
	if err := r.add(export.Piece{Source: f.name}); err != nil {
		return err
	}
	return r.Events.CopySource(r.ctx, r.views, f.source, f.generation, func(piece []byte) error {
		for chunk := range slices.Chunk(piece, streams.ChunkSize) {
			if err := r.add(export.Piece{Bytes: chunk}); err != nil {
				return err
			}
		}
		return nil
	})
}

// study sends a revision with its prompts. Its workspaces and verifiers stay behind.
func (r *reader) study(name string) error {
	s, own, known := aggregates.StudyForExport(r.views, name)
	if !known {
		return nil
	}
	// The prompts must leave room in one message.
	room := streams.MaxMessage / 4 / len(s.Definition.Tasks)
	for _, task := range s.Definition.Tasks {
		if own && r.class != contracts.SharePublic {
			var prompt strings.Builder
			if err := r.Log.CopyBlob(r.ctx, &prompt, task.Prompt); errors.Is(err, streams.ErrNoBlob) {
				continue // it has been erased
			} else if err != nil {
				return fmt.Errorf("read the prompt of the task %s: %w", task.ID, err)
			}
			s.Prompts[task.ID] = contracts.ClipMiddle(prompt.String(), room)
		}
	}
	return r.add(export.Piece{Study: &s})
}
