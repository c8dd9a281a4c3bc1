package output

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"time"
	"unicode"
	"unicode/utf8"

	. "github.com/onsi/gomega"
	"pgregory.net/rapid"
	"sigs.k8s.io/yaml"
)

// echo puts its text in every place that a page has.
type echo struct {
	Text string `json:"text"`
}

func (e echo) Draw(page *Page) {
	page.Heading(e.Text)
	page.Table([]string{e.Text}, [][]Cell{{Bad.Text(e.Text)}})
	page.Remarks([]Remark{{About: e.Text, Label: e.Text, Message: e.Text}})
	page.Notes([]string{e.Text})
}

func (e echo) Facts() []Fact { return []Fact{{"same", "as ever"}, {"text", e.Text}} }

func terminal(screen *strings.Builder, width, height int) *Printer {
	return &Printer{stream: screen, size: func() (int, int) { return width, height }}
}

func TestClean(t *testing.T) {
	for text, want := range map[string]string{
		"plain, größer, 節点 \\ 'q'": "plain, größer, 節点 \\ 'q'",
		"\x1b]0;title\a":           `\x1b]0;title\a`,
		"one\r\ntwo\tthree\x7f":    `one\r\ntwo\tthree\x7f`,
		"\u009b2J":                 `\u009b2J`,
		"\x9b2J":                   `\x9b2J`,
		"safe\u202egnp.exe\u2028":  `safe\u202egnp.exe\u2028`,
	} {
		if got := Clean(text); got != want {
			t.Errorf("Clean(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestNoFormatPrintsAControlCharacter(t *testing.T) {
	pieces := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"\x1b[2J", "\x9b", "\u009b", "\u0085", "\u202e", "\r", "\n", `"`, `\`, `\u001b`, "\x7f", "\u2028", "\U000e0041"}))
	rapid.Check(t, func(t *rapid.T) {
		report := echo{strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")}
		g := NewWithT(t)
		var all strings.Builder
		for _, format := range []Format{"", JSON, YAML} {
			var document strings.Builder
			g.Expect(NewPrinter(&document).Report(format, report)).To(Succeed())
			g.Expect(NewPrinter(&all).Live(format).Show(report, time.Now())).To(BeTrue())
			// A script gets the true value. Only invalid UTF-8, which JSON cannot hold, is replaced.
			var decoded echo
			switch format {
			case JSON:
				g.Expect(json.Unmarshal([]byte(document.String()), &decoded)).To(Succeed())
				g.Expect(decoded.Text).To(Equal(string([]rune(report.Text))))
			case YAML:
				g.Expect(yaml.Unmarshal([]byte(document.String()), &decoded)).To(Succeed())
				g.Expect(decoded.Text).To(Equal(string([]rune(report.Text))))
			}
			all.WriteString(document.String())
		}
		_, _ = fmt.Fprint(NewPrinter(&all), report.Text)
		g.Expect(utf8.ValidString(all.String())).To(BeTrue())
		g.Expect(strings.IndexFunc(all.String(), func(r rune) bool { return !unicode.IsGraphic(r) && r != '\n' && r != '\t' })).To(Equal(-1))
	})
}

type numbers struct {
	Items []map[string]int `json:"items"`
	Flag  string           `json:"flag"`
}

func (numbers) Draw(*Page) {}

func TestYAMLLooksLikeKubectls(t *testing.T) {
	g, report := NewWithT(t), numbers{Items: []map[string]int{{"large": 123456789, "small": 1}}, Flag: "no"}
	var document strings.Builder
	g.Expect(NewPrinter(&document).Report(YAML, report)).To(Succeed())
	g.Expect(yaml.Marshal(report)).To(BeEquivalentTo(document.String()))
}

func TestTableAlignsColouredCellsAndDropsEmptyColumns(t *testing.T) {
	page := &Page{colour: true}
	page.Table([]string{"VM", "NODE", "PHASE", "AGE"}, [][]Cell{
		{Bad.Text("größer"), {}, {}, Plain.Text("5s")},
		Cells("b", "", "Waiting", "10m"),
	})
	NewWithT(t).Expect(page.lines).To(Equal([]string{
		"\x1b[1mVM\x1b[0m       \x1b[1mPHASE\x1b[0m     \x1b[1mAGE\x1b[0m",
		"\x1b[31mgrößer\x1b[0m   \x1b[2m-\x1b[0m         5s",
		"b        Waiting   10m",
	}))
}

func TestRemarksAreGroupedAndWrapped(t *testing.T) {
	page := &Page{width: 30}
	page.Remarks([]Remark{
		{"a", "Budget", "No node can be spared for now", Plain},
		{"b", "Stuck", "Act", Bad},
		{"c", "Budget", "No node can be spared for now", Plain},
	})
	NewWithT(t).Expect(page.lines).To(Equal([]string{"Stuck (b): Act", "Budget (a, c): No node can be", "  spared for now"}))
}

func TestLiveLogsOnlyChangesOffATerminal(t *testing.T) {
	g := NewWithT(t)
	var log strings.Builder
	live, now := NewPrinter(&log).Live(""), time.Date(2027, 1, 9, 4, 0, 0, 0, time.UTC)
	g.Expect(live.Show(echo{"one"}, now)).To(BeTrue())
	g.Expect(live.Show(echo{"one"}, now)).To(BeFalse())
	g.Expect(live.Show(echo{"two"}, now)).To(BeTrue())
	g.Expect(log.String()).To(Equal("2027-01-09T04:00:00Z same: as ever\n2027-01-09T04:00:00Z text: one\n2027-01-09T04:00:00Z text: two\n"))
}

func TestLiveRedrawsWithinATerminal(t *testing.T) {
	g := NewWithT(t)
	var screen strings.Builder
	live := terminal(&screen, 80, 5).Live("")
	g.Expect(live.Show(echo{"one"}, time.Now())).To(BeTrue())
	screen.Reset()
	g.Expect(live.Show(echo{"one"}, time.Now())).To(BeFalse())
	g.Expect(screen.String()).To(BeEmpty())
	g.Expect(live.Show(echo{"two"}, time.Now())).To(BeTrue())
	g.Expect(screen.String()).To(Equal("\r\x1b[4A" + eraseBelow + wrapOff + "two\n\ntwo\n(5 more lines)\n" + wrapOn))
}

func TestClipCountsOnlyWhatShows(t *testing.T) {
	g := NewWithT(t)
	line := "vm  \x1b[31mgrößer" + reset
	g.Expect(clip(line, 10)).To(Equal(line))
	g.Expect(clip(line, 8)).To(Equal("vm  \x1b[31mgrö" + reset + ">"))
}
