package source

import (
	"context"
	"io"
)

// An Object is a sequence of bytes with a name: a file, an S3 object or a pipe.
type Object interface {
	// Name is for messages, and its extensions hint at the format.
	Name() string
	// Open starts reading. An object that is a pipe can be opened once.
	Open(ctx context.Context) (Stream, error)
}

// A Stream is an open [Object].
type Stream interface {
	io.ReadCloser
	// Random gives access at any offset, and to any number of passes, without
	// disturbing Read. It is called before the first Read. A pipe is first
	// copied to an encrypted temporary file in tempDir.
	Random(tempDir string) (*io.SectionReader, error)
	// Unchanged returns an error if the object has been modified since Open.
	Unchanged() error
}

// A Format reads an object as a table.
type Format interface {
	// Dataset returns the table that obj holds, without reading any of it. The
	// caller sets its name.
	Dataset(obj Object) Dataset
}
