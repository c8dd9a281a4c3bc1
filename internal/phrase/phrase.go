// Package phrase formats the parts that many messages share: lists of names, times, and text from outside.
package phrase

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	maxNames       = 3
	maxQuotedBytes = 200
)

// Names lists at most three names. They are sorted, so that an unchanged state
// gives an unchanged message and no write.
func Names(names []string) string {
	sorted := slices.Compact(slices.Sorted(slices.Values(names)))
	if len(sorted) <= maxNames {
		return strings.Join(sorted, ", ")
	}
	return fmt.Sprintf("%s and %d more", strings.Join(sorted[:maxNames], ", "), len(sorted)-maxNames)
}

// Quote shortens and quotes text from outside, so that it is one line with no control characters.
func Quote(text string) string {
	return fmt.Sprintf("%q", Shorten(text, maxQuotedBytes))
}

// Shorten cuts text to at most limit bytes, without splitting a character.
func Shorten(text string, limit int) string {
	const ellipsis = "..."
	if len(text) <= limit {
		return text
	}
	if limit < len(ellipsis) {
		return ""
	}
	end := limit - len(ellipsis)
	for end > 0 && !utf8.RuneStart(text[end]) {
		end--
	}
	return text[:end] + ellipsis
}

// EscapeJSON rewrites the control and invisible characters in a JSON document as \u escapes,
// which changes no value. encoding/json leaves some of them raw, although a terminal may take
// them for a line break (U+0085), a command (U+009B) or a change of direction (U+202E).
func EscapeJSON(document []byte) []byte {
	var escaped bytes.Buffer
	for _, r := range string(document) {
		// A raw newline can only be the document's own layout.
		if unicode.IsGraphic(r) || r == '\n' {
			escaped.WriteRune(r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			fmt.Fprintf(&escaped, `\u%04x`, unit)
		}
	}
	return escaped.Bytes()
}

var connectionPorts = regexp.MustCompile(` \S+:\d+->\S+:\d+`)

// Steady removes a broken connection's addresses from an error's text. The local port
// differs on every retry, so a status with that text would be written again each time.
func Steady(message string) string {
	return connectionPorts.ReplaceAllString(message, "")
}

// Time formats a time in UTC, as the API does.
func Time(t time.Time) string {
	return t.UTC().Format(time.RFC3339)
}
