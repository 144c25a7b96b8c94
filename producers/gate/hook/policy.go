package hook

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"reflect"
	"slices"
	"strings"
	"time"

	"github.com/oklog/ulid/v2"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/guarded"
	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/producers/gate"
	"github.com/ebo/ebo/producers/guard"
	"github.com/ebo/ebo/streams"
)

// policyFile is the policy as it now is on the disk.
type policyFile struct {
	guarded.Pin
	text []byte
	// It has either rules or a fault.
	rules *guard.Rules
	fault error
}

func (h *Hook) readPolicy(in *input) (f policyFile) {
	f.Root, f.File = gate.Policy(in.project(), in.inProject(h.Policy))
	f.text, f.fault = config.Read(f.File)
	if errors.Is(f.fault, fs.ErrNotExist) {
		f.fault = fmt.Errorf("there is no policy at %s; 'ebo gate init' drafts one", f.File)
	}
	if f.fault == nil {
		f.Digest = guarded.Hash(f.text)
		f.rules, f.fault = guard.ParseRules(f.Root, f.File, f.text)
	}
	return f
}

// pinning keeps one session to its policy, for one answer of the hook.
type pinning struct {
	log  *streams.Log
	in   *input
	file policyFile
	// session is as the log last had it.
	session guarded.Session
	// notice is what the user has yet to be told.
	notice string
}

// pin returns the session's pinning, once the log has what has become of the policy's file. A session that
// has no policy yet takes the file if it is to open, and otherwise stays without one.
func (h *Hook) pin(ctx context.Context, log *streams.Log, in *input, open bool) (*pinning, error) {
	p := &pinning{log: log, in: in, file: h.readPolicy(in)}
	for {
		entry, err := record(ctx, log, in, func(s guarded.Session) (*guarded.Entry, error) {
			p.session = s
			return p.next(ctx, open)
		})
		if entry == nil || err != nil {
			return p, err
		}
		p.session = entry.Session
		if err := p.announce(ctx, entry); err != nil {
			return p, err
		}
	}
}

func (p *pinning) next(ctx context.Context, open bool) (entry *guarded.Entry, err error) {
	s := p.session
	switch {
	case s.Policy.Digest != "":
		entry, err = s.SeePolicy(p.file.Pin, func() *guarded.Action { return p.proposal(ctx) })
	case open:
		if s.Policy, err = p.first(ctx); err != nil {
			return nil, err
		}
		s.SeenPolicy, s.Settings = s.Policy.Digest, settingsDigest(p.in)
		entry, err = s.Note(guarded.Pinned)
	}
	if entry != nil && entry.Session.Policy.Digest == p.file.Digest {
		err = p.log.PutBlob(ctx, p.file.Digest, bytes.NewReader(p.file.text))
	}
	return entry, err
}

// first returns the policy of a new session. One that an agent has started gets that agent's.
func (p *pinning) first(ctx context.Context) (guarded.Pin, error) {
	if parent := p.in.parent(); parent != "" {
		last, err := p.log.LastFact(ctx, guarded.Fact, parent)
		entry, _ := streams.Fact(last, guarded.Fact)
		if err != nil || entry.Session.Policy.Digest != "" {
			return entry.Session.Policy, err
		}
	}
	return p.file.Pin, p.file.fault
}

func (p *pinning) proposal(ctx context.Context) *guarded.Action {
	if p.file.fault != nil {
		return nil
	}
	return &guarded.Action{
		Name: contracts.NewID(), Requested: contracts.TimeOf(time.Now()),
		Verdict: guarded.Verdict{Effect: guard.Approve, Rule: "policy-changed", Reason: p.change(ctx, p.session.Policy)},
	}
}

// announce notes what the user must be told of an entry.
func (p *pinning) announce(ctx context.Context, e *guarded.Entry) error {
	switch {
	case e.Event == guarded.Pinned && e.Session.Policy.Digest == p.file.Digest:
		earlier, err := p.remember(ctx)
		if earlier.Digest != "" && earlier.Digest != p.file.Digest {
			p.notice = "ebo's gate: this session has another tool policy than the last one here. " + p.change(ctx, earlier) +
				" If that is not your doing, restore the file and start a new session."
		}
		return err
	case e.Event == guarded.HandedOn:
		p.notice = "ebo's gate now goes by the changed policy, which " + e.Action.DecidedBy + " has accepted."
		_, err := p.remember(ctx)
		return err
	case e.Event == guarded.Requested, e.Event == guarded.PolicySeen:
		p.notice = p.standing()
	}
	return nil
}

