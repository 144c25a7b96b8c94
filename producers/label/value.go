package label

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts/parse/sheet"
)

// The limits of what one command sets.
const (
	maxKeys  = 100
	maxKey   = 128
	maxValue = 2 << 10
)

// verdicts are the words for a verifier's result, beside those for true and false.
var verdicts = map[string]bool{
	"pass": true, "passed": true, "resolved": true, "success": true,
	"fail": false, "failed": false, "unresolved": false, "failure": false,
}

// Normalize checks a label, and gives its value the one spelling that filters compare with.
func Normalize(key, value string) (string, error) {
	switch {
	case len(key) > maxKey || !utf8.ValidString(key) || strings.ContainsAny(key, "=,") || strings.ContainsFunc(key, unicode.IsControl):
		return "", fmt.Errorf("%.40q cannot be a label's key, which is up to %d bytes of text without a comma or an equals sign", key, maxKey)
	case len(value) > maxValue:
		return "", fmt.Errorf("the value of %s is longer than the limit of %d KiB", key, maxValue>>10)
	case !utf8.ValidString(value):
		return "", fmt.Errorf("the value of %s is not UTF-8 text", key)
	case value == "":
		return "", nil
	}
	truth, isTruth := sheet.Bool(value)
	switch key {
	case "trial":
		trial, whole := sheet.Whole(value)
		if !whole || trial < 0 {
			return "", fmt.Errorf("a trial is a whole number, not %.40q", value)
		}
		return strconv.FormatInt(trial, 10), nil
	case "verified":
		if !isTruth {
			if truth, isTruth = verdicts[strings.ToLower(value)]; !isTruth {
				return "", fmt.Errorf("verified is true or false, not %.40q; leave it empty where there is no result", value)
			}
		}
		return strconv.FormatBool(truth), nil
	}
	// A spreadsheet respells true and false, in capitals and in its own language. Shorter words, such as NO, may be names.
	if isTruth && len(value) > 3 && (value == strings.ToUpper(value) || value == "True" || value == "False") {
		return strconv.FormatBool(truth), nil
	}
	return value, nil
}
