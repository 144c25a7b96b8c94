package streams

import (
	"errors"
	"fmt"
	"reflect"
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
	got, err := log.readErasures(t.Context())
	if err != nil || !slices.Equal(got.positions, []uint64{91, 92}) || len(got.links["s"]) != 1 || got.last != 3 {
		t.Errorf("got %+v, %v", got, err)
	}
}

func TestALargeErasureIsDividedAndJoinedWhole(t *testing.T) {
	t.Parallel()
	whole := contracts.Erasure{Links: map[string][]string{}}
	for i := range 3 * maxIDs {
		id := fmt.Sprintf("%026d", i)
		for _, list := range whole.IDLists() {
			*list = append(*list, id)
		}
		whole.Links[id] = []string{FactHash(id, nil)}
		whole.Generations = append(whole.Generations, contracts.Generation{Source: id, Number: i})
	}
	for i := range 4*maxPositions + 1 {
		whole.Positions = append(whole.Positions, uint64(1<<40+i))
	}
	var again contracts.Erasure
	for _, part := range SplitErasure(whole) {
		if data, _ := Encode(part); len(data) > 1<<20-4096 {
			t.Errorf("a part has %d bytes", len(data))
		}
		again = joinErasures(again, part)
	}
	if !reflect.DeepEqual(whole, again) {
		t.Error("the parts do not make the whole")
	}
}

func TestLateAppendsToAnErasedGenerationAreErasedToo(t *testing.T) {
	t.Parallel()
	ctx, log, content := t.Context(), start(t, t.TempDir()).Log, randomBytes(1, 3000)
	check(t, store(ctx, log, content[:1000], 1000))
	_, err := log.Erase(ctx, contracts.Erasure{Time: 1, Positions: []uint64{1}}, nil)
	check(t, err)
	check(t, store(ctx, log, content, 1000))
	check(t, NewEraser(log).Finish(ctx))
	tail, err := log.Tail(ctx, source)
	check(t, err)
	if v, err := log.Verify(ctx, nil); err != nil || tail.Position != 0 || len(v.Damage) > 0 {
		t.Errorf("the source stands at %+v, and the log is %+v, %v", tail, v, err)
	}
}

func TestAnEditedFactKeepsItsPlaceAmongTheOthers(t *testing.T) {
	t.Parallel()
	ctx, log := t.Context(), start(t, t.TempDir()).Log
	var facts []*Message
	for n := range 5 {
		check(t, Append(ctx, log, counter, "k", n))
		last, err := log.LastFact(ctx, counter, "k")
		check(t, err)
		facts = append(facts, last)
	}
	_, err := log.Erase(ctx, contracts.Erasure{Time: 1}, []FactEdit{{Fact: facts[0]}, {Fact: facts[2], Data: []byte("20")}, {Fact: facts[3]}})
	check(t, errors.Join(err, NewEraser(log).Finish(ctx)))
	var numbers []int
	var made []int64
	for m, err := range log.Facts(ctx, counter, "k", 0) {
		check(t, err)
		n, _ := Fact(m, counter)
		numbers, made = append(numbers, n), append(made, m.Made())
	}
	if !slices.Equal(numbers, []int{1, 20, 4}) || !slices.Equal(made, []int64{facts[1].Made(), facts[2].Made(), facts[4].Made()}) {
		t.Errorf("got %v, made at %v", numbers, made)
	}
	if v, err := log.Verify(ctx, nil); err != nil || len(v.Damage) > 0 {
		t.Errorf("got %+v, %v", v, err)
	}
}
