package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/klauspost/compress/gzip"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/ahead"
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
	vacant   []int             // the file's columns that claim to hold only nulls, and are of another type than the table's
	repeated map[int]partition // by the file's column that the path gives too
	from     []mapping         // for each of the table's columns
	asIs     bool              // whether the file's rows are the table's

	plainColumns func() []direct.Column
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
	p.plainColumns = sync.OnceValue(p.findPlainColumns)
	partitions, err := partitionsOf(file.Name)
	if err != nil {
		return nil, err
	}
	ds := file.format.Dataset(p)
	p.split = ds.Split
	if p.split != source.ByShare {
		opts.Share = source.Share{}
	}
	if p.reader, err = ds.Open(ctx, opts); err != nil {
		return nil, t.explainUnopened(ctx, p, err)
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

// errEmptyPart is no failure: the part has no rows, and no columns either.
var errEmptyPart = errors.New("the part is empty")

// explainUnopened looks whether a part that did not open has nothing in it, as
// Spark leaves an empty partition. Only a marker tells that from one that was cut off.
func (t *table) explainUnopened(ctx context.Context, p *part, cause error) error {
	const longestEmpty = 1 << 10
	if errors.Is(cause, ahead.ErrTooEarly) {
		return cause
	}
	head, err := readSmall(ctx, p.fsys, p.path, longestEmpty)
	switch {
	case err != nil || len(head) == longestEmpty || !holdsNothing(head):
		return cause
	case t.dir.opts.RequireMarker == "":
		return fmt.Errorf("%w; %w", cause, source.Advice{
			Reason: "Spark leaves such parts; to read them as empty once the job has marked its end", Option: "require-marker", Value: "_SUCCESS",
		})
	}
	return errEmptyPart
}

func holdsNothing(file []byte) bool {
	if len(file) == 0 {
		return true
	}
	unpacked, err := gzip.NewReader(bytes.NewReader(file))
	if err != nil {
		return false
	}
	_, err = io.ReadFull(unpacked, make([]byte, 1))
	return errors.Is(err, io.EOF)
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

func (c closedOnce) Close() error             { return c.close() }
func (c closedOnce) InPlace() *byterange.File { return byterange.Of(c.Stream) }

// release closes the file, which no chunk needs: what a chunk read after the last
// call to Next would have escaped the check that the file is unchanged.
func (p *part) release() {
	for _, s := range p.streams {
		_ = s.Close() // it was only read
	}
}

func (p *part) close() { _ = p.reader.Close() }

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
