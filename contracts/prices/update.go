package prices

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
)

// sameRate is the relative difference below which two rates are one.
const sameRate = 1e-6

// Update returns t with the rates of a published table, as they stood on a day. It keeps
// what that lacks: models, rates of earlier days, tiers and fees, and entries of a later day.
func (t *Table) Update(p *Published, day string) (*Table, error) {
	return t.update(p, day, func(*listing) bool { return true })
}

// UpdateMakers is [Table.Update] for the built-in table. It adds only the makers' own
// models for agents, and never gives up exact rates for a lower bound without a history.
func (t *Table) UpdateMakers(p *Published, day string) (*Table, error) {
	exact := *p
	exact.listings = slices.DeleteFunc(slices.Clone(p.listings), func(l listing) bool {
		kept := t.Find(l.Name)
		return l.LowerBound != "" && len(l.Earlier) == 0 && kept != nil && kept.LowerBound == ""
	})
	return t.update(&exact, day, func(l *listing) bool { return l.direct && l.forAgents && slices.Contains(makers, l.provider) })
}

// update adds the listings that t lacks, if they are wanted.
func (t *Table) update(p *Published, day string, wanted func(*listing) bool) (*Table, error) {
	listings, published := p.named(day)
	u := updater{index: index{}}
	// The model of the result that each published one has gone into.
	into := map[*Model]*Model{}
	for _, kept := range t.Models {
		listed := published[fold(kept.Name)]
		if listed == nil {
			u.add(kept)
			continue
		}
		into[listed] = cmp.Or(into[listed], u.add(merge(kept, *listed)))
	}
	for _, l := range listings {
		if into[&l.Model] == nil && wanted(l) {
			into[&l.Model] = u.addUnlessCovered(l.Model)
		}
	}
	for _, l := range listings {
		u.addAliases(into[&l.Model], l.Aliases)
	}
	for _, regional := range p.regional {
		if model, _ := u.index.find(regional.Name); model != nil {
			model.Regional = cmp.Or(commonFactor(regional.Rates, model.Rates), model.Regional)
		}
	}
	return u.table(max(t.Date, day))
}

// named gives each listing the name that finds it, and drops those that no name would.
func (p *Published) named(day string) (listings []*listing, names index) {
	names = index{}
	for _, l := range p.listings {
		l.Date, l.Source = day, p.Source
		if !l.direct || names[fold(l.Name)] != nil {
			l.Name, l.Aliases, l.direct = l.provider+"/"+l.Name, nil, false
		}
		if names[fold(l.Name)] == nil {
			l.Aliases = slices.DeleteFunc(slices.Clone(l.Aliases), func(alias string) bool { return names[fold(alias)] != nil })
			listings = append(listings, &l)
			names.add(&l.Model)
		}
	}
	return listings, names
}

// updater collects the models of a new table.
type updater struct {
	models []*Model
	index  index
}

func (u *updater) add(model Model) *Model {
	model.Aliases = slices.Clone(model.Aliases)
	u.models = append(u.models, &model)
	u.index.add(&model)
	return &model
}

// addUnlessCovered returns the model that prices a listing from now on. A snapshot or a
// route at the maker's rates needs no entry, and the maker's knows more.
func (u *updater) addUnlessCovered(listed Model) *Model {
	found, region := u.index.find(listed.Name)
	if found != nil {
		factor := 1.0
		if region != "" && region != govCloud && found.Regional != nil {
			factor = *found.Regional
		}
		if found.covers(&listed, factor) {
			return found
		}
		found.Aliases = slices.DeleteFunc(found.Aliases, func(alias string) bool { return fold(alias) == fold(listed.Name) })
	}
	listed.Aliases = nil
	return u.add(listed)
}

