package guard

import (
	"cmp"
	"fmt"
	"path"
	"path/filepath"
	"slices"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/producers/guard/internal/acts"
)

var strictness = []guarded.Effect{Allow, Approve, Block}

// Judge returns the verdict on a call.
func (r *Rules) Judge(call Call) (verdict Verdict) {
	var all []acts.Act
	dir, err := filepath.Abs(cmp.Or(call.Dir, r.roots[0]))
	if err == nil {
		all, err = acts.Of(call.Arguments, dir)
	}
	if err != nil {
		return Verdict{Effect: Block, Rule: DefaultDeny, Reason: fmt.Sprintf("The call cannot be judged: %v.", err)}
	}
	roots := acts.NewRoots(r.roots)
	for _, act := range all {
		v := r.judge(call.Tool, act, roots)
		if slices.Index(strictness, v.Effect) > slices.Index(strictness, verdict.Effect) {
			verdict = v
		}
	}
	return verdict
}

func (r *Rules) judge(tool string, act acts.Act, roots *acts.Roots) Verdict {
	for _, rule := range r.rules {
		if !rule.appliesToTool(tool) || !rule.matches(act, roots) {
			continue
		}
		verdict := Verdict{Effect: rule.Effect, Rule: rule.ID, Reason: rule.Reason}
		if act.Opaque && rule.countLists() > 0 {
			verdict.Reason += " The command cannot be read, so it could be one of those; write it more plainly."
		}
		return verdict
	}
	return Verdict{Effect: Block, Rule: DefaultDeny, Reason: "No rule allows this call."}
}

func (r rule) appliesToTool(tool string) bool {
	return slices.ContainsFunc(r.Tools, func(pattern string) bool {
		ok, _ := path.Match(pattern, tool)
		return ok || pattern == "*"
	})
}

func (r rule) matches(act acts.Act, roots *acts.Roots) bool {
	switch {
	case r.countLists() == 0:
		return true
	case r.Effect == Allow:
		return slices.ContainsFunc(r.commands, func(c acts.Command) bool { return c.Is(act) && !r.except.MayCover(act, roots) }) ||
			slices.ContainsFunc(slices.Concat(r.files, r.writes), func(f acts.Files) bool { return f.Is(act, roots) && !r.except.MayCover(act, roots) })
	}
	return slices.ContainsFunc(r.commands, func(c acts.Command) bool { return c.MayBe(act, r.except, roots) }) ||
		slices.ContainsFunc(r.files, func(f acts.Files) bool { return f.MayBe(act, r.except, roots) }) ||
		slices.ContainsFunc(r.writes, func(f acts.Files) bool { return f.MayChange(act, r.except, roots) })
}
