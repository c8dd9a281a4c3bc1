// Package output prints everything that the plugin shows. It escapes the text that it is
// given, so that nothing from a cluster can send commands to the user's terminal.
package output

import (
	"fmt"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// Clean returns the text as one line that is safe to print. It writes Go escapes such as \x1b for
// control characters, invalid UTF-8, and invisible characters such as those that reverse the writing direction.
func Clean(text string) string { return cleanExcept(text, "") }

func cleanExcept(text, kept string) string {
	var clean strings.Builder
	for len(text) > 0 {
		r, size := utf8.DecodeRuneInString(text)
		switch {
		case r == utf8.RuneError && size == 1:
			fmt.Fprintf(&clean, `\x%02x`, text[0])
		case unicode.IsGraphic(r) || strings.ContainsRune(kept, r):
			clean.WriteRune(r)
		default:
			clean.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		}
		text = text[size:]
	}
	return clean.String()
}
