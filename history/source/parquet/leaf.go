package parquet

import (
	"errors"
	"fmt"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// maxChunkBytes is where a row is given up without waiting for its end. A smaller
// one that is over the limit is lost alone, when it is decoded.
const maxChunkBytes = 8 * record.MaxRowBytes

// maxSpelledBytes is more than a chunk's text can take unless its last row is over the limit.
const maxSpelledBytes = record.MaxRowBytes + record.MaxCellBytes

var (
	errRowSize  = fmt.Errorf("a row is larger than the limit of %d MiB", record.MaxRowBytes>>20)
	errCellSize = fmt.Errorf("the value is larger than the limit of %d MiB", record.MaxCellBytes>>20)
)

// A span is a run of a page's entries.
type span struct {
	*page
	from, to int
	value    int // the index of its first value
}

// A leafReader deals one leaf's entries out to chunks, in whole rows.
type leafReader struct {
	pages        pageReader
	page         *page
	entry, value int // the next of each in page
	rows         int // that start in what is left of page
}

func (l *leafReader) start(c *columnMetaData, ahead *track) {
	l.dropPage()
	*l = leafReader{pages: l.pages}
	l.pages.start(c, ahead)
}

func (l *leafReader) dropPage() {
	if l.page != nil {
		l.page.release()
		l.page = nil
	}
}

func (l *leafReader) fault(err error) error {
	return fmt.Errorf("column %q: %w", l.pages.leaf.path, err)
}

func (l *leafReader) exhausted() bool { return l.entry == l.page.n && l.pages.left == 0 }

func (l *leafReader) atPageEnd() bool { return l.page == nil || l.entry == l.page.n }

// ready makes sure that a row starts at the next entry.
func (l *leafReader) ready() error {
	if l.atPageEnd() {
		if err := l.turn(); err != nil {
			return err
		}
	}
	if l.page.rep != nil && l.page.rep[l.entry] != 0 {
		return errors.New("it starts in the middle of a row")
	}
	return nil
}

func (l *leafReader) turn() error {
	l.dropPage() // the budget no longer counts it
	p, err := l.pages.next()
	if err != nil {
		return err
	}
	l.page = p
	l.entry = 0
	l.value = 0
	l.rows = p.rows
	return nil
}

// take adds rows that start in the current page to spans, and returns their cost.
func (l *leafReader) take(rows int, spans *[]span) (int, error) {
	cost := l.takeFromPage(rows, spans)
	// The last of them may go on in the next page, which only that page can tell.
	for l.page.rep != nil && l.entry == l.page.n && l.pages.left > 0 {
		if cost > maxChunkBytes {
			return 0, errRowSize
		}
		if err := l.turn(); err != nil {
			return 0, err
		}
		cost += l.takeFromPage(0, spans)
	}
	return cost, nil
}

// takeFromPage takes the entries up to the start of the row after so many rows.
func (l *leafReader) takeFromPage(rows int, spans *[]span) (cost int) {
	p, end := l.page, l.entry+rows
	l.rows -= rows
	if p.rep != nil {
		for end = l.entry; end < p.n && (rows > 0 || p.rep[end] != 0); end++ {
			if p.rep[end] == 0 {
				rows--
			}
		}
	}
	switch last := len(*spans) - 1; {
	case end == l.entry:
		return 0
	case last >= 0 && (*spans)[last].page == p:
		(*spans)[last].to = end
	default:
		p.share()
		*spans = append(*spans, span{page: p, from: l.entry, to: end, value: l.value})
	}
	present := p.present(l.pages.leaf, l.entry, end)
	cost = (end - l.entry) * l.pages.leaf.entryCost
	switch {
	case p.dict == nil:
		cost += p.values.size(l.value, l.value+present)
	case p.dict.longest <= 2*entryCost:
		cost += present * p.dict.longest // near enough, and spares a look at each
	default:
		for _, i := range p.indexes[l.value : l.value+present] {
			cost += len(p.dict.at(int(i)))
		}
	}
	l.entry, l.value = end, l.value+present
	return cost
}
