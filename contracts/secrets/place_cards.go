package secrets

import (
	"strings"

	"github.com/ebo/ebo/contracts/ascii"
)

var (
	cardChars = ascii.SetOf(ascii.Digits + " -")
	// cardNumber is written whole or in the groups that cards print.
	cardNumber = lazy(`\b(?:\d{13,19}|\d{4}(?:[ -]\d{4}){3}|\d{4}[ -]\d{6}[ -]\d{4,5})\b`)
	// issued matches the prefixes and lengths of Visa, Mastercard, American Express, Diners, JCB, Discover and UnionPay.
	issued = lazy(`^(?:4\d{12}|4\d{15}|4\d{18}|(?:5[1-5]|2[2-7]|35|6[025])\d{14}|64[4-9]\d{13}|3[47]\d{13}|3[068]\d{12})$`)
)

// findCards finds the numbers of payment cards.
func (s *search) findCards() {
	for start, end := range cardChars.Runs(s.text, 13) {
		if digit.Count(s.text[start:end]) < 13 {
			continue
		}
		for _, place := range cardNumber().FindAllStringIndex(s.text[start:end], -1) {
			from, to := start+place[0], start+place[1]
			fraction := ascii.At(s.text, from-1) == '.' && digit[ascii.At(s.text, from-2)] || ascii.At(s.text, to) == '.' && digit[ascii.At(s.text, to+1)]
			if fraction || !startsWord(s.text, from, alnum) || alnum[ascii.At(s.text, to)] {
				continue
			}
			number := strings.NewReplacer(" ", "", "-", "").Replace(s.text[from:to])
			if issued().MatchString(number) && passesLuhn(number) {
				s.found = append(s.found, Found{from, to, "card-number"})
			}
		}
	}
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
