package output

import (
	"slices"
	"strings"
	"unicode/utf8"
)

const (
	columnGap     = 3
	hangingIndent = 2
	// maxProseWidth keeps paragraphs readable on a wide terminal.
	maxProseWidth = 120
)

// Style is how a Cell looks on a terminal. It only adds emphasis: the text must be clear without it.
type Style int

// The styles, in order of severity. The zero Style is Plain.
const (
	Faint Style = iota - 1
	Plain
	Bold
	Good
	Warn
	Bad
)

const reset = "\x1b[0m"

var colourCodes = map[Style]string{Bold: "1", Faint: "2", Good: "32", Warn: "33", Bad: "31"}

// Cell is text in one style.
type Cell struct {
	text  string
	style Style
}

// Text returns a Cell in this style.
func (s Style) Text(text string) Cell { return Cell{Clean(text), s} }

// Cells returns plain cells.
func Cells(texts ...string) []Cell {
	var cells []Cell
	for _, text := range texts {
		cells = append(cells, Plain.Text(text))
	}
	return cells
}

func (c Cell) width() int { return utf8.RuneCountInString(c.text) }

// Page collects the lines of a report before they are printed.
type Page struct {
	lines  []string
	colour bool
	// width is zero if the output is not a terminal. Paragraphs are then not wrapped, which suits grep.
	width int
}

func (p *Page) paint(c Cell) string {
	if !p.colour || c.style == Plain || c.text == "" {
		return c.text
	}
	return "\x1b[" + colourCodes[c.style] + "m" + c.text + reset
}

// Gap leaves one empty line between sections.
func (p *Page) Gap() {
	if len(p.lines) > 0 && p.lines[len(p.lines)-1] != "" {
		p.lines = append(p.lines, "")
	}
}

// Heading begins a section.
func (p *Page) Heading(text string) {
	p.Gap()
	p.lines = append(p.lines, p.paint(Bold.Text(text)))
}

// Paragraph adds text after an optional label. On a terminal it is wrapped between words.
func (p *Page) Paragraph(label Cell, text string) { p.wrap(label, text, hangingIndent) }

// Item is a Paragraph whose wrapped lines are indented past its label.
func (p *Page) Item(label Cell, text string) { p.wrap(label, text, label.width()+1) }

func (p *Page) wrap(label Cell, text string, indent int) {
	line, used, empty := p.paint(label), label.width(), label.text == ""
	for word := range strings.FieldsSeq(Clean(text)) {
		length := utf8.RuneCountInString(word)
		switch {
		case empty:
		case p.width > 0 && used+1+length > min(p.width, maxProseWidth):
			p.lines = append(p.lines, line)
			line, used = strings.Repeat(" ", indent), indent
		default:
			line, used = line+" ", used+1
		}
		line, used, empty = line+word, used+length, false
	}
	p.lines = append(p.lines, line)
}

// Notes adds a paragraph labelled "Note:" for each note.
func (p *Page) Notes(notes []string) {
	if len(notes) > 0 {
		p.Gap()
	}
	for _, note := range notes {
		p.Paragraph(Faint.Text("Note:"), note)
	}
}

// Table adds aligned columns. It leaves out a column that is empty in every row.
func (p *Page) Table(header []string, rows [][]Cell) {
	if len(rows) == 0 {
		return
	}
	p.Gap()
	lines := make([]string, len(rows)+1)
	for column, title := range header {
		if !slices.ContainsFunc(rows, func(row []Cell) bool { return row[column].text != "" }) {
			continue
		}
		cells := []Cell{Bold.Text(title)}
		for _, row := range rows {
			cells = append(cells, row[column].orDash())
		}
		widest := slices.MaxFunc(cells, func(a, b Cell) int { return a.width() - b.width() }).width()
		for i, cell := range cells {
			lines[i] += p.paint(cell) + strings.Repeat(" ", widest-cell.width()+columnGap)
		}
	}
	for _, line := range lines {
		p.lines = append(p.lines, strings.TrimRight(line, " "))
	}
}

func (c Cell) orDash() Cell {
	if c.text == "" {
		return Faint.Text("-")
	}
	return c
}
