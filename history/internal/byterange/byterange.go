// Package byterange lets workers, and the parts of a capture, each read their own
// bytes of one large file. Package source promises less than that, so only a capture
// asks for it, and only our own streams and readers answer.
package byterange

import (
	"context"
	"io"

	"github.com/pipewhy/pwhist/history/source"
)

// A File is the bytes of a stream, where they lie.
type File struct {
	Data *io.SectionReader
	// Near is set if a small read is cheap, and several can be made at once.
	Near bool
	// OnOwnDisk is set if no other machine has the file, and no read of it can stall.
	OnOwnDisk bool
	// Stamp changes whenever the file does.
	Stamp string
	// Copy, for a file on an own disk, tells it from its copies, which have stamps of their own.
	Copy func() string
}

// Of returns the file behind a stream, or nil for a pipe or a stream that is not ours.
func Of(stream io.Reader) *File {
	if located, ok := stream.(interface{ InPlace() *File }); ok {
		return located.InPlace()
	}
	return nil
}

type allowedKey struct{}

// Allow returns a context in which [source.Reader.Next] may leave the reading to
// its chunks. The caller must decode them all, as some may be empty, and may
// not count on their being cut the same way twice.
func Allow(ctx context.Context) context.Context {
	return context.WithValue(ctx, allowedKey{}, true)
}

// Allowed reports whether ctx comes from [Allow].
func Allowed(ctx context.Context) bool { return ctx.Value(allowedKey{}) != nil }

// A Span is the bytes that one part has read of a file. It is stored in part files.
type Span struct {
	Start int64 `json:"start"`
	End   int64 `json:"end"`
	// Stamp and Copy are those of the [File].
	Stamp string `json:"stamp"`
	Copy  string `json:"copy,omitempty"`
}

// A Sharer is a reader that can give one stretch of its file, and leave the rest unread.
type Sharer interface {
	// TakeShare is called before Next, and reports whether the reader will give only
	// that share. Its lines are then counted from the start of the share.
	TakeShare(share source.Share) bool
	// LinesBefore counts the lines before the share. It has to read them.
	LinesBefore(ctx context.Context) (int64, error)
	// Span is called after io.EOF.
	Span() Span
}

// A Wrapper is a reader that passes on another's rows, each on its own.
type Wrapper interface{ Inner() source.Reader }

// TakeShare returns nil unless the reader will give only the share.
func TakeShare(reader source.Reader, share source.Share) Sharer {
	if wrapper, ok := reader.(Wrapper); ok {
		return TakeShare(wrapper.Inner(), share)
	}
	if sharer, ok := reader.(Sharer); ok && sharer.TakeShare(share) {
		return sharer
	}
	return nil
}
