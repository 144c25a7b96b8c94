package studyfile

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/go-json-experiment/json"

	"github.com/ebo/ebo/contracts/parse/config"
	"github.com/ebo/ebo/contracts/study"
)

func TestTheSchemaHasTheFieldsOfAFile(t *testing.T) {
	type object struct {
		Properties map[string]any    `json:"properties"`
		Others     *bool             `json:"additionalProperties"`
		Defs       map[string]object `json:"$defs"`
	}
	var schema object
	if err := json.Unmarshal(JSONSchema([]string{"one", "another"}), &schema); err != nil {
		t.Fatal(err)
	}
	schema.Defs["file"] = schema
	for name, value := range map[string]any{"file": File{}, "caps": study.Caps{}, "task": Task{}, "repository": Workspace{}, "verifier": Verifier{}, "condition": Condition{}} {
		var fields []string
		for _, field := range reflect.VisibleFields(reflect.TypeOf(value)) {
			if tag, _, _ := strings.Cut(field.Tag.Get("json"), ","); tag != "-" && !field.Anonymous {
				fields = append(fields, tag)
			}
		}
		def := schema.Defs[name]
		slices.Sort(fields)
		if !slices.Equal(fields, slices.Sorted(maps.Keys(def.Properties))) || def.Others == nil || *def.Others {
			t.Errorf("%s has the fields %q, and its schema %q", name, fields, slices.Sorted(maps.Keys(def.Properties)))
		}
	}
}

func FuzzLoad(f *testing.F) {
	f.Add([]byte("schema: ebo.study/v1\nid: s\ntrials: 2\ncaps: {seconds: 5, usd: 1}\ntasks:\n  - {id: t, prompt: Go., workspace: {git: ., rev: HEAD}, verifier: v.mjs}\nconditions:\n  - {id: a, harness: h, model: m, env: [KEY]}\n"))
	f.Add([]byte(`{"schema":"ebo.study/v1","id":"s","tasks":[{"id":"t","prompt":"Go.","workspace":"."}],"conditions":[{"id":"a","harness":"h"}]}`))
	f.Fuzz(func(t *testing.T, text []byte) {
		path := filepath.Join(t.TempDir(), "study.yaml")
		if err := os.WriteFile(path, text, 0o600); err != nil {
			t.Fatal(err)
		}
		// No harness is known, so no file can be in order.
		_, err := Load(path, nil)
		if _, named := errors.AsType[*config.Error](err); !named {
			t.Fatalf("got %v, and no fault of the file", err)
		}
	})
}
