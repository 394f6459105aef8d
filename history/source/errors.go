package source

import "fmt"

// A RefusedError says that a source cannot be read as it was asked for: it does
// not exist, its dialect is ambiguous, or its format is not supported. Unlike
// damage, that is no evidence about the data. So a capture that could read
// nothing else stores nothing.
type RefusedError struct{ Err error }

func (e *RefusedError) Error() string { return e.Err.Error() }
func (e *RefusedError) Unwrap() error { return e.Err }

// Refuse returns a [RefusedError], formatted as by fmt.Errorf. The message
// should name the cause and the option that settles it.
func Refuse(format string, args ...any) error {
	return &RefusedError{Err: fmt.Errorf(format, args...)}
}
