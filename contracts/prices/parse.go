package prices

import (
	"fmt"
	"io"

	"github.com/ebo/ebo/contracts/parse/config"
)

// maxFileBytes is many times the size of the largest published table.
const maxFileBytes = 32 << 20

// Parse reads a table from JSON or YAML. An error names the line and the field.
func Parse(data []byte) (*Table, error) { return parse("", data) }

func parse(name string, data []byte) (*Table, error) {
	table := new(Table)
	return table, config.Parse(name, data, table, table.check)
}

// File is the content of a file of prices. Exactly one field is set.
type File struct {
	Table     *Table
	Published *Published
}

// Read reads a file as [Parse] does, unless it is one of the published tables. Errors start with the path.
func Read(path string, file io.Reader) (File, error) {
	data, err := io.ReadAll(io.LimitReader(file, maxFileBytes+1))
	if err != nil {
		return File{}, err
	}
	if len(data) > maxFileBytes {
		return File{}, fmt.Errorf("%s is larger than the limit of %d MiB", path, maxFileBytes>>20)
	}
	published, err := parsePublished(path, data)
	if published != nil || err != nil {
		return File{Published: published}, err
	}
	table, err := parse(path, data)
	return File{Table: table}, err
}
