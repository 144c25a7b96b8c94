package scrub

import (
	"encoding/base64"
	"fmt"
	"html"
	"math/rand/v2"
	"net/url"
	"regexp"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/ascii"
)

var machine = Machine{
	Home: "/srv/people/mlopez", User: "mlopez", Host: "tundra.example.net",
	Environment: []string{"DEPLOY_TOKEN=plain-words", "REGION=north-of-the-wall", "SHELL=/usr/bin/bash", "ANTHROPIC_MODEL=claude-opus-4-5"},
}

var pseudonyms = regexp.MustCompile(`:[0-9a-f]{6}\]|-[0-9a-f]{12}\b`)

func withoutDigits(text string) string {
	return pseudonyms.ReplaceAllStringFunc(text, func(found string) string { return strings.Trim(found[len(found)-1:], ascii.Digits+"abcdef") })
}

// The examples of AWS's manual, which rule sets let pass.
const (
	exampleID  = "AKIA" + "IOSFODNN7EXAMPLE"
	exampleKey = "wJalrXUtnFEMI/K7MDENG/" + "bPxRfiCYEXAMPLEKEY"
)

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"use " + exampleID + ".":                          "use [secret:aws-access-key-id].",
		"Bash" + exampleID:                                "[secret:opaque]",
		"it is " + exampleKey + ", I think":               "it is [secret:opaque], I think",
		"cat /tmp/" + exampleKey + "/notes":               "cat /tmp/[secret:opaque]/notes",
		"sid SK" + strings.Repeat("0a1b", 8):              "sid [secret:twilio-key]",
		`{"password": "swordfish"}`:                       `{"password": "[secret:named]"}`,
		`{\"db_pass\":\"swordfish\"}`:                     `{\"db_pass\":\"[secret:named]\"}`,
		"?k=%41KIAIOSFODNN7%45XAMPLE&x":                   "?k=[secret:aws-access-key-id]&x",
		"AKIA\x1b[01;31mIOSFODNN7EXAMPLE\x1b[m":           "[secret:aws-access-key-id]",
		"PAGER=less -R\nDEBUG=1\nlower=case":              "PAGER=[env]\nDEBUG=1\nlower=case",
		`run with DB_NAME="my shop" make`:                 `run with DB_NAME="[env]" make`,
		`{"env": {"DB_HOST": "pg7"}}`:                     `{"env": {"DB_HOST": "[env]"}}`,
		"plain-words, north-of-the-wall":                  "[env], [env]",
		"mail <ana.b+x@mail.example.org>.":                "mail <[email]>.",
		"to ana%40example.org":                            "to [email]",
		"josé@bücher.example":                             "[email]",
		"/home/ana/shop/a.go and /Users/Bo":               "[home]/shop/a.go and [home]",
		`C:\Users\Ana Diaz\shop`:                          `C:[home]\shop`,
		"__home__ana__data":                               "_[home]__data",
		"projects/-home-ana-shop/x":                       "projects/[home]-shop/x",
		"/srv/people/mlopez/x /root/.ssh":                 "[home]/x [home]/.ssh",
		"MLopez on tundra":                                "[user] on [host]",
		"ana@box7:~/shop$ ls":                             "[user]@[host]:~/shop$ ls",
		"ssh -v ana@box7 true":                            "ssh -v [user]@[host] true",
		"curl http://wiki.corp/a db-7.internal":           "curl http://[host]/a [host]",
		"![](data:image/png;base64,AAAA+b/c=) x":          "![]([image]) x",
		"iVBORw0KGgoAAAANSUhEUgAAAAEAAAAB":                "[image]",
		"x " + strings.Repeat("QUJD0123", 40):             "x [encoded]",
		"<think>\nhm, no\n</think>\nDone.":                "[reasoning]\nDone.",
		"session 5b0c7d52-3e1a-4c8f-9d26-71f4a0be93c1 ok": "session id ok",
		"got AKIAIOSF\n…\n7EXAMPLE as the key\nnext":      "got \n…\n\nnext",
		"write to ana.di…":                                "write to …",
	} {
		s := New(Options{Machine: machine})
		got := s.Text(text)
		if withoutDigits(got) != want {
			t.Errorf("%q\n gives %q\n  want %q", text, got, want)
		}
		if kind := s.Scan(got); kind != "" || len(s.Removed()) == 0 {
			t.Errorf("%q: the scan finds %q, and the counts are %v", got, kind, s.Removed())
		}
	}
}

