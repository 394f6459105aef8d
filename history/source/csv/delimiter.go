package csv

import (
	"bytes"
	"cmp"
	"path"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/source"
)

// usual returns the delimiter that the file's name suggests.
func (r *reader) usual() byte {
	name := strings.ToLower(r.origin)
	for _, ext := range []string{".gz", ".zst", ".zstd"} {
		name = strings.TrimSuffix(name, ext)
	}
	if ext := path.Ext(name); ext == ".tsv" || ext == ".tab" {
		return '\t'
	}
	return ','
}

// detected has the delimiters that need not be declared.
const detected = ",\t;|"

// delimiters returns those that data may have, the usual one first.
func (r *reader) delimiters(data []byte) []byte {
	if r.format.Delimiter != 0 || r.format.Separator != "" {
		return []byte{byte(r.format.Delimiter)}
	}
	delimiters := []byte{r.usual()}
	for _, d := range []byte(detected) {
		if d != delimiters[0] && bytes.IndexByte(data, d) >= 0 && rune(d) != r.format.Quote && rune(d) != r.format.Escape {
			delimiters = append(delimiters, d)
		}
	}
	return delimiters
}

// layouts reads the sample with each delimiter that it may have. It leaves out
// those that give no row, and returns the reason if any.
func (r *reader) layouts(data []byte, final bool) (layouts []*layout, err error) {
	f := &r.format
	maySpace := f.Dialect == "" && f.Escape == 0 && f.Separator == ""
	for i, delimiter := range r.delimiters(data) {
		l := &layout{syntax: f.syntax(delimiter), pattern: f.SkipMatching, sampleMemory: sampleMemories.Get().(*sampleMemory)}
		if failed := l.read(data, final, r.in.Line(), maySpace); failed != nil && i == 0 {
			err = failed
		}
		if len(l.Rows) == 0 {
			if i == 0 {
				// Another delimiter would only make text of the same blank row or open quote.
				return nil, err
			}
			continue
		}
		l.omit(f)
		if f.SkipRows == nil && !f.NoHeader && f.HeaderHas == "" {
			l.FindHeader()
		}
		layouts = append(layouts, l)
	}
	return layouts, nil
}

// choose takes the layout whose rows best fit a header of several columns.
func (r *reader) choose(layouts []*layout) (*layout, error) {
	best := layouts[0]
	layouts = slices.DeleteFunc(layouts, func(l *layout) bool { return l.Rows[max(l.Header, l.Doubt)].Cells < 2 })
	slices.SortStableFunc(layouts, func(a, b *layout) int { return rank(b, a) })
	if len(layouts) > 0 {
		best = layouts[0]
	}
	if len(layouts) > 1 && rank(best, layouts[1]) == 0 {
		return nil, source.Refuse("the delimiter could be %q or %q: choose one with --delimiter", best.delimiter, layouts[1].delimiter)
	}
	if best.Doubt > 0 {
		first, other := best.Rows[0].Line, best.Rows[best.Doubt].Line
		return nil, source.Refuse("the header could be line %d, or line %d below a title: "+
			"choose with --skip-rows %d or --skip-rows %d, or name a cell of the header with --header-has",
			first, other, first-1, other-1)
	}
	if r.format.Delimiter == 0 && r.format.Separator == "" && best.delimiter != r.usual() {
		r.note("detected the delimiter %q", best.delimiter)
	}
	if best.spaced {
		r.note("ignored the space after each delimiter")
	}
	return best, nil
}

// rank is positive if a is the likelier reading, and zero if nothing tells them apart.
func rank(a, b *layout) int {
	return cmp.Or(
		cmp.Compare(a.score(), b.score()),
		cmp.Compare(b.Header, a.Header),
		// Names hold commas far more often than they hold tabs.
		cmp.Compare(one(a.delimiter == '\t'), one(b.delimiter == '\t')),
		// Without rows to go by, a header's commonest separator is its delimiter.
		one(len(a.Rows) == 1)*cmp.Compare(a.Rows[0].Cells, b.Rows[0].Cells),
	)
}

func one(set bool) int {
	if set {
		return 1
	}
	return 0
}
