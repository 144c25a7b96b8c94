package events

import "github.com/ebo/ebo/contracts"

// AddGap names something that a later view found the attempt's records to lack.
func (a *Attempt) AddGap(gap string) { a.lower(contracts.QualifiedWithGaps, gap) }
