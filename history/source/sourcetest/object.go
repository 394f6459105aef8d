package sourcetest

import (
	"bytes"
	"context"
	"io"

	"github.com/pipewhy/pwhist/history/source"
)

// An Object is a [source.Object] in memory.
type Object struct {
	Path string
	Data []byte
	// NoRandom, if set, is the error of Random, to test reading in one pass.
	NoRandom error
	// Changed, if set, is the error of Unchanged.
	Changed error
}

// File returns an object with the given name and contents.
func File(name, data string) Object { return Object{Path: name, Data: []byte(data)} }

// Name returns o.Path.
func (o Object) Name() string { return o.Path }

// Open starts reading o.Data. It may be called any number of times.
func (o Object) Open(context.Context) (source.Stream, error) {
	return stream{Reader: bytes.NewReader(o.Data), obj: o}, nil
}

type stream struct {
	io.Reader
	obj Object
}

func (s stream) Close() error     { return nil }
func (s stream) Unchanged() error { return s.obj.Changed }

func (s stream) Random(string) (*io.SectionReader, error) {
	if s.obj.NoRandom != nil {
		return nil, s.obj.NoRandom
	}
	return io.NewSectionReader(bytes.NewReader(s.obj.Data), 0, int64(len(s.obj.Data))), nil
}
