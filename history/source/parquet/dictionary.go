package parquet

// spelledCost is room for the text of a number or a time, and for its offset.
const spelledCost = 48

// A dictionary has the values that the pages of one column in one row group refer to.
type dictionary struct {
	*lease
	values
	n int

	// text has every value's text, if there was room for that. Otherwise each is
	// formatted when it is used.
	text *values
	errs map[uint32]error
}

// spell formats every value, once for all the rows that use them, if it is granted the memory.
func (d *dictionary) spell(l *leaf, grant func(bytes int64) bool) {
	if l.isOwnText(&d.values) {
		d.text = &d.values
		return
	}
	room := int64(len(d.data)) + int64(d.n)*spelledCost
	if room >= maxPageBytes || !grant(room) {
		return
	}
	text := &values{offsets: d.numbers(d.n + 1)}
	text.data = d.bytes(int(room) - 4*d.n + readSlack)[:0]
	text.offsets[0] = 0
	errs := map[uint32]error{}
	for i := range d.n {
		start := len(text.data)
		var err error
		text.data, err = l.append(text.data, d.at(i))
		if err != nil {
			errs[uint32(i)] = err
		}
		if int64(len(text.data)+len(errs)*spelledCost) > room {
			return
		}
		text.offsets[i+1] = uint32(len(text.data))
		text.longest = max(text.longest, len(text.data)-start)
	}
	d.text = text
	if len(errs) > 0 {
		d.errs = errs
	}
}

// append appends the text of a value.
func (d *dictionary) append(dst []byte, l *leaf, index uint32) ([]byte, error) {
	if d.text == nil {
		return l.append(dst, d.at(int(index)))
	}
	if d.errs != nil && d.errs[index] != nil {
		return dst, d.errs[index]
	}
	return append(dst, d.text.at(int(index))...), nil
}
