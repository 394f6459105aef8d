// Package sourcetest helps to test a [source.Source] or a [source.Format]. [Read]
// gathers a whole dataset and checks that its reader keeps to the interface.
package sourcetest

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// A Table is everything that a dataset delivered.
type Table struct {
	Header source.Header
	Rows   [][]record.Value
	// Lines and Origins have each row's position.
	Lines   []int64
	Origins []string
	// Lost counts Before from the start of the dataset.
	Lost []source.Loss
	// Notes has the notes of all batches, merged. Those made on opening are in Header.
	Notes []source.Note
	// Version is empty unless the dataset was read to its end.
	Version string
}

// Read opens ds and reads it to the end, reusing one batch as a capture does.
// With an error it returns what was delivered until then.
func Read(ctx context.Context, ds source.Dataset, opts source.ReadOptions) (t Table, err error) {
	r, err := ds.Open(ctx, opts)
	if err != nil {
		return t, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	t.Header = r.Header()
	var b source.Batch
	for {
		chunk, err := r.Next(ctx)
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
			t.Version = r.Version()
			return t, nil
		}
		if err != nil {
			return t, err
		}
		b.Reset(len(t.Header.Columns))
		chunk.Decode(&b)
		if err := t.add(&b); err != nil {
			return t, err
		}
	}
}

func (t *Table) add(b *source.Batch) error {
	if len(b.Cells) != len(b.Lines)*b.Width {
		return fmt.Errorf("a batch has %d cells for %d rows of %d", len(b.Cells), len(b.Lines), b.Width)
	}
	for _, loss := range b.Lost {
		loss.Before += len(t.Rows)
		t.Lost = append(t.Lost, loss)
	}
	for _, note := range b.Notes {
		if i := slices.IndexFunc(t.Notes, func(n source.Note) bool { return n.What == note.What }); i >= 0 {
			t.Notes[i].Count += note.Count
		} else {
			t.Notes = append(t.Notes, note)
		}
	}
	for i, line := range b.Lines {
		row := make([]record.Value, b.Width)
		for j, cell := range b.Row(i) {
			col := t.Header.Columns[j]
			absent := cell.Tag == record.Null || cell.Tag == record.Missing
			if !cell.Tag.Valid() || !absent && col.Tag != record.Dynamic && cell.Tag != col.Tag {
				return fmt.Errorf("%s %d has a %s cell in the %s column %q", b.Unit, line, cell.Tag, col.Tag, col.Name)
			}
			if absent && cell.Start != cell.End {
				return fmt.Errorf("%s %d has a %s cell with a payload in column %q", b.Unit, line, cell.Tag, col.Name)
			}
			row[j] = record.Value{Tag: cell.Tag, Data: bytes.Clone(b.Value(cell).Data)}
		}
		t.Rows, t.Lines, t.Origins = append(t.Rows, row), append(t.Lines, line), append(t.Origins, b.Origin)
	}
	return nil
}

// Names returns the names of the columns.
func (t Table) Names() []string {
	var names []string
	for _, col := range t.Header.Columns {
		names = append(names, col.Name)
	}
	return names
}

// Strings returns each value as text, with "<null>" and "<missing>" for those two.
func (t Table) Strings() [][]string {
	return t.render(record.Value.String)
}

// Tagged is like Strings, but puts the tag before a payload, as in "integer:42".
func (t Table) Tagged() [][]string {
	return t.render(func(v record.Value) string { return v.Tag.String() + ":" + v.String() })
}

func (t Table) render(show func(record.Value) string) [][]string {
	var rows [][]string
	for _, row := range t.Rows {
		cells := make([]string, len(row))
		for i, v := range row {
			if v.Tag == record.Null || v.Tag == record.Missing {
				cells[i] = "<" + v.Tag.String() + ">"
			} else {
				cells[i] = show(v)
			}
		}
		rows = append(rows, cells)
	}
	return rows
}
