package record

// A Cell locates one value's payload in Rows.Data.
type Cell struct {
	Start, End uint32
	Tag        Tag
}

// Rows holds rows of equal width without an allocation for each. Cells may
// point anywhere in Data, so a parser can leave text where it read it.
type Rows struct {
	Width int
	Data  []byte
	Cells []Cell // row after row
}

// Len returns the number of whole rows.
func (r *Rows) Len() int {
	if r.Width == 0 {
		return 0
	}
	return len(r.Cells) / r.Width
}

// Row returns the cells of row i.
func (r *Rows) Row(i int) []Cell { return r.Cells[i*r.Width : (i+1)*r.Width] }

// Value returns what c locates. The payload is valid until r is reused.
func (r *Rows) Value(c Cell) Value {
	return Value{Tag: c.Tag, Data: r.Data[c.Start:c.End:c.End]}
}

// Append adds a cell with a copy of the payload.
func (r *Rows) Append(tag Tag, payload []byte) { r.Extend(tag, append(r.Data, payload...)) }

// AppendString is Append for a string.
func (r *Rows) AppendString(tag Tag, payload string) { r.Extend(tag, append(r.Data, payload...)) }

// Extend adds a cell whose payload the caller has appended to r.Data, as in
//
//	r.Extend(Integer, strconv.AppendInt(r.Data, n, 10))
func (r *Rows) Extend(tag Tag, data []byte) {
	r.Cells = append(r.Cells, Cell{Start: uint32(len(r.Data)), End: uint32(len(data)), Tag: tag})
	r.Data = data
}
