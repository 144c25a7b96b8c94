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

// Verify reads every message of the log, and checks every chain. Known is where
// sources are known to have stood, which tells whose bytes a lost message held.
func (l *Log) Verify(ctx context.Context, known []contracts.Tail) (query.LogVerification, error) {
	state, err := l.State(ctx)
	if err != nil {
		return query.LogVerification{}, err
	}
	gone, err := l.erased(ctx)
	if err != nil {
		return query.LogVerification{}, err
	}
	v, firstLoss := verifier{chains: map[string]*Chain{}, facts: map[string]string{}, erased: gone}, ""
	v.Erasures = gone.all
	if err := l.walk(ctx, "verifying", state.Position, v.read, func(from, to uint64) error {
		v.Damage, firstLoss = append(v.Damage, lost(from, to)), cmp.Or(firstLoss, lost(from, to))
		return nil
	}); err != nil {
		return query.LogVerification{}, err
	}
	// An erasure that began meanwhile is no damage.
	if erased, err := l.erased(ctx); err == nil && erased.last > state.Position {
		return l.Verify(ctx, nil)
	}
	if found, ok := errors.AsType[DamageError](l.Damage()); ok && !strings.Contains(strings.Join(v.Damage, "\n"), string(found)) {
		v.Damage = append(v.Damage, string(found))
	}
	if len(v.Damage) > 0 {
		v.nameEnds(known)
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
	erased erased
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

// nameEnds names the sources whose last bytes are lost, which leaves their chains whole.
func (v *verifier) nameEnds(known []contracts.Tail) {
	var ends []string
	for _, tail := range known {
		chain := cmp.Or(v.chains[tail.Subject], &Chain{})
		held := chain.Tail.Size
		if chain.Tail.Generation < tail.Generation {
			held = 0
		}
		if chain.Broken == "" && chain.Tail.Generation <= tail.Generation && held < tail.Size {
			ends = append(ends, fmt.Sprintf("%s: bytes %d to %d of generation %d are lost", tail.Name(), held, tail.Size, tail.Generation))
		}
	}
	slices.Sort(ends)
	v.Damage = append(v.Damage, ends...)
}
