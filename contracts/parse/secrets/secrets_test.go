package secrets

import (
	"encoding/base64"
	"flag"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

func init() { _ = flag.Set("rapid.seed", "1") }

// Values are made as the tests run, so that no scanner finds one in this file.
type generator struct{ *rand.Rand }

func newGenerator() generator { return generator{rand.New(rand.NewPCG(1, 2))} }

func (g generator) of(chars string, n int) string {
	out := make([]byte, n)
	for i := range out {
		out[i] = chars[g.IntN(len(chars))]
	}
	return string(out)
}

func (g generator) alnum(n int) string { return g.of(ascii.Alphanumerics, n) }
func (g generator) hex(n int) string   { return g.of(ascii.Digits+"abcdef", n) }

func (g generator) jwt(claims string) string {
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"HS256"}`)) + "." + encode([]byte(claims)) + "." + g.alnum(43)
}

func (g generator) pem(label, newline string) string {
	return dashes + "BEGIN " + label + dashes + newline + g.alnum(64) + newline + g.alnum(64) + newline + g.alnum(10) + "==" + newline +
		dashes + "END " + label + dashes
}

// tokens have the lengths that their providers give them.
func (g generator) tokens() map[string]string {
	return map[string]string{
		"aws-access-key-id": "AKIA" + g.of(ascii.Upper+"234567", 16),
		"google-api-key":    "AIza" + g.alnum(35),
		"anthropic-key":     "sk-ant-" + "api03-" + g.of(ascii.Alphanumerics+"_-", 93) + "AA",
		"openai-key":        "sk-proj-" + g.of(ascii.Alphanumerics+"_-", 156),
		"openrouter-key":    "sk-or-v1-" + g.hex(64),
		"api-key":           "sk-" + g.hex(32),
		"huggingface-token": "hf_" + g.of(ascii.Lower+ascii.Upper, 34),
		"github-token":      "ghp_" + g.alnum(36),
		"gitlab-token":      "glpat-" + g.alnum(20),
		"npm-token":         "npm_" + g.alnum(36),
		"slack-token":       "xoxb-" + g.of(ascii.Digits, 12) + "-" + g.of(ascii.Digits, 13) + "-" + g.alnum(24),
		"stripe-key":        "sk_live_" + g.alnum(24),
		"sendgrid-key":      "SG." + g.alnum(22) + "." + g.alnum(43),
		"age-key":           "AGE-SECRET-KEY-1" + g.of(ascii.Upper+ascii.Digits, 58),
		"jwt":               g.jwt(`{"sub":"` + g.alnum(12) + `"}`),
		"private-key":       g.pem("OPENSSH PRIVATE KEY", "\n"),
	}
}

// expectMasked puts value in the place of § and expects it, and nothing else, to go.
// It does so at an even and an odd position, as the scan looks at every second one.
func expectMasked(t *testing.T, template, value, kind string) {
	t.Helper()
	for _, template := range []string{template, "\n" + template} {
		masked, kinds := Mask(strings.ReplaceAll(template, "§", value))
		if want := strings.ReplaceAll(template, "§", "[secret:"+kind+"]"); masked != want || !slices.Equal(kinds, []string{kind}) {
			t.Errorf("with %q: got %q and %v, want %q", value, masked, kinds, want)
		}
		if again, kinds := Mask(masked); again != masked || kinds != nil {
			t.Errorf("masking %q again gives %q and %v", masked, again, kinds)
		}
	}
}

func TestTokensAreFoundInAnySurroundings(t *testing.T) {
	for kind, token := range newGenerator().tokens() {
		for _, template := range []string{
			"§", "It is §.", "`§`", `{"out":"first\n§\n"}`, "\x1b[1;32m§\x1b[0m", "q=a%20§&b=1", "a\r\n§\r\n", "§ and § again", "é§é",
		} {
			expectMasked(t, template, token, kind)
		}
	}
}

func TestEveryFormatIsFoundUnderItsOwnKind(t *testing.T) {
	g := newGenerator()
	for _, f := range formats {
		chars := strings.Map(func(r rune) rune {
			if f.body[r] {
				return r
			}
			return -1
		}, ascii.Alphanumerics)
		for prefix := range strings.FieldsSeq(f.prefixes) {
			body := g.of(chars, f.minLength-2) + "7" + g.of(chars, 1)
			if f.kind == "sendgrid-key" {
				body += "." + g.alnum(20)
			}
			expectMasked(t, "see § there", prefix+body, f.kind)
		}
	}
}

func TestFewGeneratedTokensAreMissed(t *testing.T) {
	const rounds = 1000
	g, missed := newGenerator(), map[string]int{}
	for range rounds {
		tokens := g.tokens()
		tokens["secret"] = "CLIENT_SECRET=" + g.of(ascii.Alphanumerics+"+/", 40)
		tokens["token"] = `"access_token": "` + g.hex(32) + `"`
		for kind, token := range tokens {
			if _, kinds := Mask(token); !slices.Contains(kinds, kind) {
				missed[kind]++
			}
		}
	}
	for kind, n := range missed {
		if n > rounds/200 {
			t.Errorf("%d of %d values of kind %s were missed", n, rounds, kind)
		}
	}
}

func TestValuesAreFoundByWhatSurroundsThem(t *testing.T) {
	g := newGenerator()
	key, password := g.alnum(32), "Wint"+"er-Moth-"+"83!"
	for _, c := range []struct{ template, value, kind string }{
		{"AWS_SECRET_ACCESS_KEY=§\nREGION=eu", g.alnum(13) + "/" + g.alnum(26), "api-key"},
		{`export MAPS_API_KEY="§"`, key, "api-key"},
		{`{"apiKey": "§", "n": 1}`, g.hex(32), "api-key"},
		{`"{\"client_secret\":\"§\"}"`, key, "secret"},
		{"SECRET_KEY_BASE=§", g.hex(128), "api-key"},
		{"- name: API_TOKEN\n  value: §\n", key, "token"},
		{"//registry.test/:_authToken=§", key, "token"},
		{"GET /v1?access_token=§&page=2", key, "token"},
		{"deploy --token § --yes", key, "token"},
		{"Your API key is §.", key, "api-key"},
		{"GITHUB_TOKEN=§", "ghp_" + g.alnum(36), "github-token"},
		{"DB_PASSWORD=§\r\n", password, "password"},
		{"db:\n  password: §\n", password, "password"},
		{"<password>§</password>", password, "password"},
		{"Server=db;Uid=sa;Pwd=§;", password, "password"},
		{"mysql -u root -p§ shop", password, "password"},
		{"sshpass -p '§' ssh db", password, "password"},
		{"curl -s -u ci:§ https://db.test", password, "password"},
		{"postgres://shop:§@db.test:5432/shop", password, "url-password"},
		{"redis://:§@db.test", key, "url-password"},
		{`curl -H "Authorization: Bearer §" db.test`, key, "authorization"},
		{"authorization: Basic §", base64.StdEncoding.EncodeToString([]byte("ci:" + password)), "authorization"},
		{"Set-Cookie: theme=dark; sessionid=§; Path=/", key, "session-cookie"},
		{`{"private_key": "§\n"}`, g.pem("PRIVATE KEY", `\n`), "private-key"},
		{"§\n… 20 more lines", dashes + "BEGIN RSA PRIVATE KEY" + dashes + "\n" + g.alnum(64), "private-key"},
	} {
		expectMasked(t, c.template, c.value, c.kind)
	}
}

func TestWhatIsNoCredentialIsLeftAlone(t *testing.T) {
	g := newGenerator()
	for _, text := range []string{
		// Placeholders, and values that were taken out.
		"API_KEY=your-api-key-here", "API_KEY=<paste your key>", "ghp_" + strings.Repeat("x", 36), "sk-ant-api03-...",
		"PASSWORD=changeme123", "password: ********", "token: [REDACTED]", "API_KEY=sk-" + g.alnum(4) + "…" + g.alnum(4),
		"API_KEY=\nOTHER=" + g.alnum(24),
		// The passwords of tutorials.
		"postgres://postgres:postgres@localhost/app", `password = "testpass123"`,
		// References and code.
		"TOKEN=$GITHUB_TOKEN", "token: ${{ secrets.NPM_TOKEN }}", "https://ci:${TOKEN}@db.test", `api_key = os.environ["API_KEY"]`,
		"password = hashPassword2(input)", "apiKey: process.env.S3_API_KEY,", "PrivateKey: testEd25519PrivateKey,",
		"CMD_DEL_KEY = C.NL80211_CMD_DEL_KEY", `if token == "` + g.alnum(24) + `"`, "Authorization: Bearer $TOKEN",
		"PWD=/home/dev/project2", "private_key: certs/server2024.pem", `pem.HasPrefix("` + dashes + `BEGIN PRIVATE KEY` + dashes + `")`,
		"mkdir -p build2024/output", "mysql -p shop_2024_db", "sk-ssh-ed25519-cert-v01@openssh.com", "task-" + g.hex(32),
		// Hashes, ids and public keys.
		"commit " + g.hex(40), `"integrity": "sha512-` + g.alnum(86) + `=="`, "cache_key: " + g.hex(64), "next_page_token=" + g.alnum(32),
		"token: urn:uuid:" + g.hex(8) + "-" + g.hex(4) + "-" + g.hex(4) + "-" + g.hex(4) + "-" + g.hex(12),
		"PUBLIC_KEY=" + g.alnum(44), "STRIPE_KEY=pk_live_" + g.alnum(24), "password: $2b$12$" + g.alnum(53), `"max_tokens": 128000000`,
		g.pem("CERTIFICATE", "\n"), "data:image/png;base64," + g.alnum(200) + "/AIza" + g.alnum(35) + "+" + g.alnum(50),
	} {
		if masked, kinds := Mask(text); masked != text || kinds != nil {
			t.Errorf("%q became %q with %v", text, masked, kinds)
		}
	}
}

func TestMadeUpValuesAreMaskedButNotReported(t *testing.T) {
	g := newGenerator()
	for _, c := range []struct{ before, value string }{
		{"", "AKIA" + g.of(ascii.Upper, 9) + "EXAMPLE"},
		{"AWS_SECRET_ACCESS_KEY=", g.alnum(30) + "EXAMPLEKEY"},
		{"", "ghp_" + "0fake1" + g.alnum(30)},
		{"", "sk-" + strings.Repeat("1234567890abcdef", 2)},
		{"password: ", "s3cr3t!"},
		{"password=", "p%40ssw0rd1"},
		{"API_KEY=", "a1b2c3d4" + "e5f6g7h8i9j0"},
		{"", g.jwt(`{"sub":"1234567890","name":"A"}`)},
	} {
		if masked, kinds := Mask(c.before + c.value); !strings.HasPrefix(masked, c.before+"[secret:") || !strings.HasSuffix(masked, "]") || kinds != nil {
			t.Errorf("%q became %q with %v", c.before+c.value, masked, kinds)
		}
	}
}

// Cut and shuffled syntax must neither panic nor hide a token that follows it.
func TestAnyTextBeforeAToken(t *testing.T) {
	g := newGenerator()
	token := "ghp_" + g.alnum(36)
	parts := append(strings.Fields(`password API_KEY token secret Authorization Bearer Basic Cookie: sid :// @ = : " ' \ \" & . ${ } % value
		sk- eyJ curl mysql -u -p é [ ( -----BEGIN PRIVATE KEY-----`), " ", " ", "\n", "\xff", "\x1b[", g.alnum(9), g.alnum(30), g.alnum(200))
	rapid.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOfN(rapid.SampledFrom(parts), 0, 40).Draw(t, "text"), "")
		for end := range len(text) {
			Mask(text[:end])
		}
		if masked, _ := Mask(text + " \n " + token); strings.Contains(masked, token[4:]) {
			t.Fatalf("the token is left in %q", masked)
		}
	})
}
