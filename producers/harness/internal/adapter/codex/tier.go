package codex

import (
	"path"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
)

// priorityModels are those for which the catalogue of Codex 0.177 lists the priority tier.
// "codex debug models --bundled" prints it.
var priorityModels = strings.Fields(`gpt-5.5 gpt-5.6-luna gpt-5.6-sol gpt-5.6-terra gpt-6-astra gpt-6-luna gpt-6-sol
	gpt-6.1-sol gpt-6.1-terra gpt-6.2-astra gpt-6.2-sol gpt-6.3-astra codex-auto-review`)

// configuredResponse is a response of which only the thread's setting gives the tier. Codex leaves
// that out of a request unless its catalogue lists it for the model, and no record has the catalogue.
func (t tokens) configuredResponse(model, tier string) contracts.Event {
	e := t.response(model, tier)
	listed := (tier == "priority" || tier == "fast") && slices.Contains(priorityModels, path.Base(model))
	e.Usage.TierUncertain = e.Usage.Tier != "" && !listed
	return e
}
