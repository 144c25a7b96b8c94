package guard

import (
	"errors"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/producers/guard/internal/acts"
)

// Verdict is what a policy says of a call, and why.
type Verdict = guarded.Verdict

// The effects of a verdict. Any other counts as Block.
const (
	Allow   = guarded.Allow
	Approve = guarded.Approve
	Block   = guarded.Block
)

// DefaultDeny is the rule of a verdict on a call that no rule matches.
const DefaultDeny = "default-deny"

const (
	maxRules    = 500
	maxPatterns = 200
	maxReason   = 1000
)

// Policy judges calls. [Rules] is the built-in one.
type Policy interface {
	Judge(Call) Verdict
}

// Rule gives its effect to the calls of some tools. If it has Commands, Paths or Writes, it applies only to the calls that match
// those.
//
// A rule that allows applies only to calls that certainly match. A rule that blocks or asks for approval applies to all calls that
// might match.
type Rule struct {
	ID     string         `json:"id"`
	Effect guarded.Effect `json:"effect"`
	// Tools are names, which may have wildcards.
	Tools []string `json:"toolIds"`
	// Commands are the first words of simple commands in the argument command, such as "git push".
	Commands []string `json:"commands"`
	// Paths match the arguments file_path, notebook_path and path, and the files of a command, such as "src/**".
	Paths  []string `json:"paths"`
	Reason string   `json:"reason"`

	// Writes is like Paths, but leaves out what a command is known only to read.
	Writes []string `json:"writes"`
	// Except leaves some uses of Commands to later rules, such as "git clean -n".
	Except []string `json:"except"`
	// ExceptPaths does the same for a command whose operands are all among these files. With Paths or Writes, it excepts these
	// files.
	ExceptPaths []string `json:"exceptPaths"`
}

// Rules is a policy of ordered rules. The first that matches wins, and without one the call is blocked.
// Each command of a line of shell is judged by itself, and the strictest verdict is the call's.
type Rules struct {
	// roots are the folders that relative paths start from. The policy's own root is first.
	roots []string
	rules []rule
}

type rule struct {
	Rule
	commands      []acts.Command
	files, writes []acts.Files
	except        acts.Exceptions
}

// NewRules returns a policy whose relative paths start from the folder root.
func NewRules(root string, rules ...Rule) (_ *Rules, err error) {
	root, err = filepath.Abs(root)
	r := &Rules{roots: []string{root}}
	r.compile(rules, func(field, format string, v ...any) {
		err = errors.Join(err, fmt.Errorf("%s: %s", field, fmt.Sprintf(format, v...)))
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// LoadRules is like [NewRules], for a JSON or YAML file that holds {"rules": […]}.
func LoadRules(root, file string) (*Rules, error) {
	text, err := config.Read(os.Open, file)
	if err != nil {
		return nil, err
	}
	return ParseRules(root, file, text)
}

// ParseRules is like [LoadRules], for the text of the named file.
func ParseRules(root, file string, text []byte) (*Rules, error) {
	var policy struct {
		Rules []Rule `json:"rules"`
	}
	r, err := NewRules(root)
	if err != nil {
		return nil, err
	}
	err = config.Parse(file, text, &policy, func(f config.Faults) {
		if !f.Given("rules") {
			f.Add("rules", "is required")
		}
		for i := range policy.Rules {
			// A list that is left blank must not make a rule apply to everything.
			rule, in := &policy.Rules[i], f.In("rules[%d]", i)
			if rule.countLists() == 0 && slices.ContainsFunc([]string{"commands", "paths", "writes"}, in.Given) {
				rule.Commands = []string{}
			}
		}
		r.compile(policy.Rules, f.Add)
	})
	if err != nil {
		return nil, err
	}
	return r, nil
}

// countLists returns how many of Commands, Paths and Writes are set.
func (r Rule) countLists() (n int) {
	for _, list := range [][]string{r.Commands, r.Paths, r.Writes} {
		if list != nil {
			n++
		}
	}
	return n
}

// List returns the rules in order.
func (r *Rules) List() []Rule {
	all := make([]Rule, len(r.rules))
	for i, rule := range r.rules {
		all[i] = rule.Rule
	}
	return all
}

// WithRoot returns the policy with a further absolute folder that its relative paths start
// from, such as the same folder in a linked worktree.
func (r *Rules) WithRoot(root string) *Rules {
	return &Rules{roots: append(slices.Clip(r.roots), root), rules: r.rules}
}

func (r *Rules) compile(rules []Rule, fault func(field, format string, v ...any)) {
	if len(rules) > maxRules {
		fault("rules", "there may be %d", maxRules)
		return
	}
	for i, given := range rules {
		prefix := fmt.Sprintf("rules[%d].", i)
		c := rule{Rule: given}
		duplicate := slices.ContainsFunc(rules[:i], func(other Rule) bool { return other.ID == c.ID })
		c.Effect = guarded.Effect(strings.ToLower(string(c.Effect)))
		switch {
		case c.ID == "" || c.ID == DefaultDeny || len(c.ID) > maxName || duplicate:
			fault(prefix+"id", "must be a name of this rule's own, of up to %d bytes", maxName)
		case !slices.Contains(strictness, c.Effect):
			fault(prefix+"effect", "must be allow, block or approve")
		case strings.TrimSpace(c.Reason) == "" || len(c.Reason) > maxReason:
			fault(prefix+"reason", "must tell the agent why, in up to %d bytes", maxReason)
		case len(c.Tools) == 0:
			fault(prefix+"toolIds", `must name a tool, or "*" for all`)
		case c.countLists() > 1:
			fault(prefix[:len(prefix)-1], "a rule has commands or paths or writes; write a rule for each")
		case c.countLists() == 1 && len(c.Commands)+len(c.Paths)+len(c.Writes) == 0:
			fault(prefix[:len(prefix)-1], "has an empty list of commands, paths or writes; leave that out to mean all")
		case c.Commands == nil && len(c.Except) > 0 || c.countLists() == 0 && len(c.ExceptPaths) > 0:
			fault(prefix[:len(prefix)-1], "has exceptions, and no commands that they are exceptions to")
		}
		compileEach(prefix+"toolIds", c.Tools, fault, func(tool string) (bool, error) { return path.Match(tool, "") })
		c.commands = compileEach(prefix+"commands", c.Commands, fault, acts.ParseCommand)
		c.files = compileEach(prefix+"paths", c.Paths, fault, acts.ParseFiles)
		c.writes = compileEach(prefix+"writes", c.Writes, fault, acts.ParseFiles)
		c.except.Commands = compileEach(prefix+"except", c.Except, fault, acts.ParseCommand)
		c.except.Operands = compileEach(prefix+"exceptPaths", c.ExceptPaths, fault, acts.ParseFiles)
		r.rules = append(r.rules, c)
	}
}

func compileEach[T any](field string, patterns []string, fault func(field, format string, v ...any), parse func(string) (T, error)) (all []T) {
	if len(patterns) > maxPatterns {
		fault(field, "there may be %d", maxPatterns)
		return nil
	}
	for i, text := range patterns {
		parsed, err := parse(text)
		all = append(all, parsed)
		if err != nil {
			fault(fmt.Sprintf("%s[%d]", field, i), "%v", err)
		}
	}
	return all
}
