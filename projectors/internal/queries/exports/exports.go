// Package exports answers the query behind an export. It streams all that the views know of some attempts, from one snapshot.
// It has no view of its own, and scrubs nothing.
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

// maxProjects is the most projects that the survey lists.
const maxProjects = 2000

// Handler answers the query from the log and the views.
type Handler struct {
	Log          *streams.Log
	Events       *events.Events
	Observations *observations.Observations
	Aggregates   *aggregates.Aggregates
}

// Serve has the service answer the query.
func (h Handler) Serve(s *streams.Service, p *worker.Pipeline) error {
	return streams.Handle(s, query.Export, func(ctx context.Context, request export.Request, rows streams.Rows[export.Piece]) error {
		// A filter that names one attempt would not wait for the last view.
		if request.Attempt != "" {
			return contracts.Usagef("name attempts by their ids in the filter's where")
		}
		return h.Aggregates.Selector(p)(ctx, aggregates.Name, request.Filter, func(views worker.Views, attempts []string) error {
			r := &sender{Handler: h, ctx: ctx, views: views, class: request.Class, add: rows.Add, studies: map[string]bool{}, sent: map[string]bool{}}
			if request.TextsOnly {
				return r.sendOnlyTexts(attempts)
			}
			return r.sendAll(attempts, p)
		})
	})
}

type sender struct {
	Handler
	ctx   context.Context
	views worker.Views
	class contracts.SharingClass
	add   func(export.Piece) error
	// studies holds the names of the attempts' study revisions, and sent the names of the files that have been sent.
	studies, sent map[string]bool
}

func (r *sender) sendAll(attempts []string, p *worker.Pipeline) error {
	if err := r.add(export.Piece{Survey: r.survey(attempts, p)}); err != nil {
		return err
	}
	for _, id := range attempts {
		if err := r.sendAttempt(id); err != nil {
			return fmt.Errorf("read the attempt %s: %w", id, err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(r.studies)) {
		if err := r.sendStudy(name); err != nil {
			return err
		}
	}
	for sample := range assertions.Samples(r.views) {
		if err := r.add(export.Piece{Sample: &sample}); err != nil {
			return err
		}
	}
	return r.sendErasures()
}

func (r *sender) survey(attempts []string, p *worker.Pipeline) *export.Survey {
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
		row, _ := aggregates.Attempt(r.views, id)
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

func (r *sender) sendAttempt(id string) error {
	a := r.Events.Open(r.views, id)
	if a == nil {
		return nil // the events view is ahead, and has found the session to be part of another attempt
	}
	r.Events.MaskFor(r.ctx, r.views, id)
	described, counts := r.describe(a)
	sources := r.filesOf(a, described)
	if err := r.add(export.Piece{Attempt: described}); err != nil {
		return err
	}
	if err := r.sendTexts(a, counts); err != nil {
		return err
	}
	for _, source := range sources {
		if err := r.sendFile(source); err != nil {
			return err
		}
	}
	return nil
}

func (r *sender) sendOnlyTexts(attempts []string) error {
	for _, id := range attempts {
		a := r.Events.Open(r.views, id)
		if a == nil {
			continue
		}
		r.Events.MaskFor(r.ctx, r.views, id)
		if err := r.sendTexts(a, nil); err != nil {
			return fmt.Errorf("read the attempt %s: %w", id, err)
		}
	}
	return nil
}

func (r *sender) sendTexts(a *events.Attempt, counts map[string][]string) error {
	// An internal bundle needs no full texts for an attempt whose native records it carries.
	needsFullTexts := r.class == contracts.SharePartner || r.class == contracts.ShareInternal && a.Imported != nil
	if needsFullTexts {
		if err := r.Events.FullTexts(r.ctx, a, func(w export.FullText) error { return r.add(export.Piece{FullText: &w}) }); err != nil {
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

func (r *sender) describe(a *events.Attempt) (_ *export.Attempt, counts map[string][]string) {
	id := a.Row.ID
	described := &export.Attempt{
		Results: export.Results{
			Capabilities: a.Capabilities, Channels: a.Channels(), Tallies: assertions.Tallies(r.views, id), Assertions: assertions.Of(r.views, id),
		},
		Judgments: slices.Collect(assertions.JudgmentsOf(r.views, id)), Decisions: slices.Collect(assertions.DecisionsOf(r.views, id)),
		Run: aggregates.StudyResult(r.views, id),
	}
	described.Row, _ = aggregates.Attempt(r.views, id)
	if described.Run != nil {
		r.studies[described.Run.StudyName()] = true
	}
	// The attempt is measured again, so that its numbers come from exactly the events that are exported.
	return described, r.Observations.FillExport(r.views, a, &described.Results)
}

// file is a source that is exported with an attempt, and its name among the bundle's sources.
type file struct {
	name, source string
	generation   int
}

// filesOf returns the files that are exported with the attempt, and have not been sent with another.
func (r *sender) filesOf(a *events.Attempt, described *export.Attempt) (files []file) {
	if r.class == contracts.ShareInternal && a.Imported == nil {
		var cited []contracts.Citation
		for _, assertion := range described.Assertions {
			for _, evidence := range assertion.Evidence {
				cited = append(cited, evidence.Cite)
			}
		}
		described.Sources = a.ExportSources(cited)
		for _, s := range described.Sources {
			if !r.sent[s.File()] {
				r.sent[s.File()] = true
				files = append(files, file{s.File(), contracts.SourceID(s.Subject), s.Generation})
			}
		}
	} else if r.class != contracts.SharePublic && described.Run != nil && described.Run.Diff != nil && described.Run.Diff.Source != "" {
		files = append(files, file{name: described.Run.Diff.Source, source: described.Run.Diff.Source})
	}
	return files
}

func (r *sender) sendFile(f file) error {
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

// sendStudy sends a revision with its prompts, and without its workspaces and verifiers.
func (r *sender) sendStudy(name string) error {
	s, own, known := aggregates.StudyForExport(r.views, name)
	if !known {
		return nil
	}
	if !own || r.class == contracts.SharePublic {
		return r.add(export.Piece{Study: &s})
	}
	// The importer stores the study as one fact, so the prompts must leave room in one message.
	room := streams.MaxMessage / 4 / (len(s.Definition.Tasks) + len(s.Definition.Conditions))
	addPrompt := func(prompts map[string]string, id, digest string) error {
		var prompt strings.Builder
		err := r.Log.CopyBlob(r.ctx, &prompt, digest)
		if errors.Is(err, streams.ErrNoBlob) {
			return nil // it has been erased
		}
		prompts[id] = contracts.ClipMiddle(prompt.String(), room)
		return err
	}
	for _, task := range s.Definition.Tasks {
		if err := addPrompt(s.Prompts, task.ID, task.Prompt); err != nil {
			return fmt.Errorf("read the prompt of the task %s: %w", task.ID, err)
		}
	}
	for _, c := range s.Definition.Conditions {
		// An erasure removes the conditions' prompts with the last task's.
		if c.Prompt == "" || len(s.Prompts) == 0 {
			continue
		}
		if err := addPrompt(s.ConditionPrompts, c.ID, c.Prompt); err != nil {
			return fmt.Errorf("read the prompt of the condition %s: %w", c.ID, err)
		}
	}
	return r.add(export.Piece{Study: &s})
}
