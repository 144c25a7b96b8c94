package repository

import (
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts"
)

// Each line is an attempt's folder, its evidence, and after => its repository. The evidence is a URL, "branch", "commit=N",
// "package=PATH" or "moved=URL".
var joinCases = map[string]string{
	"spellings of one remote": `
		/src/a git@example.com:acme/shop.git => acme/shop
		/src/b https://example.com/acme/shop/ => acme/shop
		/src/c ssh://git@ssh.example.com:443/acme/shop.git => acme/shop
		/src/d example.com-work:acme/shop => acme/shop
		/tmp example.com/acme/shop => acme/shop
		/src/e https://dev.example.org/acme/web/_git/site => acme/web/site
		/src/f git@ssh.dev.example.org:v3/acme/web/site => acme/web/site
		/src/g file:///srv/git/notes.git => /srv/git/notes`,
	"one name, different repositories": `
		/ana/cli branch git@example.com:acme/cli => example.com/acme/cli
		/bo/cli branch git@example.org:acme/cli => example.org/acme/cli
		/cy/cli branch git@example.com:other/cli => other/cli
		/di/cli branch => /di/cli
		/ed/cli branch => /ed/cli`,
	"general folders": `
		/home/ana branch git@example.com:ana/dotfiles => ana/dotfiles
		/home/ana branch =>
		/home/ana/notes => /home/ana/notes
		/tmp branch commit=1 git@example.com:acme/shop => acme/shop
		/tmp commit=1 =>
		/workspace branch =>
		C:/Users/bo =>
		study/task =>`,
	"a shared folder": `
		/src/x branch git@example.com:acme/shop => acme/shop
		/src/x => acme/shop
		/src/x/api => acme/shop
		/src/x/vendor/lib branch git@example.com:other/lib => other/lib
		/src/x/vendor/lib/doc => other/lib
		/src/xy => /src/xy`,
	"a folder that only holds clones": `
		/ana/src git@example.com:acme/shop => acme/shop
		/ana/src => /ana/src
		/ana/src/blog => /ana/src/blog`,
	"a folder that was used again": `
		/ci/job branch git@example.com:acme/shop => acme/shop
		/ci/job branch git@example.com:acme/blog => acme/blog
		/ci/job branch => /ci/job`,
	"a new owner and a new name": `
		/src/a branch git@example.com:acme/shop => acme/shop
		/src/a branch git@example.com:acme/shop => acme/shop
		/src/a branch git@example.com:ana/shop => acme/shop
		/src/b git@example.com:acme/old moved=git@example.com:acme/new => acme/new
		/src/c git@example.com:acme/old => acme/new`,
	"worktrees": `
		/src/shop => /src/shop
		/src/shop/.worktrees/ana/fix => /src/shop
		/src/shop/.tool/worktrees/fix/api => /src/shop
		/src/shop.worktrees/fix => /src/shop
		/home/ana/.tool/worktrees/blog/one => /home/ana/.tool/worktrees/blog
		/home/ana/.tool/worktrees/blog/two => /home/ana/.tool/worktrees/blog
		/home/ana/.worktrees/one => /home/ana/.worktrees/one
		/home/ana/workspaces/site/one branch git@example.com:acme/site => acme/site
		/home/ana/workspaces/site/two => acme/site
		/home/ana/workspaces/acme/one branch git@example.com:acme/one => acme/one
		/home/ana/workspaces/acme/two => /home/ana/workspaces/acme/two`,
	"import paths": `
		/src/a git@example.com:acme/shop => acme/shop
		/src/b package=example.com/acme/shop/v2/cart => acme/shop
		/src/c package=example.com/acme/shopping => /src/c
		/src/d package=example.com/acme/shop git@example.com:acme/blog => acme/blog`,
	"shared commits": `
		/src/a commit=1 git@example.com:acme/shop => acme/shop
		/src/b commit=1 commit=2 => acme/shop
		/src/c commit=2 => acme/shop
		/src/d commit=3 git@example.com:acme/starter => acme/starter
		/src/e commit=3 git@example.com:acme/blog => acme/blog
		/src/f commit=3 => /src/f`,
}

func parseOrigin(words []string) Origin {
	o := Origin{Folder: words[0]}
	for _, word := range words[1:] {
		switch key, value, _ := strings.Cut(word, "="); key {
		case "branch":
			o.OnBranch = true
		case "commit":
			n, _ := strconv.ParseUint(value, 10, 64)
			o.Commits = append(o.Commits, n)
		case "package":
			o.Package = value
		case "moved":
			o.MovedFrom, o.MovedTo = o.Remote, value
		default:
			o.Remote = word
		}
	}
	return o
}

func TestJoinInAnyOrder(t *testing.T) {
	for name, lines := range joinCases {
		t.Run(name, func(t *testing.T) {
			var origins []Origin
			want := map[uint64]string{}
			for line := range strings.Lines(strings.TrimSpace(lines)) {
				given, repository, _ := strings.Cut(line, "=>")
				o := parseOrigin(strings.Fields(given))
				origins, want[o.Clone()] = append(origins, o), strings.TrimSpace(repository)
			}
			for range 20 {
				rand.Shuffle(len(origins), func(i, j int) { origins[i], origins[j] = origins[j], origins[i] })
				names := Join(slices.Values(origins))
				for _, o := range origins {
					if got := names.Of(o.Clone()); got != want[o.Clone()] {
						t.Fatalf("%+v is in %q, want %q", o, got, want[o.Clone()])
					}
				}
			}
		})
	}
}

func TestOnlyCommitsOfTheAttemptsOwnFolderCount(t *testing.T) {
	for _, c := range []struct {
		commands []string
		want     int
	}{
		{[]string{"git log --oneline"}, 2},
		{[]string{"cd /src/shop && git log --oneline"}, 2},
		{[]string{"cd ../blog", "cd /src/shop", "git log --oneline"}, 2},
		{[]string{"cd ../blog && git log --oneline"}, 0},
		{[]string{"cd ../blog", "git log --oneline"}, 0},
		{[]string{"git -C /src/blog log --oneline"}, 0},
		{[]string{"cat notes.txt"}, 0},
	} {
		r := NewHistoryReader("/src/shop")
		for i, command := range c.commands {
			call := strconv.Itoa(i)
			r.Add(&contracts.Event{Kind: contracts.KindCall, Action: contracts.ActionShell, Call: call, Command: command})
			r.Add(&contracts.Event{Kind: contracts.KindResult, Call: call, Text: "1a2b3c4 (HEAD -> main) Round the total\n5d6e7f8 Add a cart\n"})
		}
		if len(r.Commits) != c.want {
			t.Errorf("%q shows %d commits, want %d", c.commands, len(r.Commits), c.want)
		}
	}
}

func BenchmarkJoin100000Attempts(b *testing.B) {
	var origins []Origin
	for i := range 100_000 {
		o := Origin{Folder: "/src/" + strconv.Itoa(i%5000), OnBranch: true, History: History{Commits: []uint64{uint64(i), uint64(i + 50)}}}
		if i%7 == 0 {
			o.Remote = "git@example.com:acme/" + strconv.Itoa(i%50)
		}
		origins = append(origins, o)
	}
	for b.Loop() {
		Join(slices.Values(origins))
	}
}
