package aggregate

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/ebo/ebo/contracts/query"
)

// The files are in canonical form, so that their digests are those of their bytes.
const assertion = `{"attemptId":"attempt-1","behavior":{"categoryId":"c","dimensionId":"d","vocabularyVersion":"1"},"evaluator":{"id":"e","version":"2"},"id":"a",` +
	`"judgment":{"assessment":"adverse","citations":[{"nativeReference":{"artifactId":"session","recordLocator":"line:1"}}],"disposition":"assessed"},` +
	`"rubric":{"id":"r","version":"3"},"runId":"run-claude","schemaVersion":"ebo.behavior-assertion/v1"}`

// reviewed returns the files of a request whose one assertion has these decisions, each as REVIEWER:STATE. The reviewer lead adjudicates.
func reviewed(t *testing.T, decisions string) map[string]string {
	bundle, err := filepath.Abs("../../../../testdata/native/observatory/claude")
	if err != nil {
		t.Fatal(err)
	}
	bound := fmt.Sprintf(`{"digest":%q,"id":"a"}`, query.Digest([]byte(assertion)))
	sample := `{"candidates":[{"assertion":` + bound + `,"context":{"attemptId":"attempt-1","runId":"run-claude"}}],"schemaVersion":"ebo.review-sample/v1"}`
	history := func(all []string) string {
		return fmt.Sprintf(`{"decisions":[%s],"schemaVersion":"ebo.review-history/v1","selection":{"digest":%q}}`, strings.Join(all, ","), query.Digest([]byte(sample)))
	}
	var all []string
	previous := "null"
	for d := range strings.FieldsSeq(decisions) {
		who, state, _ := strings.Cut(d, ":")
		kind := cmp.Or(map[string]string{"lead": "adjudication"}[who], "review")
		all = append(all, fmt.Sprintf(`{"assertion":%s,"kind":%q,"previousHistory":%s,"reviewer":{"id":%q,"kind":"human"},"state":%q}`,
			bound, kind, previous, who, state))
		previous = fmt.Sprintf(`{"digest":%q}`, query.Digest([]byte(history(all))))
	}
	return map[string]string{
		"a.json": assertion, "copy.json": "\ufeff" + strings.ReplaceAll(assertion, ",", ",\r\n"),
		"sample.json": sample, "history.json": history(all), "empty.json": history(nil),
		"request.json": fmt.Sprintf(`{"schemaVersion":%q,"sources":{"assertions":[{"bundleRoot":%[2]q,"path":"a.json"},{"bundleRoot":%[2]q,"path":"copy.json"}],
			"calibrations":[{"selection":"sample.json","history":"history.json"}]}}`, query.AggregateRequestSchema, bundle),
	}
}

func load(t *testing.T, files map[string]string) (*Plan, error) {
	dir := t.TempDir()
	for name, text := range files {
		if err := os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return Load(filepath.Join(dir, "request.json"))
}

func TestAHistoryGivesAnAssertionItsReview(t *testing.T) {
	for decisions, want := range map[string]string{
		"":                                      "proposed",
		"x:rejected x:confirmed":                "confirmed",
		"x:confirmed y:rejected":                "disputed",
		"x:confirmed y:insufficient-evidence":   "disputed",
		"x:confirmed y:rejected lead:confirmed": "confirmed",
		"x:confirmed y:rejected lead:confirmed z:confirmed": "disputed",
	} {
		plan, err := load(t, reviewed(t, decisions))
		if err != nil || len(plan.Assertions) != 1 || plan.Assertions[0].Review != want || len(plan.Files) != 4 {
			t.Errorf("%q: got %+v, %v; want %s", decisions, plan, err, want)
		}
	}
}

func TestStaleAndConflictingAssertionsFailTheBuild(t *testing.T) {
	for _, c := range []struct{ files, old, new, want string }{
		{"a.json", "line:1", "line:99", "a.json: it cites line 99 of session.jsonl"},
		{"a.json", `"session"`, `"hooks"`, "its bundle does not have"},
		{"a.json", "run-claude", "run-codex", "its bundleRoot holds run-claude/attempt-1"},
		{"a.json", "adverse", "bad", "its judgment is neither"},
		{"a.json", "/v1", "/v9", "is not JSON with the schema"},
		{"a.json", "adverse", "mixed", "has the id \"a\", and differs"},
		{"a.json copy.json", "adverse", "mixed", "has changed since it was drawn"},
		{"sample.json", "attempt-1", "attempt-2", "history of another selection"},
		{"history.json", "rejected", "confirmed", "have been edited"},
		{"history.json", "human", "model", "decision 1 is not a person's"},
		{"request.json", `"calibrations":[`, `"calibrations":[{"selection":"sample.json","history":"empty.json"},`, "proposed in another calibration"},
	} {
		files := reviewed(t, "x:rejected y:confirmed")
		for name := range strings.FieldsSeq(c.files) {
			files[name] = strings.Replace(files[name], c.old, c.new, 1)
		}
		if _, err := load(t, files); !strings.Contains(fmt.Sprint(err), c.want) {
			t.Errorf("%s with %s: got %v, want %s", c.files, c.new, err, c.want)
		}
	}
}
