package secrets_test

import (
	"testing"

	"github.com/ebo/ebo/contracts/parse/secrets"
)

func TestExposuresNeedAFormatOrEntropy(t *testing.T) {
	const generated = "Zk8v" + "Q2mX7pLr4Tn9Wb3c"
	for text, want := range map[string]string{
		"PORT=80\nDB_PASSWORD=" + generated:                  "DB_PASSWORD=[secret:password]",
		"key: ghp_" + "q7Rw2xLm9Kd4Tb8Zs1Vn6Hy3Gf5Jc0PeUaXo": "key: [secret:github-token]",
		"DB_PASSWORD=Winter2031!":                            "",
		"SLACK_TOKEN=xoxb-" + "local-bot-for-the-shop":       "",
		"NEXT_PUBLIC_API_KEY=" + generated:                   "",
		"[NpmToken] a1/" + generated + "/log.jsonl":          "",
		"open ../../etc/passwd " + generated:                 "",
	} {
		got := ""
		for _, exposure := range secrets.Exposures(text) {
			got += exposure.Context
		}
		if got != want {
			t.Errorf("%q: got %q, want %q", text, got, want)
		}
	}
}