// standing says how the file differs from the session's policy, unless it does not, or a person has rejected it.
func (p *pinning) standing() string {
	const kept = "ebo's gate keeps this session to the policy that it had. "
	proposal := p.session.Proposal()
	switch {
	case p.session.Policy.Digest == "":
	case proposal != nil:
		return fmt.Sprintf("%s%s To accept that, read the file, and run 'ebo gate approve-tool %s --by human' yourself.", kept, proposal.Reason, proposal.ID)
	case p.file.fault != nil:
		return fmt.Sprintf("%sThe file has changed, and a new session would deny every call: %s", kept, contracts.Clip(p.file.fault.Error(), maxDetail))
	}
	return ""
}

// remember makes the file the policy that people here know of, and returns the one before.
func (p *pinning) remember(ctx context.Context) (earlier guarded.Pin, err error) {
	key := contracts.DeriveID("policy", cmp.Or(gate.Top(p.in.project()), p.in.project()))
	err = streams.Decide(ctx, p.log, guarded.FactPolicy, key, func(last *streams.Message) (*guarded.Pin, error) {
		earlier, _ = streams.Fact(last, guarded.FactPolicy)
		if earlier.Digest == p.file.Digest {
			return nil, nil
		}
		return &p.file.Pin, nil
	})
	return earlier, err
}

// rules returns those of a pinned policy.
func (p *pinning) rules(ctx context.Context, pin guarded.Pin) (*guard.Rules, error) {
	if pin == p.file.Pin {
		return p.file.rules, p.file.fault
	}
	if pin.Digest == p.file.Digest {
		return guard.ParseRules(pin.Root, pin.File, p.file.text)
	}
	var text bytes.Buffer
	if err := p.log.CopyBlob(ctx, &text, pin.Digest); err != nil {
		return nil, fmt.Errorf("read this session's policy: %w; accept the changed one, which 'ebo gate tools' lists, or start a new session", err)
	}
	return guard.ParseRules(pin.Root, pin.File, text.Bytes())
}

// change says in which rules the file differs from an earlier policy.
func (p *pinning) change(ctx context.Context, earlier guarded.Pin) string {
	text := p.file.File + " has changed"
	if rules, err := p.rules(ctx, earlier); err == nil {
		text += " (" + contracts.Clip(difference(rules.List(), p.file.rules.List()), maxDetail) + ")"
	}
	return text + "."
}

// maxDetail bounds what a message repeats of a policy.
const maxDetail = 1000

func difference(before, after []guard.Rule) string {
	var changes []string
	find := func(rules []guard.Rule, id string) int {
		return slices.IndexFunc(rules, func(r guard.Rule) bool { return r.ID == id })
	}
	for _, rule := range before {
		if find(after, rule.ID) < 0 {
			changes = append(changes, fmt.Sprintf("the rule %q is gone", rule.ID))
		}
	}
	latest := -1
	for _, rule := range after {
		i := find(before, rule.ID)
		switch {
		case i < 0:
			changes = append(changes, fmt.Sprintf("the rule %q is new, with the effect %s", rule.ID, rule.Effect))
		case before[i].Effect != rule.Effect:
			changes = append(changes, fmt.Sprintf("the rule %q went from %s to %s", rule.ID, before[i].Effect, rule.Effect))
		case !reflect.DeepEqual(before[i], rule):
			changes = append(changes, fmt.Sprintf("the rule %q is edited", rule.ID))
		}
		if i >= 0 && i < latest {
			changes = append(changes, fmt.Sprintf("the rule %q comes later", rule.ID))
		}
		latest = max(latest, i)
	}
	return cmp.Or(strings.Join(changes, "; "), "its rules are the same")
}

// sessionVariable names a guarded session to the commands of its agent, and so to any Claude Code that they start.
const sessionVariable = "EBO_GATE_SESSION"

// parent returns the id of the session whose agent has started this one, or nothing.
func (in *input) parent() string {
	id := os.Getenv(sessionVariable)
	_, err := ulid.ParseStrict(id)
	if err != nil || id == in.id() {
		return ""
	}
	return id
}
