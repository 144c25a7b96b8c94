package secrets

import (
	"regexp"
	"strings"
	"unicode"

	"github.com/ebo/ebo/contracts/parse/ascii"
)

// cardSeparator matches what separates the groups of a card's number.
const cardSeparator = `[ .\x{a0}-]`

var (
	// cardLayouts match a number in the groups that cards print, or written without gaps.
	cardLayouts = []func() *regexp.Regexp{
		lazy(`^\d{4}(?:` + cardSeparator + `\d{4}){3}` + cardSeparator + `\d{3}\b`),
		lazy(`^(?:\d{13,19}|\d{4}(?:` + cardSeparator + `\d{4}){3}|\d{4}` + cardSeparator + `\d{6}` + cardSeparator + `\d{4,5})\b`),
	}
	// issuerPattern matches the prefixes and lengths of Visa, Mastercard, Maestro, American Express, Diners, JCB, Discover and UnionPay.
	issuerPattern = lazy(`^(?:4\d{12}|[4-6]\d{15}|[46]\d{18}|(?:2[2-7]|35)\d{14}|3[47]\d{13}|3[068]\d{12})$`)
)

// findCards finds the numbers of payment cards.
func (s *search) findCards() {
	for start, end := range digit.Runs(s.text, 4) {
		fraction := ascii.At(s.text, start-1) == '.' && digit[ascii.At(s.text, start-2)]
		wrongLength := end-start > 4 && end-start < 13
		if wrongLength || fraction || !startsWord(s.text, start, alnum) || digit.Count(ascii.Window(s.text, start, 28)) < 13 {
			continue
		}
		for _, layout := range cardLayouts {
			written := layout().FindString(ascii.Window(s.text, start, 32))
			to := start + len(written)
			if ascii.At(s.text, to) == '.' && digit[ascii.At(s.text, to+1)] {
				continue
			}
			if number := onlyDigits(written); issuerPattern().MatchString(number) && passesLuhn(number) {
				s.found = append(s.found, Match{start, to, "card-number"})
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
