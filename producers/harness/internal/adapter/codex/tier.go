package codex

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// priorityModels lists the models that have the priority tier in the catalogue of Codex 0.177. "codex debug models
// --bundled" prints that catalogue.
var priorityModels = strings.Fields(`gpt-5.5 gpt-5.6-luna gpt-5.6-sol gpt-5.6-terra gpt-6-astra gpt-6-luna gpt-6-sol
	gpt-6.1-sol gpt-6.1-terra gpt-6.2-astra gpt-6.2-sol gpt-6.3-astra codex-auto-review`)

// configuredResponse returns a response event whose tier is known only from the thread's setting. Codex sends that tier
// only if its catalogue lists it for the model. No record contains the catalogue, so the tier may be uncertain.
func (t tokens) configuredResponse(model, tier string) contracts.Event {
	e := t.response(model, tier)
	listed := (tier == "priority" || tier == "fast") && slices.Contains(priorityModels, path.Base(model))
	e.Usage.TierUncertain = e.Usage.Tier != "" && !listed
	return e
}
