package scrub

import (
	"bytes"
	"errors"
	"io"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/ebo/ebo/contracts/parse/secrets"
)

// JSON sanitizes each name and string of some JSON values, and returns them one a line. It is for
// content whose every field may be shared once it is clean.
func (s *Scrubber) JSON(data []byte) ([]byte, error) {
	var out bytes.Buffer
	dec, enc := jsontext.NewDecoder(bytes.NewReader(data), jsontext.AllowInvalidUTF8(true)), jsontext.NewEncoder(&out)
	for name := ""; ; {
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
