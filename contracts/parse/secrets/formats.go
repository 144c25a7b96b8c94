package secrets

import (
	"regexp"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// A format is a provider's token: one of some prefixes, then a body.
type format struct {
	kind     string
	prefixes string
	body     *ascii.Set
	// minLength is the length of the shortest body that counts. It is below the provider's own length
	// where the prefix leaves no doubt, as lengths change and output is truncated.
	minLength int
	// check, if set, reports whether a body is a token's, and not other text that has the prefix.
	check func(body string) bool
}

// formats is the project's one table of token formats. Most are documented by the rules of
// github.com/gitleaks/gitleaks. Where two match, the earlier counts.
var formats = []format{
	{"aws-access-key-id", "AKIA", upperDigit, 16, func(s string) bool { return len(s) <= 20 }},
	{"aws-access-key-id", "ASIA ABIA", upperDigit, 16, func(s string) bool { return len(s) == 16 && !letter.All(s) }},
	{"aws-bedrock-key", "ABSK", base64Std, 100, nil},
	{"alibaba-access-key-id", "LTAI", alnum, 20, func(s string) bool { return len(s) == 20 }},
	{"google-api-key", "AIza", urlSafe, 30, func(s string) bool { return len(s) <= 45 }},
	{"google-oauth-token", "ya29.", dotted, 30, nil},
	{"google-client-secret", "GOCSPX-", urlSafe, 20, nil},
	{"digitalocean-token", "dop_v1_ doo_v1_ dor_v1_", alnum, 40, nil},
	{"heroku-key", "HRKU-", urlSafe, 30, nil},
	{"fly-token", "fo1_ fm1a_ fm1r_ fm2_", tokenChars, 43, looksRandom},
	{"databricks-token", "dapi", hex, 32, nil},
	{"planetscale-token", "pscale_tkn_ pscale_pw_ pscale_oauth_", dotted, 32, nil},
	{"supabase-key", "sbp_ sb_secret_", urlSafe, 30, looksRandom},
	{"openshift-token", "sha256~", urlSafe, 43, nil},

	{"anthropic-key", "sk-ant-", urlSafe, 24, nil},
	{"openai-key", "sk-proj- sk-svcacct- sk-admin-", urlSafe, 20, nil},
	{"openrouter-key", "sk-or-v1-", alnum, 32, nil},
	{"api-key", "sk-", urlSafe, 20, isGeneratedBody}, // older OpenAI keys, DeepSeek, and many gateways
	{"huggingface-token", "hf_ api_org_", alnum, 30, nil},
	{"groq-key", "gsk_", alnum, 40, nil},
	{"xai-key", "xai-", alnum, 40, nil},
	{"perplexity-key", "pplx-", alnum, 40, nil},
	{"nvidia-key", "nvapi-", urlSafe, 40, nil},

	{"github-token", "ghp_ gho_ ghu_ ghs_ ghr_", identifier, 20, nil},
	{"github-token", "github_pat_", identifier, 30, nil},
	{"gitlab-token", "glpat- gldt- glrt- glptt- glcbt- glft- gloas- glsoat- glagent- glffct- glimt- GR1348941", dotted, 20, nil},
	{"atlassian-token", "ATATT3", tokenChars, 40, nil},
	{"npm-token", "npm_", alnum, 30, nil},
	{"pypi-token", "pypi-AgE", urlSafe, 30, nil},
	{"rubygems-key", "rubygems_", hex, 48, nil},
	{"docker-token", "dckr_pat_ dckr_oat_", urlSafe, 20, nil},
	{"artifactory-key", "AKCp", alnum, 69, nil},
	{"pulumi-token", "pul-", hex, 40, nil},
	{"postman-key", "PMAK-", urlSafe, 50, nil},
	{"linear-key", "lin_api_", alnum, 30, nil},
	{"notion-token", "ntn_", alnum, 40, nil},
	{"grafana-token", "glsa_ glc_", tokenChars, 32, looksRandom},
	{"sentry-token", "sntrys_ sntryu_", tokenChars, 40, nil},

	{"vault-token", "hvs. hvb.", urlSafe, 24, looksGenerated},
	{"doppler-token", "dp.pt. dp.st.", dotted, 40, nil},
	{"1password-token", "ops_eyJ", tokenChars, 40, nil},
	{"age-key", "AGE-SECRET-KEY-1", upperDigit, 50, nil},

	{"slack-token", "xoxb- xoxp- xoxa- xoxr- xoxs- xoxe- xoxc- xapp-", urlSafe, 16, nil},
	{"slack-webhook", "hooks.slack.com/services/ hooks.slack.com/workflows/ hooks.slack.com/triggers/", base64Std, 30, nil},
	{"discord-webhook", "discord.com/api/webhooks/ discordapp.com/api/webhooks/", tokenChars, 60, nil},
	{"stripe-key", "sk_live_ sk_test_ rk_live_ rk_test_ sk_prod_ rk_prod_", identifier, 16, nil},
	{"webhook-secret", "whsec_", base64Std, 24, nil},
	{"shopify-token", "shpat_ shpca_ shppa_ shpss_", alnum, 32, nil},
	{"square-token", "sq0atp- sq0csp-", urlSafe, 22, nil},
	{"sendgrid-key", "SG.", dotted, 40, func(s string) bool { return strings.Count(s, ".") == 1 && looksGenerated(s) }},
	{"brevo-key", "xkeysib-", urlSafe, 64, nil},
	{"aws-mws-key", "amzn.mws.", urlSafe, 36, nil},
	{"dynatrace-token", "dt0c01.", dotted, 60, nil},
	{"sourcegraph-token", "sgp_", identifier, 40, nil},
}

// regexpFormats are the formats that [Mask] does not look for, as their prefix is too short, is missing, or is
// joined to another word. [ByFormat] matches each in every long word that has one of its anchors, in any letter case.
var regexpFormats = []struct {
	kind    string
	anchors wordList
	pattern func() *regexp.Regexp
}{
	{"aws-access-key-id", wordsOf("akia a3t asia abia acca"), lazy(`AKIA[A-Z0-9]{16}|\b(?:A3T[A-Z0-9]|ASIA|ABIA|ACCA)[A-Z2-7]{16}\b`)},
	{"github-token", wordsOf("ghp_ gho_ ghu_ ghs_ ghr_"), lazy(`gh[pousr]_\w{30,}`)},
	{"twilio-key", wordsOf("sk"), lazy(`\bSK[0-9a-fA-F]{32}\b`)},
	{"mailchimp-key", wordsOf("-us"), lazy(`\b[0-9a-f]{32}-us\d\d?\b`)},
	{"mailgun-key", wordsOf("key-"), lazy(`\bkey-[0-9a-f]{32}\b`)},
	{"azure-client-secret", wordsOf("q~"), lazy(`[\w~.]{3}\dQ~[\w~.-]{31,34}`)},
	{"telegram-token", wordsOf(":a"), lazy(`\d{5,16}:A[\w-]{34}`)},
	{"facebook-token", wordsOf("|"), lazy(`\d{15,16}\|[\w-]{27,40}`)},
	{"airtable-token", wordsOf("pat"), lazy(`\bpat[[:alnum:]]{14}\.[0-9a-f]{64}`)},
	{"terraform-token", wordsOf(".atlasv1."), lazy(`\w{14}\.atlasv1\.[\w-]{60,}`)},
	{"1password-key", wordsOf("a3-"), lazy(`\bA3(?:-[A-Z0-9]{5,11}){5,6}`)},
	{"api-key", wordsOf("sk- sk_"), lazy(`\bsk(?:-|_live_|_test_)[\w-]{16,}\b`)},
	{"api-key", wordsOf("xox glpat- flwseck s-s4t2 tk-us- fio-u-"),
		lazy(`\b(?:xox[abpr]|glpat|FLWSECK(?:_TEST)?|s-s4t2(?:ud|af)|tk-us|fio-u)-[\w-]{12,}`)},
	{"api-key", wordsOf("ghp_ sm_ shippo_ duffel_ clojars_"),
		lazy(`\b(?:ghp|sm_[aps]at|shippo_(?:live|test)|duffel_(?:live|test)|(?i:clojars))_[\w-]{16,}`)},
}

var regexpFormatChars = ascii.SetOf(ascii.Alphanumerics + "_-.~:|")

// hasMixedCase reports whether a body has more capitals than a name in camel case has.
func hasMixedCase(body string) bool { return min(upper.Count(body), lower.Count(body)) >= len(body)/4 }

// isGeneratedBody reports whether a body is generated, and not a hyphenated name such as sk-ssh-ed25519-cert-v01.
func isGeneratedBody(body string) bool {
	return looksGenerated(body) && (upper.Count(body) > 0 || strings.Count(body, "-") <= len(body)/9)
}

func formatRules() (rules []rule) {
	for _, f := range formats {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			rules = append(rules, rule{strings.ToLower(prefix), ascii.Alphanumerics + "_-", func(text string, start, _ int) span {
				found := f.match(text, start, prefix)
				if found.kind != "" {
					// The scan may reach a short prefix, such as sk-, before a longer one that starts with it.
					found.kind = formatAt(text, start)
				}
				return found
			}})
		}
	}
	return rules
}

