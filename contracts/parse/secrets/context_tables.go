package secrets

import (
	"slices"
	"strings"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

var (
	columnHeading   = lazy(`^(?:.*": ?")?[\s\d→+"]*[\w -]{0,30}["\s]*$`)
	insertStatement = lazy(`^(?i:insert into) [^\s(]+ ?\(([^()]+)\)\s*(?i:values)\s*`)
	// sqlValue matches one value of a row, and the comma or parenthesis after it.
	sqlValue = lazy(`^[\s(,]*(?:'((?:[^']|'')*)'|[\w.$?:-]+(?:\([^()]*\))?)\s*[,)]`)
)

// findInColumns finds the values under a credential's name in CSV, in a table, and in SQL's INSERT.
func (s *search) findInColumns() {
	for _, anchor := range []string{"passw", "secret", "api_key", "token"} {
		done := 0
		for i := range s.FoldedIndexes(anchor) {
			if i >= done {
				done = s.readTable(i)
			}
		}
	}
	for i := range s.FoldedIndexes("insert into ") {
		s.readInsert(i)
	}
}

func isSecretColumn(name string) bool {
	return strengthOf(name) >= keyName && !strings.EqualFold(strings.TrimSpace(name), "pass") && len(strings.Fields(name)) <= 3
}

// readTable reads the rows under the line of text[i], if that is a header, and returns where they end.
func (s *search) readTable(i int) int {
	start := lineChars.Start(s.text, i, 200)
	header := lineWindow(s.text, start, 400)
	end := start + len(header)
	for _, separator := range []string{"|", ",", ";", "\t"} {
		names := strings.Split(header, separator)
		column := slices.IndexFunc(names, isSecretColumn)
		looksLikeCode := strings.HasSuffix(header, ",") || strings.HasPrefix(header, "\t")
		if len(names) < 2 || column < 0 || looksLikeCode {
			continue
		}
		if slices.ContainsFunc(names, func(name string) bool { return !columnHeading().MatchString(name) }) {
			continue
		}
		for end < len(s.text) {
			row := lineWindow(s.text, end+1, 1000)
			cells := strings.Split(row, separator)
			if len(cells) != len(names) && letter.Count(row) > 0 || row == "" {
				break
			}
			if len(cells) == len(names) {
				cell := strings.Trim(cells[column], " \r\"`}")
				from := end + 1 + len(strings.Join(cells[:column+1], separator)) - len(cells[column]) + strings.Index(cells[column], cell)
				if !strings.Contains(cell, " ") && NamesSecret(names[column], cell) {
					s.add(from, from+len(cell))
				}
			}
			end += 1 + len(row)
		}
		break
	}
	return end
}

func (s *search) readInsert(i int) {
	head := insertStatement().FindStringSubmatch(ascii.Window(s.text, i, 400))
	if head == nil {
		return
	}
	names := strings.Split(head[1], ",")
	i += len(head[0])
	for column := 0; ; column++ {
		match := sqlValue().FindStringSubmatchIndex(ascii.Window(s.text, i, 400))
		if match == nil {
			return
		}
		if match[2] >= 0 && NamesSecret(names[column%len(names)], s.text[i+match[2]:i+match[3]]) {
			s.add(i+match[2], i+match[3])
		}
		i += match[1]
	}
}
