package tabular

import (
	"io"
	"iter"
	"slices"

	"github.com/parquet-go/parquet-go"
)

// rowGroupBytes is roughly how many bytes of rows are buffered before they are written as one row group.
const rowGroupBytes = 32 << 20

// orderedGroup is a group that keeps its columns in the given order. A parquet.Group sorts them by name.
type orderedGroup struct {
	parquet.Group
	fields []parquet.Field
}

func (o orderedGroup) Fields() []parquet.Field { return o.fields }

func schemaOf[T any](columns []Column[T]) *parquet.Schema {
	root := orderedGroup{Group: parquet.Group{}}
	all := uniqueNames(columns)
	for i, c := range columns {
		root.Group[all[i]] = parquet.Optional(map[kind]parquet.Node{
			textKind: parquet.String(), integerKind: parquet.Int(64), floatKind: parquet.Leaf(parquet.DoubleType),
			booleanKind: parquet.Leaf(parquet.BooleanType), timeKind: parquet.Timestamp(parquet.Microsecond),
		}[c.kind])
	}
	root.fields = root.Group.Fields()
	slices.SortFunc(root.fields, func(x, y parquet.Field) int { return slices.Index(all, x.Name()) - slices.Index(all, y.Name()) })
	return parquet.NewSchema("ebo", root)
}

// Parquet writes the rows as a Parquet file. After an error the file has no footer, so no reader mistakes it for a complete one.
func Parquet[T any](out io.Writer, columns []Column[T], rows iter.Seq2[T, error]) error {
	w := parquet.NewWriter(out, schemaOf(columns), parquet.Compression(&parquet.Zstd))
	batch := []parquet.Row{make(parquet.Row, len(columns))}
	buffered := 0
	for row, err := range rows {
		if err != nil {
			return err
		}
		for i, c := range columns {
			cell := c.get(row)
			batch[0][i] = cell.parquet(c.kind, i)
			buffered += 8 + len(cell.text)
		}
		_, err = w.WriteRows(batch)
		if err == nil && buffered > rowGroupBytes {
			buffered = 0
			err = w.Flush()
		}
		if err != nil {
			return err
		}
	}
	return w.Close()
}

func (c cell) parquet(k kind, column int) parquet.Value {
	value := parquet.Int64Value(c.integer)
	switch {
	case !c.known:
		return parquet.NullValue().Level(0, 0, column)
	case k == textKind:
		value = parquet.ByteArrayValue([]byte(c.text))
	case k == floatKind:
		value = parquet.DoubleValue(c.float)
	case k == booleanKind:
		value = parquet.BooleanValue(c.integer == 1)
	}
	return value.Level(0, 1, column)
}