func TestAValueIsFoundByItsContext(t *testing.T) {
	for value, texts := range map[string][]string{
		"chocolate": {"db:\n  password: §\n", "password = §", "smtp_pass=§"},
		"marmalade": {
			"password: §", "db_password=§&a", "run --password § now", `"passphrase": "a b c d e §"`, "ALTER USER a IDENTIFIED BY '§';", "WITH PASSWORD '§'", "echo § | sudo -S ls",
			"sk-test-made-up-§-1", "ENV DB_NAME §", "set -gx DB_NAME §", `$env:DB = "§"`, `os.environ["DB"] = '§'`, "environment:\n  DB_NAME: §\n", "{ DB_NAME: '§', A: 1 }",
			"https_proxy=http://§:3128", `c:\users\§\a`, `\\wsl$\Ubuntu\home\§`, "/data/home/§/a", "/Volumes/Disk/Users/§", ".cursor/projects/Users-§-Desktop",
			"-rw-r--r--@ 1 § staff 12 a", "cd ~§/a", "/tmp/pytest-of-§/a", "/run/media/§/a", "Author: Ana § <a@b.org>", "[user]\n\tname = Ana §\n", `git config user.name "§"`,
			"Static hostname: §", "ana@§ MINGW64 ~", "scp a ana@§:b", "§&#64;example.org",
			"<THINK>§</THINK>", "<thought>§</thought>", "It is §.\n</think>\nDone.", "<|channel|>analysis<|message|>§<|end|>", `{"type":"thinking","thinking":"so §"}`,
			`{\"reasoning_content\": \"so §\"}`, "data:image/svg+xml;utf8,<svg><text>§</text></svg>",
		},
		"marma42lade": {
			"machine a login b password §", "requirepass §", "Bearer §", "--token §", "?a=1&sig=§", "define('DB_PASSWORD', '§');", `<add key="ApiKey" value="§"/>`, "| password | § |",
		},
		"10.2.3.4":     {"inet §/24", "http://§:80/"},
		"203.0.113.77": {"from §."},
	} {
		for _, text := range texts {
			s := New(Options{})
			if got := s.Text(strings.ReplaceAll(text, "§", value)); strings.Contains(got, value) || got == "[removed]" || s.Scan(got) != "" {
				t.Errorf("%q gives %q", text, got)
			}
		}
	}
}

func TestOrdinaryTextStays(t *testing.T) {
	s := New(Options{Machine: machine})
	for _, text := range []string{
		"go test ./... -run TestAReplayWithoutTheFilesGivesTheSameAnswers > /dev/null",
		"+@pytest.mark.skip\n+def test_add(self):", `"x\n@app.route"`, "npm i left-pad@1.3.0 @types/node",
		"src/pages/home/index.tsx", "https://example.org/home/about", "</root>", "settings.local.json", "self.local = 1",
		"commit 9fceb02d0ae598e95dc970b74767f19372d61af8", "attempts/3EC8QK67Y7X0B5M2N8P4R6T9VW/events.jsonl",
		"CGO_ENABLED=0 X=$HOME", "if A==B", "max_tokens: 4096", "token = lexer.next()", "claude-opus-4-5 /usr/bin/bash",
		"src/main/java/org/example/OrderServiceIntegrationTest.java", "Qwen/Qwen3-Coder-480B-A35B-Instruct", "Loading… 100%", "use a <think> tag",
		"    12→@pytest.fixture", "end it with </think>", `"thinking": "enabled"`, "-rw-r--r-- 1 root root 12 a", "Chrome/120.0.0.0 git 1.8.3.1 on 127.0.0.1",
		"password: string;", "login(password=password)", "password = form.cleaned", "--password $DB_PASS", "a task-runner-with-a-long-name", "a basic example",
		"['old_password', 'new_password1']", "let ALL_THEMES: Record<string, Theme>", "static/media/logo/a.png",
	} {
		if got := s.Text(text); got != text {
			t.Errorf("%q became %q", text, got)
		}
	}
}

func TestACommandKeepsAllButTheValue(t *testing.T) {
	if got := New(Options{}).Command("GOOS=plan9 go vet ./..."); got != "GOOS=[env] go vet ./..." {
		t.Error(got)
	}
}

