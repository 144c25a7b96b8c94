package streams

import (
	"slices"
	"testing"

	"github.com/ebo/ebo/contracts"
)

func TestAnErasureInPartsCountsOnlyOnceItsLastPartIsStored(t *testing.T) {
	t.Parallel()
	log := start(t, t.TempDir()).Log
	for _, part := range []contracts.Erasure{
		{Time: 1, Positions: []uint64{90}, More: true},
		{Time: 2, Positions: []uint64{91}, Links: map[string][]string{"s": {"a"}}, More: true},
		{Time: 2, Positions: []uint64{92}},
	} {
		part.Log = log.id
		check(t, Append(t.Context(), log, contracts.FactErasure, contracts.GlobalKey, part))
	}
	got, err := log.erased(t.Context())
	if err != nil || !slices.Equal(got.positions, []uint64{91, 92}) || len(got.links["s"]) != 1 || got.last != 3 {
		t.Errorf("got %+v, %v", got, err)
	}
}
