package events

import (
	"github.com/cespare/xxhash/v2"

	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/projectors/internal/worker"
	"github.com/ebo/ebo/store"
	"github.com/ebo/ebo/streams"
)

// applyPrices stores a price table. It marks no attempt as changed, because events are priced as they are read.
func (ev *Events) applyPrices(b *store.Batch, m *streams.Message) {
	fact, ok := streams.Fact(m, prices.FactTable)
	if !ok {
		return
	}
	// Any publisher can append a table, so a table that cannot be parsed is ignored.
	if parsed, invalid := prices.Parse(fact.Table); invalid == nil {
		digest := xxhash.Sum64(fact.Table)
		priceTable.Set(b, "", string(fact.Table))
		priceDigest.Set(b, "", digest)
		ev.priceTables.LoadOrStore(digest, parsed)
	}
}

var noPrices = &prices.Table{}

// Prices returns the table in use, which is empty until the log has one. The same table is always the same pointer.
func (ev *Events) Prices(views worker.Views) *prices.Table {
	digest, _ := priceDigest.Get(views[Name], "")
	if table, ok := ev.priceTables.Load(digest); ok {
		return table.(*prices.Table)
	}
	text, _ := priceTable.Get(views[Name], "")
	parsed, err := prices.Parse([]byte(text))
	if err != nil {
		return noPrices
	}
	table, _ := ev.priceTables.LoadOrStore(digest, parsed)
	return table.(*prices.Table)
}
