package builtin

import (
	"context"
	"sync/atomic"
)

// A Guess allows a reader to take its columns from its first rows, where it would
// otherwise read the whole file to find them. The capture keeps the result only if
// the reader reaches the end and the guess is not retracted. Otherwise it opens the
// dataset again, without a Guess. A nil Guess allows nothing.
type Guess struct{ made, retracted atomic.Bool }

type guessKey struct{}

// Allow returns a context for opening a [File], in which [Allowed] finds g.
func Allow(ctx context.Context, g *Guess) context.Context {
	return context.WithValue(ctx, guessKey{}, g)
}

// Allowed returns the guess that a reader may make, or nil.
func Allowed(ctx context.Context) *Guess {
	g, _ := ctx.Value(guessKey{}).(*Guess)
	return g
}

// Make says that a header rests on the first rows alone.
func (g *Guess) Make() { g.made.Store(true) }

// Retract says that something was met which may have given another header.
func (g *Guess) Retract() {
	if g != nil {
		g.retracted.Store(true)
	}
}

// Made reports whether a reader has guessed.
func (g *Guess) Made() bool { return g != nil && g.made.Load() }

// Wrong reports whether a reader has guessed, and the guess has been retracted.
func (g *Guess) Wrong() bool { return g.Made() && g.retracted.Load() }
