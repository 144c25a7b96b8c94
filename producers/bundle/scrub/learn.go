package scrub

import (
	"iter"
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/export"
	"github.com/ebo/ebo/contracts/parse/ascii"
	"github.com/ebo/ebo/contracts/parse/secrets"
)

const (
	// maxLearnt is how many spellings of values a scrubber learns. Each costs a pass over every text.
	maxLearnt = 2000
	// maxLearntLength is the size of the longest value that is learnt.
	maxLearntLength = 1 << 10
)

// Machine is what identifies the machine that exports.
type Machine struct {
	Home, User, Host string
	// Environment has a NAME=value for each variable.
	Environment []string
}

// ThisMachine describes the machine that the program runs on.
func ThisMachine() Machine {
	m := Machine{Environment: os.Environ()}
	m.Home, _ = os.UserHomeDir()
	m.Host, _ = os.Hostname()
	if current, err := user.Current(); err == nil {
		m.User = current.Username[strings.LastIndexByte(current.Username, '\\')+1:]
	}
	return m
}

// SecretsOnly returns a machine with nothing but the variables that are named as
// credentials. Use it for output that should be the same on every machine.
func (m Machine) SecretsOnly() Machine {
	return Machine{Environment: slices.DeleteFunc(slices.Clone(m.Environment), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return !secrets.NamesSecret(name, value)
	})}
}

var (
	// ordinaryVariable matches the variables that every session has, and those that choose a model.
	ordinaryVariable = lazy(`^(TERM|COLORTERM|LANG|LANGUAGE|LC_|TZ$|XDG_|EBO_(TASK|CONDITION|TRIAL)$|GITHUB_(WORKFLOW|JOB|REF|EVENT)|npm_)|MODEL`)
	secretVariable   = lazy(`(?i)KEY|TOKEN|SECRET|PASS|CREDENTIAL`)
	// userOrHostOutput matches the user or the host in the output of env, id and uname.
	userOrHostOutput = lazy(`(?m)(?:\b(?:USER|LOGNAME|USERNAME)="?|\buid=\d+\()([\w.-]+)|` +
		`(?:\b(?:HOSTNAME|COMPUTERNAME)="?([\w.-]+)|^(?:Linux|Darwin) ([\w.-]+) \d+\.\d)`)
)

func (s *Scrubber) learnMachine(m Machine) {
	if len(m.Home) > len("/tmp") {
		s.homes = []string{m.Home}
	}
	s.LearnName(User, m.User)
	s.LearnName(Host, m.Host)
	for _, variable := range m.Environment {
		name, value, _ := strings.Cut(variable, "=")
		switch {
		case name == "USER" || name == "LOGNAME" || name == "USERNAME":
			s.LearnName(User, value)
		case name == "HOSTNAME":
			s.LearnName(Host, value)
		case ordinaryVariable().MatchString(name) || filepath.IsAbs(value) || len(value) < minDistinctiveLength:
		case secretVariable().MatchString(name):
			s.learnValue(Environment, value)
		case len(value) >= 12 && len(value) <= maxLearntLength && !ulid().MatchString(value):
			s.envValues = append(s.envValues, spellingsOf(value, Environment)...)
		}
	}
}

func (s *Scrubber) learnValue(kind Kind, value string) {
	if len(s.learntValues) >= maxLearnt || len(value) > maxLearntLength {
		return
	}
	if !slices.ContainsFunc(s.learntValues, func(n spelling) bool { return n.text == ascii.Fold(value) }) {
		s.learntValues = append(s.learntValues, spellingsOf(value, kind)...)
	}
}

// Learn remembers the secrets, users and hosts that a text reveals. They are then removed from
// other texts too, as when an agent repeats a password that it has read.
func (s *Scrubber) Learn(text string) {
	if text == "" {
		return
	}
	s.learn(text)
	// A tool's arguments, and much output, are JSON with JSON in it.
	if strings.Contains(text, `\"`) || strings.Contains(text, `\n`) && strings.HasPrefix(text, "{") {
		plain, _ := secrets.Unescape(text)
		s.learn(plain)
	}
}

