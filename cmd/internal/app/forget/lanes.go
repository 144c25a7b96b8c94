package forget

import (
	"context"

	"github.com/ebo/ebo/contracts/query"
	"github.com/ebo/ebo/streams"
)

// findLanes returns the lanes that have run under a lab whose definition holds the text. What a step types or a command seeds is in
// none of a lane's records, and yet its screenshots may show it.
func (r *eraser) findLanes(ctx context.Context) (attempts []string, err error) {
	if r.Text == nil {
		return nil, nil
	}
	revisions, err := streams.All(ctx, r.log.Conn(), query.Studies, "")
	if err != nil {
		return nil, err
	}
	for _, revision := range revisions {
		name := revision.Study + "@" + revision.Revision
		status, err := streams.One(ctx, r.log.Conn(), query.Study, name)
		if err != nil {
			return nil, err
		}
		lab := status.Definition.Lab
		definition, _ := streams.Encode(lab) // it has been decoded from JSON
		if lab == nil || lab.App == nil || !r.Text.FoundIn(definition) {
			continue
		}
		results, err := streams.All(ctx, r.log.Conn(), query.StudyResults, name)
		if err != nil {
			return nil, err
		}
		for _, result := range results {
			if result.Launch == nil {
				continue
			}
			stored, err := r.storedAttempt(ctx, result.ID)
			if err != nil {
				return nil, err
			}
			attempts = append(attempts, stored...)
		}
	}
	return attempts, nil
}
