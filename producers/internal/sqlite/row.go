package sqlite

import (
	"bytes"
	"encoding/base64"
	"math"
	"strconv"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/ncruces/go-sqlite3"

	"github.com/ebo/ebo/contracts/parse/jsonl"
)

// appendRow appends a statement's current row as a JSON object.
func appendRow(row []byte, statement *sqlite3.Stmt) []byte {
	row = append(row, '{')
	for i := range statement.ColumnCount() {
		if i > 0 {
			row = append(row, ',')
		}
		row = append(appendString(row, []byte(statement.ColumnName(i))), ':')
		switch statement.ColumnType(i) {
		case sqlite3.INTEGER:
			row = strconv.AppendInt(row, statement.ColumnInt64(i), 10)
		case sqlite3.FLOAT:
			row = appendFloat(row, statement.ColumnFloat(i))
		case sqlite3.TEXT:
			row = appendText(row, statement.ColumnRawText(i))
		case sqlite3.BLOB:
			row = appendString(row, base64.StdEncoding.AppendEncode(nil, statement.ColumnRawBlob(i)))
		default:
			row = append(row, "null"...)
		}
	}
	return append(row, '}')
}

func appendText(row []byte, text jsonl.Raw) []byte {
	embedded := (text.IsObject() || text.IsArray()) && bytes.IndexByte(text, '\n') < 0
	if embedded && jsontext.Value(text).IsValid(jsontext.AllowInvalidUTF8(true), jsontext.AllowDuplicateNames(true)) {
		return append(row, text...)
	}
	return appendString(row, text)
}

func appendString(row, text []byte) []byte {
	row, _ = jsontext.AppendQuote(row, text) // the error is for invalid UTF-8, which has been replaced
	return row
}

func appendFloat(row []byte, value float64) []byte {
	text := jsontext.Float(value).String()
	if math.IsInf(value, 0) {
		return appendString(row, []byte(text))
	}
	return append(row, text...)
}
