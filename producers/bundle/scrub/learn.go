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
	// maxKnown is how many spellings of values a scrubber learns. Each costs a pass over every text.
	maxKnown = 2000
	// longestKnown is the size of the longest value that is learnt.
	longestKnown = 1 << 10
)

// Machine is what identifies the machine that exports.
type Machine struct {
	Home, User, Host string
	// Environment has a NAME=value for each variable.
	Environment []string
}

// ThisMachine describes the one that the program runs on.
func ThisMachine() Machine {
	m := Machine{Environment: os.Environ()}
	m.Home, _ = os.UserHomeDir()
	m.Host, _ = os.Hostname()
	if current, err := user.Current(); err == nil {
		m.User = current.Username[strings.LastIndexByte(current.Username, '\\')+1:]
	}
	return m
}

// SecretsOnly keeps of a machine the variables that are named as credentials, for output that should be the same on any other.
func (m Machine) SecretsOnly() Machine {
	return Machine{Environment: slices.DeleteFunc(slices.Clone(m.Environment), func(variable string) bool {
		name, value, _ := strings.Cut(variable, "=")
		return !secrets.NamesSecret(name, value)
	})}
}

var (
	// ordinary variables are those of every session, and those that choose a model.
	ordinary = lazy(`^(TERM|COLORTERM|LANG|LANGUAGE|LC_|TZ$|XDG_|EBO_(TASK|CONDITION|TRIAL)$|GITHUB_(WORKFLOW|JOB|REF|EVENT)|npm_)|MODEL`)
	secretly = lazy(`(?i)KEY|TOKEN|SECRET|PASS|CREDENTIAL`)
	// naming matches what says who or where: env, id and uname.
	naming = lazy(`(?m)(?:\b(?:USER|LOGNAME|USERNAME)="?|\buid=\d+\()([\w.-]+)|(?:\b(?:HOSTNAME|COMPUTERNAME)="?([\w.-]+)|^(?:Linux|Darwin) ([\w.-]+) \d+\.\d)`)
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
		case ordinary().MatchString(name) || filepath.IsAbs(value) || len(value) < distinctive:
		case secretly().MatchString(name):
			s.learnValue(Environment, value)
		case len(value) >= 12 && len(value) <= longestKnown && !ulid().MatchString(value):
			s.ambient = append(s.ambient, spellings(value, Environment)...)
		}
	}
}

func (s *Scrubber) learnValue(kind Kind, value string) {
	if len(s.known) < maxKnown && len(value) <= longestKnown && !slices.ContainsFunc(s.known, func(n needle) bool { return n.text == ascii.Fold(value) }) {
		s.known = append(s.known, spellings(value, kind)...)
	}
}

// Learn reads a text for what it shows to be a secret, a user or a host. Those are then also
// removed where nothing shows it, as when an agent repeats a password that it has read.
func (s *Scrubber) Learn(text string) {
	if text == "" {
		return
	}
	s.learnSecrets(text)
	s.learnNames(text)
	// A tool's arguments, and much output, are JSON with JSON in it.
	if strings.Contains(text, `\"`) || strings.Contains(text, `\n`) && strings.HasPrefix(text, "{") {
		plain, _ := secrets.Unescape(text)
		s.learnSecrets(plain)
		s.learnNames(plain)
	}
}

func (s *Scrubber) learnNames(text string) {
	s.learnOwners(text)
	spans := findSettings(nil, named, text, ascii.Fold(text))
	for _, sp := range findPeople(findHosts(s.findHomes(spans, text), text), text) {
		switch {
		case sp.kind == Home && !wordChars[text[sp.start]]:
			s.LearnName(User, sp.detail)
		case sp.kind == User || sp.kind == Host:
			s.LearnName(sp.kind, text[sp.start:sp.end])
		}
	}
	if !slices.ContainsFunc([]string{"USER", "NAME=", "uid=", "Linux ", "Darwin "}, func(hint string) bool { return strings.Contains(text, hint) }) {
		return
	}
	for _, match := range naming().FindAllStringSubmatch(text, -1) {
		s.LearnName(User, match[1])
		s.LearnName(Host, match[2]+match[3])
	}
}

var named = slices.Concat(accounts, people)

func (s *Scrubber) learnSecrets(text string) {
	for _, f := range secrets.ByFormat(text) {
		// What has a provider's format is found wherever it stands.
		if value := text[f.Start:f.End]; len(value) >= distinctive && len(secrets.ByFormat(value)) == 0 {
			s.learnValue(Secret, value)
		}
	}
	for _, f := range secrets.ByPlace(text) {
		s.learnSecret(text[f.Start:f.End])
	}
}

// learnSecret also learns what a value encodes, as that of a Kubernetes Secret does.
func (s *Scrubber) learnSecret(value string) {
	for _, form := range []string{value, strings.TrimSpace(secrets.FromBase64(strings.TrimRight(value, "=")))} {
		if secrets.Distinctive(form) && !marker().MatchString(form) {
			s.learnValue(Secret, form)
		}
	}
}

// maxCalls bounds the calls that await their results.
const maxCalls = 1000

// LearnEvent is [Scrubber.Learn] for each event of an attempt, in their order. It also reads an output in the light of its command.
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

// LearnOutput learns the secrets and names that a command prints bare.
func (s *Scrubber) LearnOutput(command, output string) {
	output = colours().ReplaceAllString(output, "")
	for _, f := range secrets.Printed(command, output) {
		value := output[f.Start:f.End]
		s.learnSecret(value)
		if len(s.printed) < maxKnown {
			s.printed[value] = true
		}
	}
	s.learnPrinted(command, output)
}

// LearnAttempt learns from the whole texts and the events of one attempt.
func (s *Scrubber) LearnAttempt(pieces iter.Seq2[export.Piece, error]) error {
	for piece, err := range pieces {
		switch {
		case err != nil:
			return err
		case piece.Whole != nil:
			s.Learn(piece.Whole.Text)
		case piece.Event != nil:
			s.LearnEvent(&piece.Event.Event)
		}
	}
	return nil
}
