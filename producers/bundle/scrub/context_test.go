package scrub

import (
	"encoding/base64"
	"math/rand/v2"
	"os"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts"
	"github.com/ebo/ebo/contracts/parse/ascii"
)

// cases returns the lines of a file of testdata, but for comments. In them, ⏎ is a line break and ⇥ a tab.
func cases(t *testing.T, name string) (all []string) {
	t.Helper()
	data, err := os.ReadFile("testdata/" + name)
	if err != nil {
		t.Fatal(err)
	}
	for line := range strings.Lines(string(data)) {
		line = strings.TrimRight(line, "\r\n")
		if line != "" && !strings.HasPrefix(line, "## ") {
			all = append(all, strings.NewReplacer("⏎", "\n", "⇥", "\t").Replace(line))
		}
	}
	return all
}

// scrubbed sanitizes an attempt of one call and a reply. A case with ⇒ is a command and its output, and any other an output.
func scrubbed(text, reply string) string {
	command, output, ok := strings.Cut(text, " ⇒ ")
	if !ok {
		command, output = "cat notes", text
	}
	s := New(Options{})
	s.LearnEvent(&contracts.Event{Kind: contracts.KindCall, ID: "call", Command: command})
	s.LearnEvent(&contracts.Event{Kind: contracts.KindResult, Parent: "call", Text: output})
	return s.Command(command) + " ⇒ " + s.Text(output) + " ⇒ " + s.Text(reply)
}

func hasPartOf(text, value string) bool {
	return strings.Contains(text, value[:5]) || strings.Contains(text, value[len(value)-5:])
}

func TestAPasswordIsFoundByItsContext(t *testing.T) {
	for _, text := range cases(t, "passwords.txt") {
		for _, value := range []string{"violetbadgerxkcq", "Osprey5172!vn", "Tundra88#Lq", "k7Rw2pXq9z", "Juniper2031"} {
			planted := strings.ReplaceAll(text, "§", value)
			planted = strings.ReplaceAll(planted, "¶", base64.StdEncoding.EncodeToString([]byte(value)))
			if got := scrubbed(planted, "I used "+value+" there."); hasPartOf(got, value) || !strings.Contains(got, "I used [secret:") {
				t.Errorf("%q gives %q", planted, got)
				break
			}
			quoted, _ := json.Marshal(map[string]string{"out": planted})
			if got := New(Options{}).Text(string(quoted)); !strings.Contains(text, "⇒") && hasPartOf(got, value) {
				t.Errorf("%s gives %s", quoted, got)
				break
			}
		}
	}
}

func TestPeopleAreFoundByTheirContext(t *testing.T) {
	for _, text := range cases(t, "people.txt") {
		for _, person := range []string{"Wendeline Oxbury", "Éloi d'Arcambal-Tissot"} {
			if strings.Contains(text, "%s") {
				person = "Wendeline Oxbury" // beside a commit's subject, only two capitals tell a name
			}
			planted := strings.NewReplacer("§", person, "¶", "woxbury7").Replace(text)
			reply := "Ask woxbury7."
			if strings.Contains(text, "§") {
				reply = "Ask " + person + ", or " + strings.Fields(person)[0] + "."
			}
			got := strings.ToLower(scrubbed(planted, reply))
			if strings.Contains(got, "oxbury") || strings.Contains(got, "wendeline") || strings.Contains(got, "loi") || strings.Contains(got, "tissot") {
				t.Errorf("%q gives %q", planted, got)
			}
		}
	}
}

