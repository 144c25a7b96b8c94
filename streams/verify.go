package streams

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/query"
)

// Verify reads every message of the log, and checks every chain. Known lists tails that sources are known to have reached,
// from which Verify can tell which source a lost message belonged to.
func (l *Log) Verify(ctx context.Context, known []contracts.Tail) (query.LogVerification, error) {
	state, err := l.State(ctx)
	if err != nil {
		return query.LogVerification{}, err
	}
	erased, err := l.readErasures(ctx)
	if err != nil {
		return query.LogVerification{}, err
	}
	v := verifier{chains: map[string]*Chain{}, facts: map[string]string{}, erased: erased}
	firstLoss := ""
	v.Erasures = erased.all
	err = l.walk(ctx, "verifying", state.Position, v.read, func(from, to uint64) error {
		v.Damage = append(v.Damage, describeLoss(from, to))
		firstLoss = cmp.Or(firstLoss, describeLoss(from, to))
		return nil
	})
	if err != nil {
		return query.LogVerification{}, err
	}
	// Messages that an erasure has removed during the walk are not damage, so the check starts again.
	if erased, err := l.readErasures(ctx); err == nil && erased.last > state.Position {
		return l.Verify(ctx, nil)
	}
	if found, ok := errors.AsType[DamageError](l.Damage()); ok && !strings.Contains(strings.Join(v.Damage, "\n"), string(found)) {
		v.Damage = append(v.Damage, string(found))
	}
	if len(v.Damage) > 0 {
		v.reportLostEnds(known)
	}
	if firstLoss != "" {
		_ = l.MarkDamaged(firstLoss)
	}
	if v.PendingErasure, err = l.PendingErasure(ctx); err != nil {
		return query.LogVerification{}, err
	}
	v.Recoverable = len(v.Damage) == 0 && len(l.faults) > 0
	v.Damage = append(slices.Clone(l.faults), v.Damage...)
	v.Sources = len(v.chains)
	return v.LogVerification, nil
}

type verifier struct {
	query.LogVerification
	chains map[string]*Chain
	facts  map[string]string // the hash of each subject's last fact
	erased erasureIndex
	buf    []byte
}

func (v *verifier) read(m *Message) error {
	v.Messages++
	if !m.Chained() {
		v.Unchained++
	}
	if m.IsFact() {
		v.readFact(m)
		return nil
	}
	chain := v.chains[m.Subject]
	if chain == nil {
		chain = &Chain{}
		v.chains[m.Subject] = chain
	}
	before := chain.Broken
	v.buf, _ = chain.Next(m, v.buf[:0])
	v.Bytes += int64(len(v.buf))
	if chain.Broken != "" && chain.Broken != before {
		v.Damage = append(v.Damage, chain.Tail.Name()+": "+chain.Broken)
	}
	return nil
}

func (v *verifier) readFact(m *Message) {
	hash := m.header.Get(headerSHA256)
	if m.Chained() && hash != FactHash(v.facts[m.Subject], m.payload) && v.erased.linkOf(m) == "" {
		v.Damage = append(v.Damage, fmt.Sprintf("%s: the fact at position %d breaks the chain", m.Subject, m.Position))
	}
	v.facts[m.Subject] = hash
	v.Facts++
	if repair, ok := Fact(m, factRepair); ok {
		v.Repairs = append(v.Repairs, repair)
	}
}

// reportLostEnds reports the sources whose last bytes are lost. Their chains do not show that.
func (v *verifier) reportLostEnds(known []contracts.Tail) {
	var ends []string
	for _, tail := range known {
		chain := cmp.Or(v.chains[tail.Subject], &Chain{})
		stored := chain.Tail.Size
		if chain.Tail.Generation < tail.Generation {
			stored = 0
		}
		if chain.Broken == "" && chain.Tail.Generation <= tail.Generation && stored < tail.Size {
			ends = append(ends, fmt.Sprintf("%s: bytes %d to %d of generation %d are lost", tail.Name(), stored, tail.Size, tail.Generation))
		}
	}
	slices.Sort(ends)
	v.Damage = append(v.Damage, ends...)
}
