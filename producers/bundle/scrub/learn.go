package scrub

import (
	"os"
	"os/user"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/ascii"
)

// How many names, and spellings of values, a scrubber learns. Each costs a pass over every text.
const (
	maxNames = 200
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

var (
	// common names belong to nobody, and are words that a text needs.
	common = strings.Fields(`root user users admin administrator dev developer test tester guest default public shared home local localhost
		ubuntu debian centos fedora alpine linux windows node app runner build builder agent worker sandbox workspace work project projects
		vscode codespace docker git www web server host main master demo example data code name username you your yourname foo bar
		claude codex cursor deepseek openhands harbor python java index src api unknown
		nobody daemon staff wheel www-data postgres mysql redis nginx usb cdrom`)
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

// LearnName has the name of a user or a host removed wherever it stands as a word.
func (s *Scrubber) LearnName(kind Kind, name string) {
	n := needle{text: ascii.Fold(strings.TrimSpace(name)), kind: kind}
	if len(n.text) < 3 || len(n.text) > 100 || len(s.names) >= maxNames || strings.ContainsAny(n.text, "\n*[") || slices.Contains(common, n.text) || slices.Contains(s.names, n) {
		return
	}
	if s.names = append(s.names, n); kind == Host {
		short, _, _ := strings.Cut(n.text, ".")
		if strings.Trim(short, ascii.Digits) != "" {
			s.LearnName(Host, short)
		}
	}
}

// Learn reads a text for what it shows to be a secret, a user or a host. Those are then also
// removed where nothing shows it, as when an agent repeats a password that it has read.
func (s *Scrubber) Learn(text string) {
	for _, sp := range findSettings(findHosts(s.findHomes(findCredentials(nil, text), text), text), text, ascii.Fold(text)) {
		switch value := text[sp.start:sp.end]; {
		case sp.kind == Home && !wordChars[text[sp.start]]:
			s.LearnName(User, sp.detail)
		case sp.kind == User || sp.kind == Host:
			s.LearnName(sp.kind, value)
		case sp.detail == named && !isMixed("", value): // it may be a word that other texts need
		case sp.kind == Secret && len(value) >= distinctive && len(findCredentials(nil, value)) == 0:
			s.learnValue(Secret, value)
		}
	}
	if !slices.ContainsFunc([]string{"USER", "NAME=", "uid=", "Linux ", "Darwin "}, func(hint string) bool { return strings.Contains(text, hint) }) {
		return
	}
	for _, match := range naming().FindAllStringSubmatch(text, maxNames) {
		s.LearnName(User, match[1])
		s.LearnName(Host, match[2]+match[3])
	}
}

func findNames(spans []span, folded string, names []needle) []span {
	for _, n := range names {
		for start := range ascii.Places(folded, n.text) {
			if end := start + len(n.text); !alnum[ascii.At(folded, start-1)] && !alnum[ascii.At(folded, end)] {
				spans = append(spans, span{start: start, end: end, kind: n.kind})
			}
		}
	}
	return spans
}