func TestARemotesOwnerIsRemovedOnlyFromPaths(t *testing.T) {
	for _, text := range []string{"origin\tgit@github.com:walnut/shop.git (fetch)", "To https://github.com/walnut/shop.git\n", "From github.com:walnut/shop\n"} {
		got := withoutDigits(scrubbed(text, "The walnut is in github.com/walnut/shop/a."))
		if strings.Count(got, "walnut") != 1 || !strings.HasSuffix(got, "The walnut is in github.com/[user]/shop/a.") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestTheOwnerOfAGhRepositoryIsRemovedOnlyFromItsName(t *testing.T) {
	for _, text := range []string{
		"gh pr create ⇒ https://github.com/walnut/shop/pull/3", "gh api repos/walnut/shop/pulls ⇒ []", "gh repo view ⇒ name:\twalnut/shop", "gh repo list ⇒ walnut/shop\tA shop\tprivate",
	} {
		got := withoutDigits(scrubbed(text, "See cmd/walnut/a in walnut/shop."))
		if strings.Count(got, "walnut") != 1 || !strings.HasSuffix(got, "See cmd/walnut/a in [user]/shop.") {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

func TestCardNumbers(t *testing.T) {
	for _, number := range []string{"4539 1488 0343 6467", "4539148803436467", "5500-0000-0000-0004", "3782 822463 10005", "6011000990139424", "6759 6498 2643 8453", "6205 5000 0000 0000 004", "4539.1488.0343.6467"} {
		if got := New(Options{}).Text("paid on 2026-01-02 1042 " + number + " 12/29"); got != "paid on 2026-01-02 1042 [secret:card-number] 12/29" {
			t.Error(got)
		}
	}
}

func TestOrdinaryOutputStays(t *testing.T) {
	const reply = "The file lists the skills. Tests pass, the token is valid, and the build will run."
	for _, text := range cases(t, "ordinary.txt") {
		if got := scrubbed(text, reply); !strings.HasSuffix(got, text+" ⇒ "+reply) {
			t.Errorf("%q gives %q", text, got)
		}
	}
}

// The shapes are those of providers' keys. In them, A is any letter or digit, U a capital or a digit, H a hexadecimal digit and D a digit.
func TestGeneratedKeysAreRemovedInAnySurroundings(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	alphabets := map[string]string{"A": ascii.Alphanumerics, "U": ascii.Upper + "234567", "H": ascii.Digits + "abcdef", "D": ascii.Digits}
	run := lazy(`<([AUHD])(\d+)>`)()
	for _, shape := range cases(t, "keys.txt") {
		for _, template := range []string{"§", "it is §.", `x = "§"`, `{"out":"a\n§\n"}`, "<x>\n  §\n</x>"} {
			var longest string
			key := run.ReplaceAllStringFunc(shape, func(part string) string {
				var n int
				if err := json.Unmarshal([]byte(part[2:len(part)-1]), &n); err != nil {
					t.Fatal(err)
				}
				chars, filled := alphabets[part[1:2]], make([]byte, n)
				for i := range filled {
					filled[i] = chars[random.IntN(len(chars))]
				}
				if n > len(longest) {
					longest = string(filled)
				}
				return string(filled)
			})
			if got := New(Options{}).Text(strings.ReplaceAll(template, "§", key)); hasPartOf(got, longest) {
				t.Errorf("a key of the shape %s is left in %q", shape, got)
			}
		}
	}
}

// Cut and shuffled syntax must neither panic nor leave what the scan refuses.
func TestAnyMixOfCasesComesOutClean(t *testing.T) {
	random := rand.New(rand.NewPCG(5, 6))
	all := append(cases(t, "passwords.txt"), cases(t, "people.txt")...)
	for range 1500 {
		text := ""
		for range 3 {
			piece := strings.ReplaceAll(all[random.IntN(len(all))], "§", "Osprey5172!vn")
			piece = piece[random.IntN(2)*random.IntN(len(piece)):]
			text += piece[:len(piece)-random.IntN(2)*random.IntN(len(piece))]
		}
		for part := range strings.SplitSeq(scrubbed(text, ""), " ⇒ ") {
			if kind := New(Options{}).Scan(part); kind != "" || part == "[removed]" {
				t.Errorf("%q gives %q, in which the scan finds %q", text, part, kind)
			}
		}
	}
}
