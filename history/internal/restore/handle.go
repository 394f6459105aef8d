package restore

import (
	"io"

	"github.com/pipewhy/pwhist/fingerprint/record"
)

// A Handle is embedded in history.Restored. It has no exported name, so package
// rowfile can encode the rows in batches without that becoming public.
type Handle struct {
	each func(newEncoder func() Encoder, visit func(*record.Rows, []byte) error) error
}

// NewHandle returns one for a function that does as [Table.Each] does.
func NewHandle(each func(func() Encoder, func(*record.Rows, []byte) error) error) Handle {
	return Handle{each}
}

func (h Handle) handle() Handle { return h }

// Encode writes the rows of a history.Restored as text. It has several encoders work
// at once, but calls newEncoder only from the goroutine that called it.
func Encode(w io.Writer, restored interface{ handle() Handle }, newEncoder func() Encoder) error {
	return restored.handle().each(newEncoder, func(_ *record.Rows, text []byte) error {
		_, err := w.Write(text)
		return err
	})
}
