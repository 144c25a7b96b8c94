package scrub

import (
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

const (
	// anyName is a person's name where the syntax says where it ends, and fullName one that has only its capitals to show it.
	anyName  = `(\pL[\pL\pM\d.'’_-]*(?: \pL[\pL\pM.'’-]*){0,4})`
	namePart = `(?:[dl]['’])?\p{Lu}[\pL\pM'’-]*[\p{Ll}\pM]`
	fullName = `(` + namePart + `(?: (?:\p{Lu}\.|van|von|de[lnr]?|d[aio]s?|la|` + namePart + `)){0,2} ` + namePart + `)`
	login    = `([A-Za-z\d][\w-]*[A-Za-z\d])`
	lineEnds = `[ \t]*(?:\r?\n|\\n|$)`
)

// people are the settings in which git, gh and a project's files name somebody.
var people = []setting{
	// A commit's header and trailers, also as plumbing and patches have them.
	shows(User, "author:|committer:|commit:|tagger:|from:|-by:", `(?i:author|committer|commit|tagger|from|-by):[ \t]+"?`+anyName+`"? *[<\[(][^\s<>]*[@*]`, isSomebody),
	shows(User, "author:|committer:|-by:|maintainer:", `(?:Author|Committer|-[Bb]y|Maintainer):[ \t]+`+anyName+lineEnds, isSomebody),
	shows(User, "author |committer |tagger ", `(?:author|committer|tagger) `+anyName+`(?: <[^\s<>]*> \d|\r?\n(?:author|committer)-mail)`, isSomebody),
	shows(User, "author|maintainer|owner|reviewer|assignee", `(?i:author|maintainer|owner|reviewer|assignee)s?(?:_?[nN]ame)?(?:__|\*\*)?["']? ?[:=](?:\*\*)? ?[\["']{0,2}`+fullName, isSomebody),
	shows(User, "@author ", `@author `+fullName, isSomebody),
	shows(User, "copyright ", `(?i:copyright (?:\(c\) |© )?)\d{4}(?:[-–]\w+)?,? `+fullName, isSomebody),
	// git's settings.
	shows(User, "user.name|[user]", `user\.name(?:=`+anyName+lineEnds+`|[ =]\\?["']`+anyName+`\\?["']| `+fullName+`)|\[user\]\s+(?:\w+ = .*\s+){0,3}?name ?= ?"?`+anyName, isSomebody),
	shows(User, "git user: |_author_name=|_committer_name=|--author", `(?:Git user: |_(?:AUTHOR|COMMITTER)_NAME=["']|--author[= ]["'])`+anyName+`|(?:_NAME=|--author=)`+login, isSomebody),
	// git blame and git shortlog.
	shows(User, " (|\t(", `[ \t]\( *`+anyName+`\s+(?:\d{4}-\d\d-\d\d|\d+ \w+ ago|\d{10} [+-]\d{4})[^()\n]{0,30}\s\d+\)`, isSomebody),
	// GitHub's accounts.
	shows(User, `"login"|"author"`, `"(?:login|author)": ?"(?:`+login+`|`+fullName+`)"`, isSomebody),
	shows(User, "login:", `login:`+login+`[ \]]`, isInGoMap),
	shows(User, "merge pull request #", `Merge pull request #\d+ from `+login+`/`, isSomebody),
	shows(User, "logged in ", `Logged in (?:to \S+ (?:account|as)|as) @?`+login+`(?: \(|`+lineEnds+`)`, followsCheckMark),
	shows(User, "hi |welcome to gitlab", `Hi `+login+`! You've successfully authenticated|Welcome to GitLab, @`+login+`!`, isSomebody),
	shows(User, " by @|thanks @|cc @", `(?i: by|thanks|cc) @`+login+`(?:[\s,!)]|\.\s|\.?$)`, isSomebody),
}

func isInGoMap(before, text string) bool {
	return strings.Contains(before[max(len(before)-80, 0):], "map[") && isSomebody(before, text)
}

func followsCheckMark(before, text string) bool {
	return strings.HasSuffix(before, "✓ ") && isSomebody(before, text)
}

var (
	// nameAndAddress ends where an e-mail address starts.
	nameAndAddress = lazy(fullName + `"? [<(]$`)
	noReply        = lazy(`(?:^|[^\w-])` + login + `$`)
	// nameField is the name in an object of GitHub's API, which also has a login or an address.
	nameField = lazy(`"name": ?"` + anyName + `"`)
	// accountList is a line of 'gh pr view', and listed one of its entries.
	accountList = lazy(`^(?:author|assignees|reviewers):\t.+`)
	listed      = lazy(`(?:\t|, )` + login + `(?: \(` + fullName + `\))?`)
)

// findPeople finds the names that no one anchor leads to.
func findPeople(spans []span, text string) []span {
	add := func(offset int, match []int) {
		if match != nil && match[2] >= 0 && isSomebody("", text[offset+match[2]:offset+match[3]]) {
			spans = append(spans, span{start: offset + match[2], end: offset + match[3], kind: User})
		}
	}
	for i := range ascii.Places(text, "@") {
		address := userBefore(text, i)
		if c := ascii.At(text, address-1); address < i && (c == '<' || c == '(') {
			from := max(address-80, 0)
			add(from, nameAndAddress().FindStringSubmatchIndex(text[from:address]))
		}
		if strings.HasPrefix(text[i:], "@users.noreply.") {
			add(address, noReply().FindStringSubmatchIndex(text[address:i]))
		}
	}
	for _, field := range []string{`"login":`, `"email":`, `"username":`} {
		for i := range ascii.Places(text, field) {
			from := insideObject.Start(text, i, 1500)
			add(from, nameField().FindStringSubmatchIndex(text[from:insideObject.End(ascii.Window(text, 0, i+1500), i)]))
		}
	}
	for _, field := range []string{"author:\t", "assignees:\t", "reviewers:\t"} {
		for i := range ascii.Places(text, field) {
			for _, match := range listed().FindAllStringSubmatchIndex(accountList().FindString(ascii.Window(text, i, 400)), -1) {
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

// learnOwners learns whose repositories the remotes are.
func (s *Scrubber) learnOwners(text string) {
	for _, host := range []string{"github.com", "gitlab.com", "bitbucket.org", "codeberg.org"} {
		for i := range ascii.Places(text, host) {
			if !remoteStart().MatchString(text[max(i-24, 0):i]) {
				continue
			}
			if match := remoteOwner().FindStringSubmatch(ascii.Window(text, i+len(host), 160)); match != nil && isSomebody("", match[1]) {
				s.names.add(name{text: ascii.Fold(match[1]), before: "/", kind: User})
			}
		}
	}
}

var insideObject = ascii.AllBut("{}")
