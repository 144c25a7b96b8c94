package scrub

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

const (
	// anyName matches a person's name where the surrounding syntax shows where it ends. fullName matches a name by its capitals alone.
	anyName  = `(\pL[\pL\pM\d.'’_-]*(?: \pL[\pL\pM.'’-]*){0,4})`
	namePart = `(?:[dl]['’])?\p{Lu}[\pL\pM'’-]*[\p{Ll}\pM]`
	fullName = `(` + namePart + `(?: (?:\p{Lu}\.|van|von|de[lnr]?|d[aio]s?|la|` + namePart + `)){0,2} ` + namePart + `)`
	login    = `([A-Za-z\d][\w-]*[A-Za-z\d])`
	lineEnds = `[ \t]*(?:\r?\n|\\n|$)`
)

// personRules match the places where git, gh and a project's files name a person.
var personRules = []contextRule{
	// A commit's header and trailers, also as plumbing and patches have them.
	newRule(User, "author:|committer:|commit:|tagger:|from:|-by:",
		`(?i:author|committer|commit|tagger|from|-by):[ \t]+"?`+anyName+`"? *[<\[(][^\s<>]*[@*]`, isPersonName),
	newRule(User, "author:|committer:|-by:|maintainer:", `(?:Author|Committer|-[Bb]y|Maintainer):[ \t]+`+anyName+lineEnds, isPersonName),
	newRule(User, "author |committer |tagger ", `(?:author|committer|tagger) `+anyName+`(?: <[^\s<>]*> \d|\r?\n(?:author|committer)-mail)`, isPersonName),
	newRule(User, "author|maintainer|owner|reviewer|assignee",
		`(?i:author|maintainer|owner|reviewer|assignee)s?(?:_?[nN]ame)?(?:__|\*\*)?["']? ?[:=](?:\*\*)? ?[\["']{0,2}`+fullName, isPersonName),
	newRule(User, "@author ", `@author `+fullName, isPersonName),
	newRule(User, "copyright ", `(?i:copyright (?:\(c\) |© )?)\d{4}(?:[-–]\w+)?,? `+fullName, isPersonName),
	// git's settings.
	newRule(User, "user.name|[user]",
		`user\.name(?:=`+anyName+lineEnds+`|[ =]\\?["']`+anyName+`\\?["']| `+fullName+`)|`+
			`\[user\]\s+(?:\w+ = .*\s+){0,3}?name ?= ?"?`+anyName, isPersonName),
	newRule(User, "git user: |_author_name=|_committer_name=|--author",
		`(?:Git user: |_(?:AUTHOR|COMMITTER)_NAME=["']|--author[= ]["'])`+anyName+`|(?:_NAME=|--author=)`+login, isPersonName),
	// git blame and git shortlog.
	newRule(User, " (|\t(", `[ \t]\( *`+anyName+`\s+(?:\d{4}-\d\d-\d\d|\d+ \w+ ago|\d{10} [+-]\d{4})[^()\n]{0,30}\s\d+\)`, isPersonName).
		onlyIf(closesAfterDigit),
	// GitHub's accounts.
	newRule(User, `"login"|"author"`, `"(?:login|author)": ?"(?:`+login+`|`+fullName+`)"`, isPersonName),
	newRule(User, "login:", `login:`+login+`[ \]]`, isInGoMap),
	newRule(User, "merge pull request #", `Merge pull request #\d+ from `+login+`/`, isPersonName),
	newRule(User, "logged in ", `Logged in (?:to \S+ (?:account|as)|as) @?`+login+`(?: \(|`+lineEnds+`)`, followsCheckMark),
	newRule(User, "hi |welcome to gitlab", `Hi `+login+`! You've successfully authenticated|Welcome to GitLab, @`+login+`!`, isPersonName),
	newRule(User, " by @|thanks @|cc @", `(?i: by|thanks|cc) @`+login+`(?:[\s,!)]|\.\s|\.?$)`, isPersonName),
}

func closesAfterDigit(_, rest string) bool {
	return ascii.At(rest, strings.IndexByte(rest, ')')-1)-'0' <= 9
}

func isInGoMap(before, text string) bool {
	return strings.Contains(before[max(len(before)-80, 0):], "map[") && isPersonName(before, text)
}

func followsCheckMark(before, text string) bool {
	return strings.HasSuffix(before, "✓ ") && isPersonName(before, text)
}

var (
	// nameAndAddress ends where an e-mail address starts.
	nameAndAddress = lazy(fullName + `"? [<(]$`)
	noReplyLogin   = lazy(`(?:^|[^\w-])` + login + `$`)
	// nameField is the name in an object of GitHub's API, which also has a login or an address.
	nameField = lazy(`"name": ?"` + anyName + `"`)
	// accountList matches a line of 'gh pr view' that lists accounts, and accountEntry one of its entries.
	accountList  = lazy(`^(?:author|assignees|reviewers):\t.+`)
	accountEntry = lazy(`(?:\t|, )` + login + `(?: \(` + fullName + `\))?`)
)

// findPeople finds the names that a contextRule cannot, because they lie before their anchor or in a list.
func findPeople(spans []span, t *ascii.Text) []span {
	text := t.Plain
	add := func(offset int, match []int) {
		if match != nil && match[2] >= 0 && isPersonName("", text[offset+match[2]:offset+match[3]]) {
			spans = append(spans, span{start: offset + match[2], end: offset + match[3], kind: User})
		}
	}
	for i := range ascii.Indexes(text, "@") {
		address := userBefore(text, i)
		if c := ascii.At(text, address-1); address < i && (c == '<' || c == '(') {
			from := max(address-80, 0)
			add(from, nameAndAddress().FindStringSubmatchIndex(text[from:address]))
		}
		if strings.HasPrefix(text[i:], "@users.noreply.") {
			add(address, noReplyLogin().FindStringSubmatchIndex(text[address:i]))
		}
	}
	for _, field := range []string{`"login":`, `"email":`, `"username":`} {
		for i := range t.Indexes(field) {
			from := insideObject.Start(text, i, 1500)
			to := insideObject.End(ascii.Window(text, 0, i+1500), i)
			add(from, nameField().FindStringSubmatchIndex(text[from:to]))
		}
	}
	for _, field := range []string{"author:\t", "assignees:\t", "reviewers:\t"} {
		for i := range t.Indexes(field) {
			for _, match := range accountEntry().FindAllStringSubmatchIndex(accountList().FindString(ascii.Window(text, i, 400)), -1) {
				add(i, match)
				add(i, match[2:])
			}
		}
	}
	return spans
}

var (
	// remoteStart is what git prints before a remote's host, and remoteOwner what follows that.
	remoteStart = lazy(`(?:(?:^|\n)(?:To|From) (?:https://|ssh://)?(?:git@)?|(?:\w\t|url = )(?:https://|ssh://git@|git@))$`)
	remoteOwner = lazy(`^[:/]` + login + `/[\w.-]+(?: \((?:fetch|push)\))?` + lineEnds)
)

// learnOwners learns the owners of the repositories that git prints as remotes.
func (s *Scrubber) learnOwners(t *ascii.Text) {
	text := t.Plain
	for _, host := range []string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org"} {
		for i := range t.Indexes(host) {
			if !remoteStart().MatchString(text[max(i-24, 0):i]) {
				continue
			}
			match := remoteOwner().FindStringSubmatch(ascii.Window(text, i+len(host), 160))
			if match != nil && isPersonName("", match[1]) {
				s.names.add(name{text: ascii.Fold(match[1]), followedBy: "/", kind: User})
			}
		}
	}
}

var insideObject = ascii.AllBut("{}")
