package main

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/ebo/ebo/cmd/internal/pricefile"
	"github.com/ebo/ebo/contracts/prices"
)

func TestRegeneratingAddsModelsAndLosesNothing(t *testing.T) {
	builtin, err := os.ReadFile("../../../contracts/prices/builtin.yaml")
	if err != nil {
		t.Fatal(err)
	}
	path := filepath.Join(t.TempDir(), "builtin.yaml")
	if err := os.WriteFile(path, builtin, 0o600); err != nil {
		t.Fatal(err)
	}
	if err := run([]string{"../../../contracts/prices/testdata/genai-prices.json", path}, "2099-01-01"); err != nil {
		t.Fatal(err)
	}
	file, err := pricefile.Load(path)
	if err != nil {
		t.Fatal(err)
	}
	if added := file.Table.Find("medium-1"); added == nil || added.Date != "2099-01-01" || file.Table.Date != added.Date {
		t.Errorf("the table of %s has %+v", file.Table.Date, added)
	}
	for _, model := range prices.Builtin().Models {
		if diff := cmp.Diff(&model, file.Table.Find(model.Name)); diff != "" {
			t.Errorf("%s: %s", model.Name, diff)
		}
	}
}
