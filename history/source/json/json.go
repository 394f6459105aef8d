// Package json reads JSON objects as the rows of a table: an array of them, or
// one after another, as in JSON Lines. [Format.RowsAt] finds rows within a document.
//
// Numbers stay exactly as written, and a key that is absent is not null. The
// zero [Format] makes a column of every key that any object has.
package json

import (
	"context"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
	"github.com/pipewhy/pwhist/history/source/internal/text"
)

// Format is a [source.Format] for JSON Lines and JSON arrays. Without Columns
// and Rest it reads its object twice, first to find the keys. A capture of a file
// that package files has found saves that pass, unless a key comes late.
type Format struct {
	// Encoding is a name such as "windows-1252". Empty detects UTF-8 and UTF-16.
	Encoding string
	// Columns lists the keys to read. A name with dots, such as "user.id", is a
	// path into nested objects unless an object has that very key.
	Columns []string
	// Rest names a last column, which gathers all that Columns leaves out into
	// one object.
	Rest string
	// RowsAt is the path, such as "result.items", of the array that holds the rows,
	// or of the object that holds them by key, as a column _key. A path goes into
	// every element of an array on its way, and "." is the whole document.
	RowsAt string
	// Names are the columns of rows that are arrays. The default is a list that
	// stands beside them, such as "columns".
	Names []string
}

// Dataset returns the table that obj holds.
func (f Format) Dataset(obj source.Object) source.Dataset {
	return text.Dataset(obj, f.check(), func(ctx context.Context, stream source.Stream, opts source.ReadOptions) (source.Reader, error) {
		r := &reader{format: f, origin: obj.Name(), stream: stream}
		err := r.open(ctx, opts)
		if err != nil {
			r.stopUnwrapping()
		}
		return r, r.explain(err)
	})
}

func (f Format) declared() bool { return len(f.Columns) > 0 || f.Rest != "" }

func (f Format) check() error {
	if len(f.Columns)+min(len(f.Rest), 1) > record.MaxColumns {
		return source.Refuse("--columns names more columns than the limit of %d", record.MaxColumns)
	}
	if len(f.Names) > 0 && f.RowsAt == "" {
		return source.Refuse("--names is for rows that are arrays: say where they are with --rows-at")
	}
	if err := grid.CheckNames(f.Names); err != nil {
		return source.Refuse("%w", err)
	}
	seen := map[string]bool{}
	for _, name := range f.Columns {
		switch {
		case name == "":
			return source.Refuse("--columns has an empty name")
		case seen[name]:
			return source.Refuse("--columns has %q twice", name)
		case name == f.Rest:
			return source.Refuse("--rest %q is also one of --columns", name)
		case strings.Count(name, ".") >= record.MaxDepth:
			return source.Refuse("--columns has a path deeper than the limit of %d", record.MaxDepth)
		}
		seen[name] = true
	}
	return nil
}
