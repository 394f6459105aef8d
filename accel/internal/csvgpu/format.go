//go:build cuda && linux

package csvgpu

import "slices"

// A Format is accel.CSVFormat, which describes its members.
type Format struct {
	Delimiter        byte
	Quotes           bool
	Width, MostCells int
	Nulls, Header    []string
	Composed         bool
	HeaderWord       uint64
	Fields           []int
	Entries          bool
	Returned         []int
}

// fits reports whether the kernels have room for f, and every column that it names exists.
func (f *Format) fits() bool {
	tooLong := func(s string) bool { return len(s) > maxSpelling }
	missing := func(column int) bool { return column < 0 || column >= f.Width }
	switch {
	case f.Width < 1 || max(f.Width, len(f.Fields), len(f.Returned)) > maxColumns:
		return false
	case slices.ContainsFunc(f.Fields, missing) || slices.ContainsFunc(f.Returned, missing):
		return false
	case len(f.Header) > 0 && tooLong(f.Header[0]):
		return false
	}
	return len(f.Nulls) <= maxNulls && !slices.ContainsFunc(f.Nulls, tooLong)
}

func (d *format) set(f *Format) {
	const (
		lastLead = 0xf4
		// Text is in NFC if it has nothing from U+0300 on, where the combining marks start.
		lastLeadOfComposed = 0xcb
	)
	d.header = f.HeaderWord
	d.width = uint32(f.Width)
	d.mostCells = uint32(f.MostCells)
	d.delimiter = f.Delimiter
	d.quotes = f.Quotes
	d.highestLead = lastLead
	if f.Composed {
		d.highestLead = lastLeadOfComposed
	}
	d.returnsDigests = f.Entries
	d.fieldCount = setColumns(&d.fields, f.Fields)
	d.returnedCount = setColumns(&d.returned, f.Returned)
	d.nullCount = uint32(len(f.Nulls))
	for i, null := range f.Nulls {
		d.nulls[i].set(null)
	}
	d.watchesHeader = len(f.Header) > 0
	if d.watchesHeader {
		d.firstName.set(f.Header[0])
		d.lastNameLength = uint32(len(f.Header[len(f.Header)-1]))
	}
}

func setColumns(list *[maxColumns]uint16, columns []int) (count uint32) {
	for i, column := range columns {
		list[i] = uint16(column)
	}
	return uint32(len(columns))
}

func (s *spelling) set(text string) { s.length = uint8(copy(s.bytes[:], text)) }
