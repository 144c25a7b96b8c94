package label

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/ebo/ebo/contracts/parse/sheet"
)

// The number of labels that one command may set, and the length of a key and of a value, in bytes.
const (
	maxKeys       = 100
	maxKeyBytes   = 128
	maxValueBytes = 2 << 10
)

// verdicts are the words that are accepted for a verifier's result, in addition to those for true and false.
var verdicts = map[string]bool{
	"pass": true, "passed": true, "resolved": true, "success": true,
	"fail": false, "failed": false, "unresolved": false, "failure": false,
}

// Normalize validates a label, and returns its value in the canonical spelling that filters compare with.
func Normalize(key, value string) (string, error) {
	switch {
	case len(key) > maxKeyBytes || !utf8.ValidString(key) || strings.ContainsAny(key, "=,") || strings.ContainsFunc(key, unicode.IsControl):
		return "", fmt.Errorf("%.40q cannot be a label's key, which is up to %d bytes of text without a comma or an equals sign", key, maxKeyBytes)
	case len(value) > maxValueBytes:
		return "", fmt.Errorf("the value of %s is longer than the limit of %d KiB", key, maxValueBytes>>10)
	case !utf8.ValidString(value):
		return "", fmt.Errorf("the value of %s is not UTF-8 text", key)
	case value == "":
		return "", nil
	}
	boolValue, isBool := sheet.Bool(value)
	switch key {
	case "trial":
		trial, whole := sheet.Whole(value)
		if !whole || trial < 0 {
			return "", fmt.Errorf("a trial is a whole number, not %.40q", value)
		}
		return strconv.FormatInt(trial, 10), nil
	case "verified":
		if !isBool {
			boolValue, isBool = verdicts[strings.ToLower(value)]
			if !isBool {
				return "", fmt.Errorf("verified is true or false, not %.40q; leave it empty where there is no result", value)
			}
		}
		return strconv.FormatBool(boolValue), nil
	}
	// A spreadsheet rewrites true and false in capitals, and in its own language. Words of up to three letters, such as NO,
	// are left alone because they may be names.
	if isBool && len(value) > 3 && (value == strings.ToUpper(value) || value == "True" || value == "False") {
		return strconv.FormatBool(boolValue), nil
	}
	return value, nil
}