func TestWhatAChildLearnsStaysWithIt(t *testing.T) {
	parent := New(Options{})
	s := parent.Child()
	s.Learn("DB_PASSWORD=tr0ub4dor3x\n/home/ingrid/a\nuid=501(okafor)\nLinux fjord 6.1.0\ndrwxr-xr-x 2 bo7 bo7")
	const text = "tr0ub4dor3x by Ingrid, bo7 and okafor on fjord, for toolu_7 and agent-a05e50234e"
	id := s.ID("a05e50234e")
	if got := s.Text(text); withoutDigits(got) != "[secret:known] by [user], [user] and [user] on [host], for toolu_7 and agent-id" || !strings.HasSuffix(got, id) {
		t.Error(got)
	}
	if got := parent.Text(text); got != text || parent.Removed()["user-name"] != 3 {
		t.Error(got, parent.Removed())
	}
}

func TestDifferentNamesStayDifferent(t *testing.T) {
	if got := New(Options{Machine: machine}).Name("north-of-the-wall"); got != "north-of-the-wall" {
		t.Errorf("a name that a variable also has became %s", got)
	}
	s, seen := New(Options{Salt: "s"}), map[string]bool{}
	for _, name := range []string{"/home/ana/shop", "/home/bo/shop", "a@example.org", "b@example.org", "AKIAAAAABBBBCCCCDDD2", "AKIAAAAABBBBCCCCDDD3"} {
		got := s.Name(name)
		if got == name || seen[got] || got != s.Name(name) || got == New(Options{Salt: "t"}).Name(name) {
			t.Errorf("%s became %s", name, got)
		}
		seen[got] = true
	}
}

// Every encoding of a value, at any place in any text, and wherever an earlier or a later cut falls.
func TestNoSpellingOfAValueIsLeft(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	quoted := func(text string) string { data, _ := json.Marshal(text); return string(data) }
	encodings := []func(string) string{
		func(v string) string { return v }, quoted, func(v string) string { return quoted(quoted(v)) }, url.QueryEscape, url.PathEscape, strings.ToUpper,
		func(v string) string { return url.QueryEscape(quoted(v)) },
		func(v string) (escaped string) {
			for _, r := range v {
				escaped += fmt.Sprintf(`\u%04X`, r)
			}
			return escaped
		},
		func(v string) string {
			return base64.StdEncoding.EncodeToString([]byte("\x00\xff\xfe"[:random.IntN(3)] + v + "\xff"))
		},
		func(v string) string { return base64.RawURLEncoding.EncodeToString([]byte("u:" + v)) },
		html.EscapeString, strings.NewReplacer(" ", `\ `, "&", `\&`, `"`, `\"`).Replace,
		func(v string) string { return strings.Join(strings.Split(v, ""), "\x00") },
		func(v string) string {
			encoded := base64.StdEncoding.EncodeToString([]byte(strings.Repeat("a ", 27) + v))
			return encoded[:76] + "\n" + encoded[76:]
		},
	}
	words := strings.Fields(`the a "b" 100% \n = KEY= [secret:jwt] /home/x … é @ : { } -`)
	filler := func(n int) (text string) {
		for range random.IntN(n) {
			text += words[random.IntN(len(words))] + " \n"[random.IntN(8)/7:][:1]
		}
		return text
	}
	for range 1500 {
		value := []string{`blue "heron"/lake & co`, "zürich-quokka", "marmot", "first line of it\nsecond one as well"}[random.IntN(4)]
		encoded := encodings[random.IntN(len(encodings))](value)
		text := filler(30) + encoded + " " + filler(30)
		if encoded == value && random.IntN(2) == 0 {
			text = contracts.ClipMiddle(text, 16+random.IntN(len(text)))
		}
		limit := 1 + random.IntN(200)
		s := New(Options{Values: []string{value}, MaxString: limit})
		got := s.Text(text)
		if len(got) > limit || s.Scan(got) != "" || s.Scan(filler(9)+encoded) == "" {
			t.Fatalf("%q gives %q, in which the scan finds %q", text, got, s.Scan(got))
		}
		for i := 0; i+5 <= len(encoded); i++ {
			if strings.Contains(got, encoded[i:i+5]) {
				t.Fatalf("%q gives %q, which has %q", text, got, encoded[i:i+5])
			}
		}
	}
}

func TestJSONKeepsItsShape(t *testing.T) {
	got, err := New(Options{}).JSON([]byte(`{"a":[1,"/home/ana/x"],"password":"swordfish"} {"b":null}`))
	if want := `{"a":[1,"[home]/x"],"password":"[secret:named]"}` + "\n" + `{"b":null}` + "\n"; err != nil || withoutDigits(string(got)) != want {
		t.Error(string(got), err)
	}
}
