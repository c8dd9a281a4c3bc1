package output

import (
	"cmp"
	"slices"

	"github.com/evacuator/evacuator/internal/phrase"
)

// Remark is a message about one row of a table. About is the name of that row.
type Remark struct {
	About, Label, Message string
	Style                 Style
}

// Remarks prints each distinct remark once, with the rows that it applies to. The most severe come first.
func (p *Page) Remarks(remarks []Remark) {
	var distinct []Remark
	about := map[Remark][]string{}
	for _, remark := range remarks {
		name := remark.About
		if remark.About = ""; about[remark] == nil {
			distinct = append(distinct, remark)
		}
		about[remark] = append(about[remark], name)
	}
	slices.SortStableFunc(distinct, func(a, b Remark) int { return cmp.Compare(b.Style, a.Style) })
	if len(distinct) > 0 {
		p.Gap()
	}
	for _, remark := range distinct {
		p.Paragraph(remark.Style.Text(remark.Label), "("+phrase.Names(about[remark])+"): "+remark.Message)
	}
}
