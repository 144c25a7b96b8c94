package observations

import (
	"cmp"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/study"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// applyModels stores the model that a label or a study gives an attempt, because some records name no model.
func applyModels(b *store.Batch, m *streams.Message) {
	set := func(table store.Table[string], attempt, model string) {
		if before, known := table.Get(b, attempt); !known || before != model {
			table.Set(b, attempt, model)
			b.Touch(attempt, m.Position)
		}
	}
	labellings, _ := streams.Fact(m, contracts.FactLabels)
	for _, l := range labellings {
		model, given := l.Labels["model"]
		if before, _ := labelledAt.Get(b, l.Attempt); given && m.Made() >= before {
			labelledAt.Set(b, l.Attempt, m.Made())
			set(labelledModel, l.Attempt, model)
		}
	}
	if a, ok := streams.Fact(m, study.FactRun); ok && a.ID() != "" && a.Model != "" {
		set(launchedModel, a.ID(), a.Model)
	}
	if r, ok := streams.Fact(m, export.FactRun); ok && r.ID != "" && r.Model != "" {
		set(launchedModel, r.ID, r.Model)
	}
}

// namedModel returns the model that a label or else a study gives an attempt, or "".
func namedModel(view store.Reader, row *contracts.Attempt) string {
	model, labelled := labelledModel.Get(view, row.ID)
	if !labelled {
		model = row.Labels["model"]
	}
	launched, _ := launchedModel.Get(view, row.ID)
	return cmp.Or(model, launched)
}
