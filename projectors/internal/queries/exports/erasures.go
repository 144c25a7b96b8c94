package exports

import (
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/streams"
)

// sendErasures sends the log's erasures, so that erased records stay out of a log that imports an internal bundle.
func (r *sender) sendErasures() error {
	if r.class != contracts.ShareInternal {
		return nil
	}
	all, err := r.Log.Erasures(r.ctx)
	if err != nil {
		return err
	}
	for _, e := range all {
		for _, part := range streams.SplitErasure(e.Portable()) {
			if err := r.add(export.Piece{Erasure: &part}); err != nil {
				return err
			}
		}
	}
	return nil
}
