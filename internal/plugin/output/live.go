package output

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"time"
)

const (
	eraseBelow = "\x1b[J"
	// Wrapping is off while drawing. A line of wide characters can be too long even when clipped,
	// and if it wrapped, the next redraw would move the cursor up by too few lines.
	wrapOff, wrapOn = "\x1b[?7l", "\x1b[?7h"
)

// Progress is a Report that is shown again and again while a command waits.
type Progress interface {
	Report
	// Facts are compared between updates to find what has changed,
	// so they must not contain ages or countdowns.
	Facts() []Fact
}

// Fact is the current state of one thing, such as a VM or a host.
type Fact struct{ Subject, State string }

// Live shows progress. On a terminal it redraws in place. Elsewhere it prints a line for each change.
type Live struct {
	printer *Printer
	format  Format
	facts   []Fact
	drawn   []string
	shown   bool
}

// Live begins to show progress. With a format, each change prints a whole document.
func (p *Printer) Live(format Format) *Live { return &Live{printer: p, format: format} }

// Show brings the display up to date, and reports whether any fact has changed.
func (l *Live) Show(progress Progress, now time.Time) (changed bool, err error) {
	before, facts := l.facts, progress.Facts()
	changed = !l.shown || !slices.Equal(before, facts)
	l.facts, l.shown = facts, true
	switch {
	case l.format == "" && l.printer.size != nil:
		err = l.redraw(progress)
	case !changed:
	case l.format == "":
		err = l.printer.Print(func(page *Page) {
			for _, fact := range facts {
				if !slices.Contains(before, fact) {
					page.Paragraph(Plain.Text(now.UTC().Format(time.RFC3339)), fact.Subject+": "+fact.State)
				}
			}
		})
	default:
		if l.format == YAML {
			_, _ = io.WriteString(l.printer, "---\n") // If this fails, so does the next write, which is checked.
		}
		err = l.printer.Report(l.format, progress)
	}
	return changed, err
}

func (l *Live) redraw(progress Progress) error {
	lines := l.printer.render(progress.Draw)
	// Cut the report to the height of the terminal, because lines that scroll off the top cannot be redrawn.
	width, height := l.printer.size()
	if len(lines) >= height {
		kept := max(height-2, 0)
		lines = append(lines[:kept:kept], fmt.Sprintf("(%d more lines)", len(lines)-kept))
	}
	for i := range lines {
		lines[i] = clip(lines[i], width)
	}
	if slices.Equal(lines, l.drawn) {
		return nil
	}
	back := "\r"
	if len(l.drawn) > 0 {
		back += fmt.Sprintf("\x1b[%dA", len(l.drawn))
	}
	l.drawn = lines
	_, err := io.WriteString(l.printer.stream, back+eraseBelow+wrapOff+strings.Join(lines, "\n")+"\n"+wrapOn)
	return err
}

// glyph is one character of a drawn line, with the styles that begin before it and end after it.
var glyph = regexp.MustCompile(`(?:\x1b\[\d+m)*[^\x1b](?:\x1b\[0m)?`)

func clip(line string, width int) string {
	glyphs := glyph.FindAllString(line, -1)
	if len(glyphs) <= width {
		return line
	}
	clipped := strings.Join(glyphs[:width-1], "")
	if strings.Contains(clipped, "\x1b") {
		clipped += reset
	}
	return clipped + ">"
}