func (u *updater) addAliases(model *Model, aliases []string) {
	if model == nil {
		return
	}
	for _, alias := range aliases {
		// A name such as gemini-flash-latest has meant other models before, and will again.
		family, _ := u.index.find(strings.TrimSuffix(alias, "-latest"))
		moves := strings.HasSuffix(alias, "-latest") && family != model
		if found, _ := u.index.find(alias); found == nil && !moves {
			model.Aliases = append(model.Aliases, alias)
			u.index.add(model)
		}
	}
}

// table returns the result as a view will read it, so that one which cannot be read is refused here.
func (u *updater) table(date string) (*Table, error) {
	table := &Table{Schema: Schema, Date: date}
	for _, model := range u.models {
		table.Models = append(table.Models, *model)
	}
	stored, err := table.Fact()
	if err != nil {
		return nil, err
	}
	if _, err := Parse(stored.Table); err != nil {
		return nil, fmt.Errorf("its prices make no valid table: %w", err)
	}
	return table, nil
}

// merge returns the later of two entries for a model, with what only the other has.
func merge(kept, listed Model) Model {
	newer, older := listed, kept
	if kept.Date > listed.Date {
		newer, older = kept, listed
	}
	// A table without history may still give rates that the other knows to have ended.
	if older.covers(&newer, 1) && !older.cover(&newer.TokenRates, 1) {
		newer, older = older, newer
	}
	m := newer
	m.Name, m.Aliases = kept.Name, kept.Aliases
	// An entry with a history says itself when a threshold was dropped.
	if len(m.Earlier) == 0 {
		m.Earlier = older.Earlier
		if older.cover(&m.TokenRates, 1) && len(m.LongContext) < len(older.LongContext) {
			m.LongContext = older.LongContext
		}
	}
	m.Earlier = slices.Clone(m.Earlier)
	for own := range len(m.Earlier) + 1 {
		for other := range len(older.Earlier) + 1 {
			m.ratesOf(own).fillIfAgreed(older.ratesOf(other))
		}
	}
	if m.agree(older.Rates, 1, sameRate) {
		m.LowerBound = cmp.Or(m.LowerBound, older.LowerBound)
	}
	m.Regional, m.WebSearch = cmp.Or(m.Regional, older.Regional), cmp.Or(m.WebSearch, older.WebSearch)
	m.Tiers = maps.Clone(older.Tiers)
	for name, factor := range newer.Tiers {
		m.setTier(name, factor)
	}
	return m
}

// fillIfAgreed takes the rates that r lacks from another set that agrees with it in the rest.
func (r *TokenRates) fillIfAgreed(other *TokenRates) {
	if !r.agree(other.Rates, 1, sameRate) {
		return
	}
	r.fill(other.Rates)
	r.LongContext = slices.Clone(r.LongContext)
	for i := range r.LongContext {
		own := &r.LongContext[i]
		for _, theirs := range other.LongContext {
			if own.Above == theirs.Above && own.agree(theirs.Rates, 1, sameRate) {
				own.fill(theirs.Rates)
			}
		}
	}
}

// covers reports whether the other's rates are this model's times a factor: those of each
// period, or, if it has no history, those of any.
func (m *Model) covers(other *Model, factor float64) bool {
	if len(other.Earlier) == 0 {
		return m.cover(&other.TokenRates, factor) || slices.ContainsFunc(m.Earlier, func(p Period) bool { return p.cover(&other.TokenRates, factor) })
	}
	return m.cover(&other.TokenRates, factor) && slices.EqualFunc(m.Earlier, other.Earlier, func(own, theirs Period) bool {
		return own.Before == theirs.Before && own.cover(&theirs.TokenRates, factor)
	})
}

// cover reports whether the other has no threshold that r lacks, and no rate that differs from r's times a factor.
func (r *TokenRates) cover(other *TokenRates, factor float64) bool {
	for _, theirs := range other.LongContext {
		if !slices.ContainsFunc(r.LongContext, func(own LongContext) bool {
			return own.Above == theirs.Above && theirs.agree(own.Rates, factor, sameRate)
		}) {
			return false
		}
	}
	return other.agree(r.Rates, factor, sameRate)
}
