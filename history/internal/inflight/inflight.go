// Package inflight lets a reader tell the capture that the chunk it is cutting has
// outgrown its usual size, before it takes the memory. The word travels in the
// context, and so passes through whatever wraps the reader.
package inflight

import "context"

type key struct{}

// With returns a context in which [Announce] calls listen.
func With(ctx context.Context, listen func(bytes int) error) context.Context {
	return context.WithValue(ctx, key{}, listen)
}

// Announce says that a row is longer than so many bytes, and that the reader is
// about to hold twice that. An error forbids it.
func Announce(ctx context.Context, bytes int) error {
	if listen, ok := ctx.Value(key{}).(func(int) error); ok {
		return listen(bytes)
	}
	return nil
}

type confinedKey struct{}

type confinement struct {
	limit  int64
	refuse func() error
}

// Confine returns a context for a reader that is one of many at work. It may hold no
// long row, and [Reserve] no more than limit. Refuse gives the error for either.
func Confine(ctx context.Context, limit int64, refuse func() error) context.Context {
	ctx = context.WithValue(ctx, confinedKey{}, confinement{limit, refuse})
	return With(ctx, func(int) error { return refuse() })
}

// Reserve says that a reader is about to hold so many bytes, whatever its rows. An error forbids it.
func Reserve(ctx context.Context, bytes uint64) error {
	if c, ok := ctx.Value(confinedKey{}).(confinement); ok && bytes > uint64(c.limit) {
		return c.refuse()
	}
	return nil
}
