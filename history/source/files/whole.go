package files

import (
	"context"
	"errors"
	"io"
	"strconv"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// Whole is the format of any bytes. It gives them in pieces of 64 KiB, each with
// its offset, so that moving a piece is a change. An empty file is one empty piece.
const Whole = whole(64 << 10)

// whole is the size of a piece, which is part of every whole file's fingerprint.
type whole int

func (w whole) Dataset(obj source.Object) source.Dataset {
	return source.Dataset{Open: func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		s, err := obj.Open(ctx)
		if err != nil {
			return nil, err
		}
		return &wholeReader{Stream: s, name: obj.Name(), chunk: max(opts.Chunk()/int(w), 1) * int(w)}, nil
	}}
}

type wholeReader struct {
	source.Stream
	name   string
	chunk  int
	offset int64
	ended  bool
}

func (*wholeReader) Header() source.Header {
	return source.Header{
		Columns: []record.Column{{Name: "offset", Tag: record.Integer}, {Name: "bytes", Tag: record.Bytes}},
		Opaque:  true,
		Ordered: true,
	}
}

func (*wholeReader) Version() string { return "" }

func (r *wholeReader) Next(ctx context.Context) (source.Chunk, error) {
	if err := ctx.Err(); err != nil {
		return nil, err
	}
	if !r.ended {
		// Not io.ReadFull, which reports a short file and a cut stream alike.
		data, n := make([]byte, r.chunk, r.chunk+r.chunk>>10), 0 // with room for the offsets
		for n < len(data) && !r.ended {
			got, err := r.Read(data[n:])
			r.ended = errors.Is(err, io.EOF)
			if err != nil && !r.ended {
				return nil, err
			}
			n += got
		}
		if n > 0 || r.offset == 0 {
			r.offset += int64(n)
			return pieces{name: r.name, offset: r.offset - int64(n), data: data[:n]}, nil
		}
	}
	if err := r.Unchanged(); err != nil {
		return nil, err
	}
	return nil, io.EOF
}

type pieces struct {
	name   string
	offset int64
	data   []byte
}

func (p pieces) Decode(b *source.Batch) {
	const size = int(Whole)
	b.Origin, b.Data = p.name, p.data
	for start := 0; start == 0 || start < len(p.data); start += size {
		offset := p.offset + int64(start)
		b.Extend(record.Integer, strconv.AppendInt(b.Data, offset, 10))
		b.Cells = append(b.Cells, record.Cell{Tag: record.Bytes, Start: uint32(start), End: uint32(min(start+size, len(p.data)))})
		b.EndRow(offset/int64(size) + 1)
	}
}
