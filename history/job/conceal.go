package job

import (
	"context"
	"errors"
	"io"
	"maps"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/internal/direct"
	"github.com/pipewhy/pwhist/history/source"
)

// A concealer maps the values of variables to their references, which it puts
// back in messages. Any variable may be a secret, and messages are stored.
type concealer map[string]string

func (c concealer) text(s string) string {
	longestFirst := slices.SortedFunc(maps.Keys(c), func(a, b string) int { return len(b) - len(a) })
	var out strings.Builder
	for i := 0; i < len(s); {
		n := slices.IndexFunc(longestFirst, func(value string) bool { return standsAt(s, i, value) })
		if n < 0 {
			out.WriteByte(s[i])
			i++
			continue
		}
		out.WriteString(c[longestFirst[n]])
		i += len(longestFirst[n])
	}
	return out.String()
}

// standsAt reports whether value is at s[i:]. A short one, such as "eu", must not
// be just part of a word.
func standsAt(s string, i int, value string) bool {
	const short = 6
	inWord := func(i int) bool { return i > 0 && i < len(s) && isAlphanumeric(s[i-1]) && isAlphanumeric(s[i]) }
	return strings.HasPrefix(s[i:], value) && (len(value) >= short || !inWord(i) && !inWord(i+len(value)))
}

func isAlphanumeric(b byte) bool { return '0' <= b && b <= '9' || 'a' <= b|0x20 && b|0x20 <= 'z' }

func (c concealer) texts(list []string) []string {
	list = slices.Clone(list)
	for i := range list {
		list[i] = c.text(list[i])
	}
	return list
}

func (c concealer) error(err error) error {
	if err == nil || err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
		return err
	}
	concealed := &concealedError{c.text(err.Error()), err}
	if _, refused := errors.AsType[*source.RefusedError](err); refused {
		return &source.RefusedError{Err: concealed}
	}
	return concealed
}

type concealedError struct {
	message string
	cause   error
}

func (e *concealedError) Error() string { return e.message }
func (e *concealedError) Unwrap() error { return e.cause }

type concealedSource struct {
	source.Source
	conceal concealer
}

func (s concealedSource) Discover(ctx context.Context) (*source.Inventory, error) {
	inv, err := s.Source.Discover(ctx)
	if err != nil {
		return nil, s.conceal.error(err)
	}
	inv.Notes = s.conceal.texts(inv.Notes)
	for i, failure := range inv.Failures {
		inv.Failures[i] = s.conceal.error(failure)
	}
	for i, ds := range inv.Datasets {
		inv.Datasets[i] = s.conceal.dataset(ds)
	}
	if release := inv.Close; release != nil {
		inv.Close = func() error { return s.conceal.error(release()) }
	}
	return inv, nil
}

type concealedReader struct {
	source.Reader
	conceal concealer
}

func (r concealedReader) Inner() source.Reader { return r.Reader }

func (r concealedReader) Header() source.Header {
	h := r.Reader.Header()
	h.Notes = r.conceal.texts(h.Notes)
	return h
}

func (r concealedReader) Next(ctx context.Context) (source.Chunk, error) {
	chunk, err := r.Reader.Next(ctx)
	if err != nil {
		return nil, r.conceal.error(err)
	}
	return concealedChunk{chunk, r.conceal}, nil
}

func (r concealedReader) Close() error { return r.conceal.error(r.Reader.Close()) }

type concealedChunk struct {
	chunk   source.Chunk
	conceal concealer
}

func (c concealedChunk) Decode(b *source.Batch) {
	c.chunk.Decode(b)
	c.Finish(b)
}

func (c concealedChunk) Inner() (source.Chunk, []direct.Column) { return c.chunk, nil }

func (c concealedChunk) Finish(b *source.Batch) {
	b.Origin = c.conceal.text(b.Origin)
	for i := range b.Lost {
		b.Lost[i].Err = c.conceal.error(b.Lost[i].Err)
	}
	for i := range b.Notes {
		b.Notes[i].What = c.conceal.text(b.Notes[i].What)
	}
}
