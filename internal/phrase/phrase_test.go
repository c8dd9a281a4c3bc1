package phrase_test

import (
	"slices"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"

	"github.com/evacuator/evacuator/internal/phrase"
)

func TestNames(t *testing.T) {
	for want, names := range map[string][]string{
		"":                   nil,
		"a, b, c":            {"c", "a", "b", "a"},
		"a, b, c and 2 more": {"e", "d", "c", "b", "a"},
	} {
		given := slices.Clone(names)
		NewWithT(t).Expect(phrase.Names(given)).To(Equal(want))
		NewWithT(t).Expect(given).To(Equal(names), "the caller's slice must keep its order")
	}
}

func TestShortenKeepsAValidPrefixWithinTheLimit(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		g, text, limit := NewWithT(t), rapid.String().Draw(t, "text"), rapid.IntRange(0, 40).Draw(t, "limit")
		short := phrase.Shorten(text, limit)
		g.Expect(len(short)).To(BeNumerically("<=", limit))
		g.Expect(utf8.ValidString(short)).To(BeTrue())
		g.Expect(strings.HasPrefix(text, strings.TrimSuffix(short, "..."))).To(BeTrue())
		g.Expect(short == text).To(Equal(len(text) <= limit))
	})
}

func TestQuoteGivesOneLineWithNoControlCharacters(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		quoted := phrase.Quote(rapid.String().Draw(t, "text") + string(rapid.SliceOf(rapid.Byte()).Draw(t, "bytes")))
		if !utf8.ValidString(quoted) || strings.ContainsFunc(quoted, func(r rune) bool { return !unicode.IsPrint(r) }) {
			t.Fatalf("%+q is not printable", quoted)
		}
	})
	NewWithT(t).Expect(phrase.Quote(strings.Repeat("x", 201))).To(Equal(`"` + strings.Repeat("x", 197) + `..."`))
}

func TestTimeIsInUTC(t *testing.T) {
	NewWithT(t).Expect(phrase.Time(time.Date(2027, 1, 9, 5, 0, 0, 1, time.FixedZone("", 3600)))).To(Equal("2027-01-09T04:00:00Z"))
}
