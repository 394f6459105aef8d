// Package builtin lets a capture ask more of this module's own files than the
// interface in package source allows: that several be read at once, and that one
// be read again after a wrong [Guess] at its columns.
//
// The word travels in the context, and so passes through the module's wrappers.
// A caller's own source, tree of files or format takes no part, even if it wraps
// or embeds one of ours, since it may rely on being opened once and in its turn.
package builtin

import (
	"context"
	"reflect"
	"slices"
	"strings"
)

// Is reports whether a source, a tree of files or a format is of one of the types
// that take part. It goes by the type's package, as a method would be inherited by
// whatever embeds the type. One that holds a caller's value has to ask about that too.
func Is[T any](v T) bool {
	t := reflect.TypeOf(v)
	if t == nil {
		return false
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	history := strings.TrimSuffix(reflect.TypeFor[File]().PkgPath(), "internal/builtin")
	name, within := strings.CutPrefix(t.PkgPath(), history)
	return within && slices.Contains(packages, name)
}

var packages = []string{"job", "source/files", "source/s3", "source/csv", "source/json", "source/parquet"}

// A File is a dataset that can be opened any number of times, while others are being read.
type File struct {
	// Small says that it is not worth dividing among the cores.
	Small bool
}

// smallBytes is about what one core reads in the time that it takes to start and stop many.
const smallBytes = 4 << 20

// OfSize returns a file of so many bytes, as they are stored.
func OfSize(bytes int64) File { return File{Small: bytes <= smallBytes} }

// SmallChunks is how many chunks a small file may give. One that unpacks to more is not small after all.
const SmallChunks = 64

// Files has those datasets of an inventory that are files, by name.
type Files map[string]File

type filesKey struct{}

// Collect returns a context for a call of Discover, in which [Offer] sets *into.
func Collect(ctx context.Context, into *Files) context.Context {
	return context.WithValue(ctx, filesKey{}, into)
}

// Offer describes the inventory that is being discovered, in place of any earlier one.
func Offer(ctx context.Context, files Files) {
	if into, ok := ctx.Value(filesKey{}).(*Files); ok {
		*into = files
	}
}
