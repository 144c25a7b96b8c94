package report

import (
	"cmp"
	"slices"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/prices"
	"github.com/ebo/ebo/contracts/query"
)

// CostPart is a part of a group's estimated cost.
type CostPart struct {
	// Name is that of a bucket, or [OtherCost].
	Name string                `json:"name"`
	Cost contracts.Observation `json:"estimatedCostUsd"`
	// Share is the part's share of the estimate. It is null if the part is unknown.
	Share *float64 `json:"share"`
	// Tokens is null for [OtherCost].
	Tokens *contracts.Observation `json:"tokens"`
}

// OtherCost names what no bucket has: fees, and the estimates of imported attempts that were not divided by bucket.
const OtherCost = "other"

// minOtherCost keeps the rounding of the buckets from showing as a part.
const minOtherCost = 0.00005

// CostParts divides a group's estimated cost, the largest part first. It is empty unless the estimate is above zero.
func CostParts(g *query.Group) (parts []CostPart) {
	estimate := g.Observations[contracts.EstimatedCost]
	if estimate == nil || estimate.Value == nil || *estimate.Value <= 0 {
		return nil
	}
	other := *estimate.Value
	for _, b := range prices.Buckets {
		part := CostPart{Name: b.String(), Cost: g.Observations[b.Cost()].Observation, Tokens: &g.Observations[b.Tokens()].Observation}
		if part.Cost.Value != nil {
			part.Share = new(*part.Cost.Value / *estimate.Value)
			other -= *part.Cost.Value
		}
		parts = append(parts, part)
	}
	if other >= minOtherCost {
		parts = append(parts, CostPart{Name: OtherCost, Cost: contracts.Exactly(other), Share: new(other / *estimate.Value)})
	}
	slices.SortStableFunc(parts, func(x, y CostPart) int { return CostlierFirst(x.Cost, y.Cost) })
	return parts
}

// CostlierFirst orders costs from the highest down, with the unknown ones last.
func CostlierFirst(x, y contracts.Observation) int {
	unknown := new(-1.0)
	return cmp.Compare(*cmp.Or(y.Value, unknown), *cmp.Or(x.Value, unknown))
}
