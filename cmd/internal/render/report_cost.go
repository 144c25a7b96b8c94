package render

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/cmd/internal/app/report"
	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
)

// bucketColumns returns a column for the observation that name gives each bucket.
func bucketColumns(name func(prices.Bucket) string) (all []column) {
	for _, b := range prices.Buckets {
		all = append(all, column{header: strings.TrimPrefix(b.String(), "uncached "), name: name(b)})
	}
	return all
}

var estimateColumn = column{header: "est. cost", name: contracts.EstimatedCost}

// hasBucketCosts reports whether the cost of any bucket is known.
func (r reportView) hasBucketCosts() bool {
	return !r.OfCalls() && slices.ContainsFunc(prices.Buckets[:], func(b prices.Bucket) bool { return r.Total.Observations[b.Cost()].Value != nil })
}

// costShares says where the money goes. It is empty if no bucket has a cost.
func (r reportView) costShares() string {
	var shares []string
	for _, part := range report.CostParts(r.Total) {
		if part.Share != nil && *part.Share > 0 {
			shares = append(shares, part.Name+" "+formatPercent(part.Share))
		}
	}
	if len(shares) == 0 || !r.hasBucketCosts() {
		return ""
	}
	return "Of that: " + strings.Join(shares, ", ") + "."
}

// priceNotes says what the estimate is, and which models it leaves out.
func (r reportView) priceNotes() (notes []string) {
	if date := r.Total.Observations[contracts.EstimatedCost].RateDate; date != "" {
		notes = append(notes, "Cost is an estimate at list prices of "+date+" or later, not a charge.")
	}
	if models := r.Total.UnpricedModels; len(models) > 0 {
		notes = append(notes, unpricedNote(models))
	}
	return notes
}

// costNotes is the notes of a report that concern its cost.
func costNotes(r *report.Report) []string {
	view := reportView{r}
	return append(view.gapNotes(append(bucketColumns(prices.Bucket.Cost), estimateColumn)), view.priceNotes()...)
}
