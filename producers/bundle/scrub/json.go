package scrub

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/parse/secrets"
)

// JSON sanitizes every name and string in a sequence of JSON values, and returns the values one to a line.
// Use it only for content in which every field may be shared once it is sanitized.
func (s *Scrubber) JSON(data []byte) ([]byte, error) {
	var out bytes.Buffer
	dec := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowInvalidUTF8(true))
	enc := jsontext.NewEncoder(&out)
	var name string
	for {
		token, err := dec.ReadToken()
		if errors.Is(err, io.EOF) {
			return out.Bytes(), nil
		} else if err != nil {
			return nil, err
		}
		if token.Kind() == '"' {
			switch within, n := dec.StackIndex(dec.StackDepth()); {
			case within == '{' && n%2 == 1:
				name = token.String()
				token = jsontext.String(s.Name(name))
			case within == '{' && secrets.NamesSecret(name, token.String()):
				s.Count(Secret, 1)
				token = jsontext.String("[secret:named]")
			default:
				token = jsontext.String(s.Command(token.String()))
			}
		}
		if err := enc.WriteToken(token); err != nil {
			return nil, err
		}
	}
}
