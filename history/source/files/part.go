package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// A part is one open file of a table.
type part struct {
	object
	reader  source.Reader
	streams []source.Stream
	split   source.Split
	share   source.Share
	chunks  int
	pending atomic.Int64 // chunks handed out and not yet decoded

	columns  []record.Column // the file's own, then those that only its path gives
	width    int             // of the file's own
	fromPath []record.Value
	repeated map[int]partition // by the file's column that the path gives too
	from     []int             // for each of the table's columns, an index in columns or -1
	asIs     bool              // whether the file's rows are the table's
}

// partName numbers a part whose path is shown without its values.
func (t *table) partName(i int) string {
	rel := t.found.files[i].Name
	if t.dir.show(rel) == rel {
		return t.dir.locate(rel)
	}
	return fmt.Sprintf("part %d of %s", i+1, t.dir.locate(rel))
}

func (t *table) openPart(ctx context.Context, i int, opts source.ReadOptions) (*part, error) {
	file := t.found.files[i]
	p := &part{object: object{fsys: t.dir.fsys, path: join(t.dir.base, file.Name), name: t.partName(i)}, share: opts.Share}
	partitions, err := partitionsOf(file.Name)
	if err != nil {
		return nil, err
	}
	ds := file.format.Dataset(p)
	if p.split = ds.Split; p.split != source.ByShare {
		opts.Share = source.Share{}
	}
	if p.reader, err = ds.Open(ctx, opts); err != nil {
		return nil, err
	}
	own := p.reader.Header().Columns
	p.columns, p.width, p.repeated = slices.Clone(own), len(own), map[int]partition{}
	tag := record.Text
	if dynamic(own) {
		tag = record.Dynamic // as the column would be if the file held it
	}
	for _, pt := range partitions {
		if at := slices.IndexFunc(own, func(c record.Column) bool { return c.Name == pt.name }); at >= 0 {
			p.repeated[at] = pt
			continue
		}
		p.columns = append(p.columns, record.Column{Name: pt.name, Tag: tag})
		p.fromPath = append(p.fromPath, pt.value)
	}
	return p, nil
}

// Open keeps hold of the stream, so that release can close it.
func (p *part) Open(ctx context.Context) (source.Stream, error) {
	s, err := p.object.Open(ctx)
	if err != nil {
		return nil, err
	}
	s = closedOnce{Stream: s, close: sync.OnceValue(s.Close)}
	p.streams = append(p.streams, s)
	return s, nil
}

type closedOnce struct {
	source.Stream
	close func() error
}

func (c closedOnce) Close() error { return c.close() }

// release closes the file, which no chunk needs: what a chunk read after the last
// call to Next would have escaped the check that the file is unchanged.
func (p *part) release() {
	for _, s := range p.streams {
		_ = s.Close() // it was only read
	}
}

func (p *part) close() { _ = p.reader.Close() }

// fit maps the part's columns to the table's by name, or says how they disagree.
func (p *part) fit(table source.Header) error {
	if !slices.Equal(p.reader.Header().Spelling, table.Spelling) {
		return errors.New("it is not in the same format as the table's first part")
	}
	index := make(map[string]int, len(p.columns))
	for i, c := range p.columns {
		index[c.Name] = i
	}
	p.asIs = p.width == len(table.Columns) && len(p.repeated) == 0
	for at, want := range table.Columns {
		i, ok := index[want.Name]
		switch {
		case !ok && want.Tag == record.Dynamic:
			i = -1
		case !ok:
			return fmt.Errorf("it lacks column %q, which the table's first part has", want.Name)
		case p.columns[i] != want:
			return fmt.Errorf("column %q is %s here but %s in the table's first part", want.Name, typeOf(p.columns[i]), typeOf(want))
		}
		delete(index, want.Name)
		p.from = append(p.from, i)
		p.asIs = p.asIs && i == at
	}
	for _, c := range p.columns {
		if _, extra := index[c.Name]; extra {
			return fmt.Errorf("it has column %q, which the table's first part lacks", c.Name)
		}
	}
	return nil
}

func typeOf(c record.Column) string {
	if c.Native != "" {
		return c.Native
	}
	return c.Tag.String()
}

// next returns the next chunk of the part that belongs to its share.
func (p *part) next(ctx context.Context) (source.Chunk, error) {
	if p.split == source.Whole && p.share.Index > 0 {
		return nil, io.EOF
	}
	for {
		chunk, err := p.reader.Next(ctx)
		if err != nil {
			return nil, err
		}
		p.chunks++
		if p.split != source.ByChunk || p.share.Owns(p.chunks-1) {
			p.pending.Add(1)
			return partChunk{part: p, inner: chunk}, nil
		}
	}
}

type partChunk struct {
	*part
	inner source.Chunk
}

func (c partChunk) Decode(b *source.Batch) {
	defer c.pending.Add(-1)
	b.Width = c.width
	c.inner.Decode(b)
	if c.asIs {
		return
	}
	if len(c.repeated) > 0 {
		c.dropContradictions(b)
	}
	row := make([]record.Cell, len(c.columns))
	for i, v := range c.fromPath {
		row[c.width+i] = record.Cell{Tag: v.Tag, Start: uint32(len(b.Data)), End: uint32(len(b.Data) + len(v.Data))}
		b.Data = append(b.Data, v.Data...)
	}
	// Rows only grow, so they can be rewritten in place from the last.
	rows := len(b.Lines)
	b.Width = len(c.from)
	b.Cells = slices.Grow(b.Cells, rows*(b.Width-c.width))[:rows*b.Width]
	for i := rows - 1; i >= 0; i-- {
		copy(row[:c.width], b.Cells[i*c.width:])
		out := b.Row(i)
		for at, from := range c.from {
			if from < 0 {
				out[at] = record.Cell{Tag: record.Missing}
			} else {
				out[at] = row[from]
			}
		}
	}
}

// dropContradictions loses the rows that disagree with their folder, since some
// readers would believe the one and some the other.
func (p *part) dropContradictions(b *source.Batch) {
	cells, lines, lost := b.Cells, b.Lines, b.Lost
	b.Cells, b.Lines, b.Lost = cells[:0], lines[:0], nil
	for i, line := range lines {
		for ; len(lost) > 0 && lost[0].Before <= i; lost = lost[1:] {
			b.Fail(lost[0].Line, lost[0].Err)
		}
		row := cells[i*p.width : (i+1)*p.width]
		if at := p.contradicted(b, row); at >= 0 {
			b.Fail(line, fmt.Errorf("column %q disagrees with its partition folder", p.columns[at].Name))
			continue
		}
		b.Cells = append(b.Cells, row...)
		b.EndRow(line)
	}
	for _, loss := range lost {
		b.Fail(loss.Line, loss.Err)
	}
}

// contradicted returns the first column of row that disagrees with its folder, or -1.
func (p *part) contradicted(b *source.Batch, row []record.Cell) int {
	first := -1
	for at, pt := range p.repeated {
		if (first < 0 || at < first) && pt.contradicts(b.Value(row[at])) {
			first = at
		}
	}
	return first
}
