package secrets

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// cardGap parts the groups of a card's number.
const cardGap = `[ .\x{a0}-]`

var (
	// cardLayouts are the groups that cards print, and a number that is written whole.
	cardLayouts = []func() *regexp.Regexp{
		lazy(`^\d{4}(?:` + cardGap + `\d{4}){3}` + cardGap + `\d{3}\b`),
		lazy(`^(?:\d{13,19}|\d{4}(?:` + cardGap + `\d{4}){3}|\d{4}` + cardGap + `\d{6}` + cardGap + `\d{4,5})\b`),
	}
	// issued matches the prefixes and lengths of Visa, Mastercard, Maestro, American Express, Diners, JCB, Discover and UnionPay.
	issued = lazy(`^(?:4\d{12}|[4-6]\d{15}|[46]\d{18}|(?:2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12})$`)
)

// findCards finds the numbers of payment cards.
func (s *search) findCards() {
	for start, end := range digit.Runs(s.text, 4) {
		fraction := ascii.At(s.text, start-1) == '.' && digit[ascii.At(s.text, start-2)]
		if end-start > 4 && end-start < 13 || fraction || !startsWord(s.text, start, alnum) || digit.Count(ascii.Window(s.text, start, 28)) < 13 {
			continue
		}
		for _, layout := range cardLayouts {
			written := layout().FindString(ascii.Window(s.text, start, 32))
			to := start + len(written)
			if ascii.At(s.text, to) == '.' && digit[ascii.At(s.text, to+1)] {
				continue
			}
			if number := onlyDigits(written); issued().MatchString(number) && passesLuhn(number) {
				s.found = append(s.found, Found{start, to, "card-number"})
				break
			}
		}
	}
}

func onlyDigits(text string) string {
	return strings.Join(strings.FieldsFunc(text, func(r rune) bool { return !unicode.IsDigit(r) }), "")
}

func passesLuhn(number string) bool {
	sum := 0
	for i := range len(number) {
		n := int(number[len(number)-1-i] - '0')
		if i%2 == 1 {
			n = n*2/10 + n*2%10
		}
		sum += n
	}
	return sum%10 == 0
}
