// Package json reads JSON objects as the rows of a table: an array of them, or
// one after another, as in JSON Lines.
//
// Numbers stay exactly as written, and a key that is absent is not null. The
// zero [Format] makes a column of every key that any object has.
package json

import (
	"bytes"
	"context"
	"io"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// Format is a [source.Format] for JSON Lines and JSON arrays. Without Columns
// and Rest it reads its object twice, first to find the keys.
type Format struct {
	// Encoding is a name such as "windows-1252". Empty detects UTF-8 and UTF-16.
	Encoding string
	// Columns lists the keys to read. A name with dots, such as "user.id", is a
	// path into nested objects unless an object has that very key.
	Columns []string
	// Rest names a last column, which gathers all that Columns leaves out into
	// one object.
	Rest string
}

// Dataset returns the table that obj holds.
func (f Format) Dataset(obj source.Object) source.Dataset {
	return text.Dataset(obj, f.check(), func(ctx context.Context, stream source.Stream, opts source.ReadOptions) (source.Reader, error) {
		r := &reader{format: f, origin: obj.Name(), stream: stream}
		return r, r.open(ctx, opts)
	})
}

func (f Format) declared() bool { return len(f.Columns) > 0 || f.Rest != "" }

func (f Format) check() error {
	if len(f.Columns)+min(len(f.Rest), 1) > record.MaxColumns {
		return source.Refuse("--columns names more columns than the limit of %d", record.MaxColumns)
	}
	seen := map[string]bool{}
	for _, name := range f.Columns {
		switch {
		case name == "":
			return source.Refuse("--columns has an empty name")
		case seen[name]:
			return source.Refuse("--columns has %q twice", name)
		case name == f.Rest:
			return source.Refuse("--rest %q is also one of --columns", name)
		case strings.Count(name, ".") >= record.MaxDepth:
			return source.Refuse("--columns has a path deeper than the limit of %d", record.MaxDepth)
		}
		seen[name] = true
	}
	return nil
}

// A reader is read-only to its chunks once it is open.
type reader struct {
	format Format
	origin string
	stream source.Stream
	pass   *pass
	size   int
	header source.Header
	keys   *node
}

func (r *reader) open(ctx context.Context, opts source.ReadOptions) (err error) {
	names := r.format.Columns
	if r.format.declared() {
		r.keys = pathTree(names)
	} else {
		if names, err = r.discover(ctx, opts); err != nil {
			return err
		}
		r.keys = keyTree(names)
	}
	if r.pass, err = r.begin(ctx, r.stream); err != nil {
		return err
	}
	r.size = text.SparseChunk(opts.Chunk(), len(names))
	r.header = source.Header{Ordered: true, WellFormed: true, Notes: r.pass.in.Notes}
	for _, name := range names {
		r.header.Columns = append(r.header.Columns, record.Column{Name: name, Tag: record.Dynamic})
	}
	// A column is not the same thing when it is a path, or stands for other keys.
	if rest := r.format.Rest; rest != "" {
		r.header.Columns = append(r.header.Columns, record.Column{Name: rest, Tag: record.Dynamic})
		r.header.Spelling = []string{"rest=" + rest}
	} else if r.format.declared() {
		r.header.Spelling = []string{"other-keys=ignored"}
	}
	return nil
}

func (r *reader) Header() source.Header { return r.header }
func (r *reader) Version() string       { return r.pass.in.Version() }
func (r *reader) Close() error          { return r.stream.Close() }

func (r *reader) Next(ctx context.Context) (source.Chunk, error) {
	piece, err := r.pass.next(ctx, r.size)
	if err != nil {
		return nil, err
	}
	return chunk{r, piece}, nil
}

// begin starts a pass over src, and sees whether it holds an array.
func (r *reader) begin(ctx context.Context, src io.Reader) (*pass, error) {
	in, err := text.Open(ctx, src, r.stream.Unchanged, r.format.Encoding)
	if err != nil {
		return nil, err
	}
	const window = 4096
	for {
		data, _, err := in.Peek(ctx, window)
		if err != nil {
			return nil, err
		}
		if len(data) == 0 {
			return nil, text.ErrEmpty
		}
		if n := len(data) - len(bytes.TrimLeft(data, space)); n > 0 {
			in.Discard(n)
			continue
		}
		array := data[0] == '['
		if first := bytes.TrimLeft(data[1:], space); array && len(first) > 0 && strings.Contains(`["-0123456789`, string(first[:1])) {
			return nil, source.Refuse("line %d starts an array of other values than objects: each row must be an object", in.Line())
		}
		return &pass{in: in, array: array, depths: newDepths()}, nil
	}
}
