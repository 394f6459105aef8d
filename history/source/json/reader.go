package json

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// A reader is read-only to its chunks once it is open.
type reader struct {
	format Format
	origin string
	stream source.Stream
	pass   *pass
	size   int
	header source.Header
	keys   *node
	// guess is set if the keys are those of the first rows.
	guess *builtin.Guess
	// shape is set if the format has RowsAt.
	shape *shape
	// stops end the unwrappers.
	stops []func()
	// advice is set if the rows look as if they were wrapped.
	advice *source.Advice
}

func (r *reader) open(ctx context.Context, opts source.ReadOptions) (err error) {
	r.header = source.Header{Ordered: true, WellFormed: true}
	if r.format.RowsAt != "" {
		if err := r.learnShape(ctx, opts); err != nil {
			return err
		}
	}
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
	r.header.Notes = slices.Concat(r.pass.in.Notes, r.header.Notes)
	if r.advice != nil {
		r.header.Advise(*r.advice)
	}
	for _, name := range names {
		r.header.Columns = append(r.header.Columns, record.Column{Name: name, Tag: record.Dynamic})
	}
	if r.shape != nil && r.shape.keyed && slices.Contains(names, keyColumn) {
		r.header.Key = []string{keyColumn}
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

func (r *reader) Close() error {
	r.stopUnwrapping()
	r.pass.in.Close()
	return r.stream.Close()
}

func (r *reader) stopUnwrapping() {
	for _, stop := range r.stops {
		stop()
	}
}

func (r *reader) Next(ctx context.Context) (source.Chunk, error) {
	claim, err := r.pass.next(ctx, r.size)
	if err != nil {
		return nil, r.explain(err)
	}
	return chunk{r, claim}, nil
}

// explain adds the advice on wrapped rows to a failure, such as a row that is too long.
func (r *reader) explain(err error) error {
	if err == nil || err == io.EOF || r.advice == nil { //nolint:errorlint // A wrapped EOF is a failure.
		return err
	}
	return fmt.Errorf("%w; %w", err, *r.advice)
}

// openText returns the text of src from its first byte that is not space, and the start of that.
func (r *reader) openText(ctx context.Context, src io.Reader) (*text.Input, []byte, error) {
	in, err := text.Open(ctx, src, r.stream.Unchanged, r.format.Encoding)
	if err != nil {
		return nil, nil, err
	}
	for {
		head, _, err := in.Peek(ctx, headBytes)
		if err != nil {
			return nil, nil, err
		}
		if len(head) == 0 {
			return nil, nil, text.ErrEmpty
		}
		n := len(head) - len(bytes.TrimLeft(head, space))
		if n == 0 {
			return in, head, nil
		}
		in.Discard(n)
	}
}

// begin starts a pass over src, and sees whether it holds an array.
func (r *reader) begin(ctx context.Context, src io.Reader) (*pass, error) {
	in, head, err := r.openText(ctx, src)
	if err != nil {
		return nil, err
	}
	if r.shape != nil {
		r.unwrap(ctx, in)
		return &pass{in: in, array: true, depths: newDepths()}, nil
	}
	array := head[0] == '['
	first := bytes.TrimLeft(head[1:], space)
	switch {
	case !array:
		if advice, ok := wrappedRows(head); ok {
			r.advice = &advice
		}
	case len(first) == 0:
	case first[0] == '[':
		advice := source.Advice{Reason: "each row must be an object; to read arrays as rows", Option: "rows-at", Value: "."}
		return nil, source.Refuse("line %d starts an array of arrays, and %w", in.Line(), advice)
	case strings.Contains(`"-0123456789`, string(first[:1])):
		return nil, source.Refuse("line %d starts an array of other values than objects: each row must be an object", in.Line())
	}
	return &pass{in: in, array: array, depths: newDepths()}, nil
}

// unwrap puts the rows at RowsAt in the place of the text.
func (r *reader) unwrap(ctx context.Context, in *text.Input) {
	// The work outlives the call that opens the dataset, and ends when that is closed.
	ctx, cancel := context.WithCancel(context.WithoutCancel(ctx))
	rows, out := io.Pipe()
	u := newUnwrapper(ctx, in.Rest(), out, r.format.RowsAt, r.shape)
	u.line = in.Line()
	go func() { _ = out.CloseWithError(u.run()) }()
	in.Replace(rows)
	r.stops = append(r.stops, cancel, func() { _ = rows.Close() })
}

// learnShape reads as far as it must to know how the rows at RowsAt are written.
func (r *reader) learnShape(ctx context.Context, opts source.ReadOptions) error {
	all, err := r.stream.Random(opts.TempDir)
	if err != nil {
		return err
	}
	in, head, err := r.openText(ctx, io.NewSectionReader(all, 0, all.Size()))
	if err != nil {
		return err
	}
	advice, advised := wrappedRows(head)
	r.shape = new(shape)
	u := newUnwrapper(ctx, in.Rest(), io.Discard, r.format.RowsAt, r.shape)
	u.line, u.learning = in.Line(), true
	switch err := u.run(); {
	case err == nil || errors.Is(err, errLearned):
	case advised && advice.Value != r.format.RowsAt:
		return fmt.Errorf("%w; %w", err, advice)
	default:
		return err
	}
	r.header.Notes, err = r.shape.name(r.format.Names)
	return err
}
