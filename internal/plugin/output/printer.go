package output

import (
	"io"
	"os"
	"strings"

	"golang.org/x/term"
)

// Printer writes to one stream.
type Printer struct {
	stream io.Writer
	// size is nil unless the stream is a terminal that can move its cursor.
	size   func() (width, height int)
	colour bool
}

// NewPrinter returns a Printer that uses colour if the stream is a terminal and NO_COLOR is not set.
func NewPrinter(stream io.Writer) *Printer {
	p := &Printer{stream: stream}
	file, isFile := stream.(*os.File)
	if !isFile || os.Getenv("TERM") == "dumb" {
		return p
	}
	if fd := int(file.Fd()); term.IsTerminal(fd) {
		p.colour = os.Getenv("NO_COLOR") == ""
		p.size = func() (int, int) {
			if width, height, err := term.GetSize(fd); err == nil && width > 0 && height > 0 {
				return width, height
			}
			return 80, 24
		}
	}
	return p
}

// Write implements io.Writer. It escapes text as Clean does, but keeps line breaks and tabs.
func (p *Printer) Write(text []byte) (int, error) {
	if _, err := io.WriteString(p.stream, cleanExcept(string(text), "\n\t")); err != nil {
		return 0, err
	}
	return len(text), nil
}

// Print prints the page that draw makes.
func (p *Printer) Print(draw func(*Page)) error {
	lines := p.render(draw)
	if len(lines) == 0 {
		return nil
	}
	_, err := io.WriteString(p.stream, strings.Join(lines, "\n")+"\n")
	return err
}

// Say prints one paragraph. It ignores write errors, so use it only for messages that a command can do without.
func (p *Printer) Say(label Cell, text string) {
	_ = p.Print(func(page *Page) { page.Paragraph(label, text) })
}

func (p *Printer) render(draw func(*Page)) []string {
	page := &Page{colour: p.colour}
	if p.size != nil {
		page.width, _ = p.size()
	}
	draw(page)
	return page.lines
}
