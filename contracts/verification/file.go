package verification

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/config"
)

// MaxContract is the size of the largest contract. Each run holds a copy of its own.
const MaxContract = 1 << 20

const (
	defaultTimeoutMs = 120_000
	maxProfiles      = 100
)

// file is a contract as it is written.
type file struct {
	Contract
	Schema   string             `json:"$schema"`
	Profiles map[string]profile `json:"profiles"`
}

// profile overrides parts of the contract. It is applied after the profiles that it extends.
type profile struct {
	Extends        names              `json:"extends"`
	Surfaces       map[string]Surface `json:"surfaces"`
	Budget         Budget             `json:"budget"`
	Cleanup        Cleanup            `json:"cleanup"`
	CheckOverrides []Check            `json:"checkOverrides"`
}

// names is a list that may be written as its one item.
type names []string

func (n *names) SetShorthand(text string) error {
	*n = names{text}
	return nil
}

// Parse reads a contract under a profile, or under the one that it names itself. Other
// tools share the file, so a field that is not known is a warning.
func Parse(name string, data []byte, profile string) (_ *Contract, warnings []string, err error) {
	if len(data) > MaxContract {
		return nil, nil, fmt.Errorf("%s is larger than the limit of %d MiB", name, MaxContract>>20)
	}
	f := &file{Contract: Contract{Root: ".", StateDir: ".codex/verification"}}
	err = config.Parse(name, data, f, func(faults config.Faults) {
		f.resolve(faults, profile)
		f.setDefaults()
		f.validate(faults)
	})
	if all, ok := errors.AsType[*config.Error](err); ok {
		if slices.ContainsFunc(all.Faults, func(f config.Fault) bool { return !f.Unknown() }) {
			return nil, nil, err
		}
		warnings = strings.Split(err.Error(), "\n")
	}
	return &f.Contract, warnings, nil
}

// resolve checks every profile, and applies the chosen one.
func (f *file) resolve(faults config.Faults, chosen string) {
	if len(f.Profiles) > maxProfiles {
		faults.Add("profiles", "there may be %d", maxProfiles)
		return
	}
	known := slices.Sorted(maps.Keys(f.Profiles))
	for _, name := range known {
		in := faults.In("profiles.%s", name)
		if _, err := f.appendInOrder(name, nil, nil); err != nil {
			in.Add("extends", "%v", err)
		}
		for i, override := range f.Profiles[name].CheckOverrides {
			if f.checkNamed(override.ID) == nil {
				in.In("checkOverrides[%d]", i).Add("id", "there is no check %q to override", override.ID)
			}
		}
	}
	f.Profile = cmp.Or(chosen, f.Profile)
	// In a file without profiles the name is only a label.
	if _, defined := f.Profiles[f.Profile]; !defined && f.Profile != "" && (chosen != "" || len(known) > 0) {
		faults.Add("profile", "there is no profile %q; the file has %s", f.Profile, cmp.Or(strings.Join(known, ", "), "none"))
	}
	order, _ := f.appendInOrder(f.Profile, nil, nil)
	for _, name := range order {
		f.apply(f.Profiles[name])
	}
}

// appendInOrder appends a profile to the order after all the profiles that it extends, unless it is there already. The descendants
// are the profiles that led here, and reveal a cycle.
func (f *file) appendInOrder(name string, order, descendants []string) (_ []string, err error) {
	p, defined := f.Profiles[name]
	switch {
	case !defined:
		return nil, fmt.Errorf("there is no profile %q", name)
	case slices.Contains(descendants, name):
		return nil, fmt.Errorf("the profiles extend each other in a cycle: %s", strings.Join(append(descendants, name), ", "))
	case slices.Contains(order, name):
		return order, nil
	}
	for _, parent := range p.Extends {
		if order, err = f.appendInOrder(parent, order, append(descendants, name)); err != nil {
			return nil, err
		}
	}
	return append(order, name), nil
}

func (c *Contract) checkNamed(id string) *Check {
	if i := slices.IndexFunc(c.Checks, func(check Check) bool { return check.ID == id }); i >= 0 {
		return &c.Checks[i]
	}
	return nil
}

func (c *Contract) apply(p profile) {
	if c.Surfaces == nil {
		c.Surfaces = map[string]Surface{}
	}
	maps.Copy(c.Surfaces, p.Surfaces)
	c.Budget.MaxDurationMs = cmp.Or(p.Budget.MaxDurationMs, c.Budget.MaxDurationMs)
	if p.Cleanup.Roots != nil {
		c.Cleanup = p.Cleanup
	}
	for _, o := range p.CheckOverrides {
		check := c.checkNamed(o.ID)
		if check == nil {
			continue
		}
		check.Category = cmp.Or(o.Category, check.Category)
		check.Command = cmp.Or(o.Command, check.Command)
		check.Execution = cmp.Or(o.Execution, check.Execution)
		check.Evidence = cmp.Or(o.Evidence, check.Evidence)
		check.Required = cmp.Or(o.Required, check.Required)
		check.TimeoutMs = cmp.Or(o.TimeoutMs, check.TimeoutMs)
		if o.Capabilities != nil {
			check.Capabilities = o.Capabilities
		}
	}
}

// setDefaults fills in the defaults, so that writing a default explicitly does not change the digest.
func (c *Contract) setDefaults() {
	if c.Surfaces == nil {
		c.Surfaces = map[string]Surface{}
	}
	for _, name := range surfaces {
		s, given := c.Surfaces[name]
		if !given {
			_ = s.SetShorthand(fmt.Sprint(name == "logic"))
			c.Surfaces[name] = s
		}
	}
	for i := range c.Checks {
		check := &c.Checks[i]
		check.Required = cmp.Or(check.Required, new(true))
		check.TimeoutMs = cmp.Or(check.TimeoutMs, new(int64(defaultTimeoutMs)))
	}
}
