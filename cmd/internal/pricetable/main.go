// Pricetable brings the built-in price table up to date with a published one.
//
//	pricetable [-date YYYY-MM-DD] PUBLISHED BUILTIN
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/cmd/internal/pricefile"
	"github.com/ebo/ebo/contracts/prices"
)

const header = `# US dollars for a million tokens. docs/cost.md gives the format and credits the sources.
# 'task prices' rewrites this file, and keeps what the published table lacks: add that by hand.
`

func main() {
	day := flag.String("date", time.Now().UTC().Format(time.DateOnly), "the `day` on which the published table gave its rates")
	flag.Parse()
	if err := run(flag.Args(), *day); err != nil {
		fmt.Fprintln(os.Stderr, "pricetable:", err)
		os.Exit(1)
	}
}

func run(args []string, day string) error {
	if len(args) != 2 {
		return errors.New("give the published table and the built-in one")
	}
	source, err := pricefile.Load(args[0])
	if err != nil {
		return err
	}
	builtin, err := pricefile.Load(args[1])
	if err != nil {
		return err
	}
	if source.Published == nil || builtin.Table == nil {
		return errors.New("give the table of genai-prices or LiteLLM first, and then the built-in one")
	}
	table, err := builtin.Table.UpdateMakers(source.Published, day)
	if err != nil {
		return fmt.Errorf("%s: %w", args[0], err)
	}
	text, err := format(table)
	if err != nil {
		return err
	}
	fmt.Printf("%s has %d models, and had %d. Read the difference before you commit it.\n", args[1], len(table.Models), len(builtin.Table.Models))
	return os.WriteFile(args[1], text, 0o600)
}

// plainKey matches a JSON key that YAML allows without quotes. It cannot match inside a string, where quotes are escaped.
var plainKey = regexp.MustCompile(`([{ ])"([a-z][A-Za-z]*)": `)

// format writes one model on each line, sorted by name, so that a diff is easy to read.
func format(table *prices.Table) ([]byte, error) {
	var text bytes.Buffer
	fmt.Fprintf(&text, "%sschema: %s\ndate: %s\nmodels:\n", header, table.Schema, table.Date)
	byName := func(x, y prices.Model) int { return strings.Compare(strings.ToLower(x.Name), strings.ToLower(y.Name)) }
	for _, model := range slices.SortedFunc(slices.Values(table.Models), byName) {
		line, err := json.Marshal(model, json.Deterministic(true), jsontext.SpaceAfterColon(true), jsontext.SpaceAfterComma(true))
		if err != nil {
			return nil, err
		}
		fmt.Fprintf(&text, "  - %s\n", plainKey.ReplaceAll(line, []byte("$1$2: ")))
	}
	return text.Bytes(), nil
}