func (s *Scrubber) learn(text string) {
	t := ascii.NewText(text)
	s.learnSecrets(t)
	s.learnNames(t)
}

func (s *Scrubber) learnNames(t *ascii.Text) {
	text := t.Plain
	s.learnOwners(t)
	named := s.identities.in(t)
	for _, sp := range slices.Concat(named.byRules, s.findHomes(nil, t), named.hosts, named.people) {
		switch {
		case sp.kind == Home && !wordChars[text[sp.start]]:
			s.LearnName(User, sp.detail)
		case sp.kind == User || sp.kind == Host:
			s.LearnName(sp.kind, text[sp.start:sp.end])
		}
	}
	if !slices.ContainsFunc([]string{"USER", "NAME=", "uid=", "Linux ", "Darwin "}, func(hint string) bool { return t.MayHave(hint) && strings.Contains(text, hint) }) {
		return
	}
	for _, match := range userOrHostOutput().FindAllStringSubmatch(text, -1) {
		s.LearnName(User, match[1])
		s.LearnName(Host, match[2]+match[3])
	}
}

func (s *Scrubber) learnSecrets(t *ascii.Text) {
	text, found := t.Plain, s.credentials.in(t)
	for _, f := range found.byFormat {
		// A value with a provider's format is found without any context, so it need not be learnt.
		if value := text[f.Start:f.End]; len(value) >= minDistinctiveLength && len(secrets.ByFormat(ascii.NewText(value))) == 0 {
			s.learnValue(Secret, value)
		}
	}
	for _, f := range found.byContext {
		s.learnSecret(text[f.Start:f.End])
	}
}

// learnSecret remembers a value. If the value is base64, as in a Kubernetes Secret, it also remembers the decoded text.
func (s *Scrubber) learnSecret(value string) {
	for _, form := range []string{value, strings.TrimSpace(secrets.FromBase64(strings.TrimRight(value, "=")))} {
		if secrets.IsDistinctive(form) && !markerPattern().MatchString(form) {
			s.learnValue(Secret, form)
		}
	}
}

// maxCalls bounds the calls that await their results.
const maxCalls = 1000

// LearnEvent is [Scrubber.Learn] for an event. Call it for the events of an attempt in
// order, as it reads a call's output together with its command.
func (s *Scrubber) LearnEvent(e *contracts.Event) {
	for _, id := range []string{e.Agent, e.NativeID, e.NativeParent, e.Call, e.Child} {
		s.ID(id)
	}
	for _, text := range []string{e.Text, e.Command, e.Path} {
		s.Learn(text)
	}
	for _, c := range e.Changes {
		s.Learn(c.Removed)
		s.Learn(c.Added)
	}
	if len(s.commands) >= maxCalls {
		clear(s.commands)
	}
	switch {
	case e.Kind == contracts.KindCall && e.Action == contracts.ActionRead && e.Command == "":
		s.commands[e.ID] = "cat " + e.Path
	case e.Kind == contracts.KindCall && e.Command != "":
		s.commands[e.ID] = e.Command
	case e.Kind == contracts.KindResult && s.commands[e.Parent] != "":
		s.LearnOutput(s.commands[e.Parent], e.Text)
		delete(s.commands, e.Parent)
	}
}

// LearnOutput learns the secrets and names that a command prints without a label.
func (s *Scrubber) LearnOutput(command, output string) {
	output = withoutColours(output)
	for _, f := range secrets.ByCommand(command, output) {
		value := output[f.Start:f.End]
		s.learnSecret(value)
		if len(s.printedSecrets) < maxLearnt {
			s.printedSecrets[value] = true
		}
	}
	s.learnPrintedNames(command, output)
}

// LearnAttempt learns from the whole texts and the events of one attempt.
func (s *Scrubber) LearnAttempt(pieces iter.Seq2[export.Piece, error]) error {
	for piece, err := range pieces {
		switch {
		case err != nil:
			return err
		case piece.FullText != nil:
			s.Learn(piece.FullText.Text)
		case piece.Event != nil:
			s.LearnEvent(&piece.Event.Event)
		}
	}
	return nil
}