func (f *format) match(text string, start int, prefix string) span {
	if !strings.HasPrefix(text[start:], prefix) || !startsWord(text, start, alnum) || withinBlob(text, start) {
		return span{}
	}
	from := start + len(prefix)
	body := ascii.Window(text, from, maxInspected)
	body = strings.TrimRight(body[:f.body.End(body, 0)], ".")
	if len(body) < f.minLength || isFiller(body) || f.check != nil && !f.check(body) {
		return span{}
	}
	// A body of words is a placeholder or an identifier. A format without lower case is exempt, as its real tokens may lack variety too.
	if f.body != upperDigit {
		lacksVariety := !looksGenerated(body) && !hasMixedCase(body) && digit.Count(body) < 3
		if lacksVariety || hasPlaceholderWord(body) && !looksRandom(body) {
			return span{}
		}
	}
	return span{start, trimDots(text, f.body.End(text, from)), f.kind}
}

// formatAt returns the kind of the provider's token that starts at text[i], if any.
func formatAt(text string, i int) string {
	for _, f := range formats {
		for prefix := range strings.FieldsSeq(f.prefixes) {
			if f.match(text, i, prefix).kind != "" {
				return f.kind
			}
		}
	}
	return matchJWT(text, i, i).kind
}

// withinBlob reports whether text[i] lies deep in encoded data, such as an image, where any short prefix occurs by chance.
func withinBlob(text string, i int) bool {
	const depth = 48
	if i < depth || text[i-1] == '=' {
		return false
	}
	before := text[i-depth : i]
	return (base64Std.All(before) || urlSafe.All(before)) && randomness(before) >= depth/4
}

// trimDots leaves out the full stop of a sentence that ends in a token.
func trimDots(text string, end int) int { return len(strings.TrimRight(text[:end], ".")) }

// matchJWT finds a signed JSON Web Token: three parts, the first of which encodes `{"`.
func matchJWT(text string, start, _ int) span {
	if !strings.HasPrefix(text[start:], "eyJ") || !startsWord(text, start, urlSafe) {
		return span{}
	}
	end := urlSafe.End(text, start)
	for range 2 {
		from := end + 1
		if ascii.At(text, end) != '.' {
			return span{}
		}
		end = urlSafe.End(text, from)
		if end-from < 10 || isFiller(text[from:end]) {
			return span{}
		}
	}
	return span{start, end, "jwt"}
}
