// Package xlsx reads the sheets of Excel workbooks as tables. Give [Format] to
// package files or s3.
//
// A cell is its stored value, not what its format displays, and has a type of its
// own. Titles, headers and footers are treated as package csv treats them. A sheet
// is streamed, and nothing of it is written to a temporary file.
package xlsx

import (
	"context"
	"errors"
	"fmt"
	"regexp"
	"strings"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
)

// Format is the [source.Format] of workbooks. Given to package files, its zero
// value makes a dataset of each sheet.
type Format struct {
	// Sheet names the one sheet to read, in any case.
	Sheet string
	// SkipRows is the number of rows above the header. Nil detects title rows.
	SkipRows *int
	// HeaderHas makes the first row with this cell the header.
	HeaderHas string
	// NoHeader reads the first row as data, and names the columns column_1 and so on.
	NoHeader bool
	// Names are the columns of a sheet that has no header.
	Names []string
	// SkipFooter is the number of rows at the end, besides blank ones, that are no data.
	SkipFooter int
	// SkipMatching leaves out the rows whose cells, with commas between them, it matches.
	SkipMatching *regexp.Regexp
}

func (f Format) check() error {
	switch {
	case f.SkipRows != nil && *f.SkipRows < 0:
		return source.Refuse("--skip-rows cannot be negative")
	case f.SkipFooter < 0 || f.SkipFooter > grid.MaxFooter:
		return source.Refuse("--skip-footer must be from 0 to %d", grid.MaxFooter)
	case f.HeaderHas != "" && !f.hasHeader():
		return source.Refuse("--header-has finds a header, and --no-header or --names says that there is none")
	}
	if err := grid.CheckNames(f.Names); err != nil {
		return source.Refuse("%w", err)
	}
	return nil
}

func (f Format) hasHeader() bool { return !f.NoHeader && len(f.Names) == 0 }

// Dataset returns the sheet that f names or, if it names none, the only one.
func (f Format) Dataset(obj source.Object) source.Dataset { return f.dataset(obj, new(stringCache)) }

func (f Format) dataset(obj source.Object, cache *stringCache) source.Dataset {
	return source.Dataset{Open: func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		if err := f.check(); err != nil {
			return nil, err
		}
		b, err := openBook(ctx, obj, opts, toRead)
		if err != nil {
			return nil, err
		}
		r, err := f.openSheet(ctx, b, cache)
		if err != nil {
			return nil, errors.Join(err, b.stream.Close())
		}
		return r, nil
	}}
}

// Several reports whether f reads every sheet.
func (f Format) Several() bool { return f.Sheet == "" }

// Tables returns a dataset for each sheet of cells, hidden ones included.
func (f Format) Tables(ctx context.Context, obj source.Object) (*source.Inventory, error) {
	b, err := openBook(ctx, obj, source.ReadOptions{}, toList)
	if err != nil {
		return nil, err
	}
	inv := &source.Inventory{Container: true}
	cache := new(stringCache)
	for _, s := range b.sheets {
		f.Sheet = s.name
		ds := f.dataset(obj, cache)
		ds.Name = s.name
		inv.Datasets = append(inv.Datasets, ds)
	}
	if len(b.others) > 0 {
		inv.Notes = []string{"left out sheets that hold charts or macros: " + strings.Join(b.others, ", ")}
	}
	return inv, b.stream.Close()
}

func (b *book) find(name string) (sheet, error) {
	var names []string
	for _, s := range b.sheets {
		if strings.EqualFold(s.name, name) || name == "" && len(b.sheets) == 1 {
			return s, nil
		}
		names = append(names, fmt.Sprintf("%q", s.name))
	}
	const most = 30
	if len(names) > most {
		names = append(names[:most], "and more")
	}
	if name == "" {
		return sheet{}, source.Refuse("choose one of the workbook's sheets with --sheet: %s", strings.Join(names, ", "))
	}
	return sheet{}, source.Refuse("the workbook has no sheet %q; it has %s", name, strings.Join(names, ", "))
}
