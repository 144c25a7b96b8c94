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
	// Either rules or err is set.
	rules *guard.Rules
	err   error
}

func (h *Hook) readPolicy(in *input) (f policyFile) {
	f.Root, f.File = gate.Policy(in.project(), in.inProject(h.Policy))
	f.text, f.err = config.Read(os.Open, f.File)
	if errors.Is(f.err, fs.ErrNotExist) {
		f.err = fmt.Errorf("there is no policy at %s; 'ebo gate init' drafts one", f.File)
	}
	if f.err == nil {
		f.Digest = guarded.Hash(f.text)
		f.rules, f.err = guard.ParseRules(f.Root, f.File, f.text)
	}
	return f
}

// sessionPolicy tracks a session's pinned policy against the file on disk, during one answer of the hook.
type sessionPolicy struct {
	log  *streams.Log
	in   *input
	file policyFile
	// session is the latest state that was read from the log.
	session guarded.Session
	// notice is a message for the user, or empty.
	notice string
}

// syncPolicy records any change to the policy's file in the log, and returns the session's policy. If the session has no policy
// yet, it pins the file if pinIfNew is set, and otherwise stays without one.
func (h *Hook) syncPolicy(ctx context.Context, log *streams.Log, in *input, pinIfNew bool) (*sessionPolicy, error) {
	p := &sessionPolicy{log: log, in: in, file: h.readPolicy(in)}
	for {
		entry, err := record(ctx, log, in, func(s guarded.Session) (*guarded.Entry, error) {
			p.session = s
			return p.next(ctx, pinIfNew)
		})
		if entry == nil || err != nil {
			return p, err
		}
		p.session = entry.Session
		if err := p.setNotice(ctx, entry); err != nil {
			return p, err
		}
	}
}

func (p *sessionPolicy) next(ctx context.Context, pinIfNew bool) (entry *guarded.Entry, err error) {
	s := p.session
	switch {
	case s.Policy.Digest != "":
		entry, err = s.SeePolicy(p.file.Pin, func() *guarded.Action { return p.proposal(ctx) })
	case pinIfNew:
		if s.Policy, err = p.initialPolicy(ctx); err != nil {
			return nil, err
		}
		s.SeenPolicy = s.Policy.Digest
		s.Settings = settingsDigest(p.in)
		entry, err = s.Note(guarded.Pinned)
	}
	if entry != nil && entry.Session.Policy.Digest == p.file.Digest {
		err = p.log.PutBlob(ctx, p.file.Digest, bytes.NewReader(p.file.text))
	}
	return entry, err
}

// initialPolicy returns the policy of a new session. A session that another agent has started inherits that agent's policy.
func (p *sessionPolicy) initialPolicy(ctx context.Context) (guarded.Pin, error) {
	if parent := p.in.parent(); parent != "" {
		last, err := p.log.LastFact(ctx, guarded.Fact, parent)
		entry, _ := streams.Fact(last, guarded.Fact)
		if err != nil || entry.Session.Policy.Digest != "" {
			return entry.Session.Policy, err
		}
	}
	return p.file.Pin, p.file.err
}

func (p *sessionPolicy) proposal(ctx context.Context) *guarded.Action {
	if p.file.err != nil {
		return nil
	}
	return &guarded.Action{
		Name: contracts.NewID(), Requested: contracts.TimeOf(time.Now()),
		Verdict: guarded.Verdict{Effect: guard.Approve, Rule: "policy-changed", Reason: p.describeChange(ctx, p.session.Policy)},
	}
}

// setNotice sets the message that tells the user about an entry.
func (p *sessionPolicy) setNotice(ctx context.Context, e *guarded.Entry) error {
	switch {
	case e.Event == guarded.Pinned && e.Session.Policy.Digest == p.file.Digest:
		earlier, err := p.recordLastKnown(ctx)
		if earlier.Digest != "" && earlier.Digest != p.file.Digest {
			p.notice = "ebo's gate: this session has another tool policy than the last one here. " + p.describeChange(ctx, earlier) +
				" If that is not your doing, restore the file and start a new session."
		}
		return err
	case e.Event == guarded.HandedOn:
		p.notice = "ebo's gate now goes by the changed policy, which " + e.Action.DecidedBy + " has accepted."
		_, err := p.recordLastKnown(ctx)
		return err
	case e.Event == guarded.Requested, e.Event == guarded.PolicySeen:
		p.notice = p.describeMismatch()
	}
	return nil
}

// describeMismatch says how the file differs from the session's policy. It returns "" if they are the same, or if a person has
// rejected the change.
func (p *sessionPolicy) describeMismatch() string {
	const kept = "ebo's gate keeps this session to the policy that it had. "
	proposal := p.session.Proposal()
	switch {
	case p.session.Policy.Digest == "":
	case proposal != nil:
		return fmt.Sprintf("%s%s To accept that, read the file, and run 'ebo gate approve-tool %s --by human' yourself.", kept, proposal.Reason, proposal.ID)
	case p.file.err != nil:
		return fmt.Sprintf("%sThe file has changed, and a new session would deny every call: %s", kept, contracts.Clip(p.file.err.Error(), maxDetail))
	}
	return ""
}

// recordLastKnown records the file as the policy that the users of this working tree last knew of, and returns the previous one.
func (p *sessionPolicy) recordLastKnown(ctx context.Context) (earlier guarded.Pin, err error) {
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

// rules returns the rules of a pinned policy.
func (p *sessionPolicy) rules(ctx context.Context, pin guarded.Pin) (*guard.Rules, error) {
	if pin == p.file.Pin {
		return p.file.rules, p.file.err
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

// describeChange says in which rules the file differs from an earlier policy.
func (p *sessionPolicy) describeChange(ctx context.Context, earlier guarded.Pin) string {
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

// sessionVariable passes a guarded session's id to the commands of its agent, and so to any Claude Code that they start.
const sessionVariable = "EBO_GATE_SESSION"

// parent returns the id of the session whose agent has started this one, or "".
func (in *input) parent() string {
	id := os.Getenv(sessionVariable)
	_, err := ulid.ParseStrict(id)
	if err != nil || id == in.id() {
		return ""
	}
	return id
}
