// Package workload writes the made-up tables that pwhist's speed and size are
// measured on. The same options always give the same bytes.
package workload

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strconv"
	"time"
)

// Orders is one day's export of a table of ten columns, 97 MB for a million rows.
// Each day after day 0 updates 1% of the rows, scattered, deletes 0.1% and appends 0.1%.
type Orders struct {
	// Rows is the number on day 0: 1,000 or more.
	Rows, Day uint64
	// UUID and Shuffle make the hard case: text keys, and a new row order each day.
	UUID, Shuffle bool
	// Extra adds that many short columns, and Text a column of about that many bytes.
	Extra, Text int
}

// Counts are the true differences from the day before.
type Counts struct{ Changed, Added, Removed uint64 }

var (
	statuses  = []string{"pending", "paid", "shipped", "delivered", "returned"}
	countries = []string{"US", "DE", "JP", "BR", "IN", "FR", "GB", "CA"}
	notes     = []string{"", "", "", "gift wrap", `"leave at door, ring twice"`, "fragile", "Zürich depot", `"said ""urgent"""`}
	words     = []string{
		"the", "parcel", "arrived", "late,", "and", "was", "damaged", "customer", "asks", "for", "a", "refund.\n",
		`""never`, `again""`, "café", "invoice", "number", "missing", "please", "call", "before", "noon", "on", "Monday",
	}
)

func mix(a, b uint64) uint64 {
	z := a*0x9e3779b97f4a7c15 + b*0xd1b54a32d192ed03 + 1
	z = (z ^ z>>30) * 0xbf58476d1ce4e5b9
	z = (z ^ z>>27) * 0x94d049bb133111eb
	return z ^ z>>31
}

// life tells whether a row exists on a day, and how often it has been updated by then.
func (o Orders) life(id, day uint64) (exists bool, updates uint64) {
	born := uint64(0)
	if id > o.Rows {
		born = (id-o.Rows-1)/(o.Rows/1000) + 1
	}
	for d := born + 1; d <= day; d++ {
		switch roll := mix(id, 1000+d) % 1000; {
		case roll == 0:
			return false, 0
		case roll <= 10:
			updates++
		}
	}
	return born <= day, updates
}

func (o Orders) appendRow(b []byte, id, updates uint64) []byte {
	r, s := mix(id, 1), mix(id, 2)
	if o.UUID {
		x, y := mix(id, 3), mix(id, 4)
		b = fmt.Appendf(b, "%08x-%04x-%04x-%04x-%012x", x>>32, x>>16&0xffff, x&0xffff, y>>48, y&(1<<48-1))
	} else {
		b = strconv.AppendUint(b, id, 10)
	}
	b = strconv.AppendUint(append(b, ','), r%200000, 10)
	b = strconv.AppendUint(append(b, ",user"...), r%200000, 10)
	b = strconv.AppendUint(append(b, "@example.com,SKU-"...), 10000+r>>20%50000, 10)
	b = strconv.AppendUint(append(b, ','), 1+r>>40%9, 10)
	b = strconv.AppendFloat(append(b, ','), float64(100+s%99900+updates)/100, 'f', 2, 64)
	b = append(append(b, ','), statuses[(s>>20+updates)%5]...)
	b = append(append(b, ','), countries[s>>28%8]...)
	b = time.Unix(int64(1767225600+id*3+s>>32%3), 0).UTC().AppendFormat(append(b, ','), time.RFC3339)
	b = append(append(b, ','), notes[s>>40%8]...)
	for i := range uint64(o.Extra) {
		b = strconv.AppendUint(append(b, ','), mix(id, 10+i)%(10<<(i%16)), 10)
	}
	if o.Text > 0 {
		b = append(b, `,"`...)
		for i, end := uint64(0), len(b)+o.Text/2+int(s%uint64(o.Text)); len(b) < end; i++ {
			b = append(append(b, words[mix(id, 1<<20+i)%uint64(len(words))]...), ' ')
		}
		b = append(b, '"')
	}
	return append(b, '\n')
}

// Write writes the table as CSV.
func (o Orders) Write(w io.Writer) (c Counts, err error) {
	if o.Rows < 1000 {
		return c, errors.New("the orders table needs 1,000 rows or more")
	}
	ids := make([]uint32, o.Rows+o.Day*(o.Rows/1000))
	for i := range ids {
		ids[i] = uint32(i + 1)
		if o.Shuffle {
			j := mix(uint64(i), 5000+o.Day) % uint64(i+1)
			ids[i], ids[j] = ids[j], ids[i]
		}
	}
	buf := []byte("id,customer_id,email,sku,quantity,price,status,country,created_at,note")
	for i := range o.Extra {
		buf = fmt.Appendf(buf, ",m%d", i)
	}
	if o.Text > 0 {
		buf = append(buf, ",review"...)
	}
	out := bufio.NewWriterSize(w, 1<<20)
	_, err = out.Write(append(buf, '\n'))
	for i := 0; i < len(ids) && err == nil; i++ {
		id := uint64(ids[i])
		exists, updates := o.life(id, o.Day)
		if exists {
			buf = o.appendRow(buf[:0], id, updates)
			_, err = out.Write(buf)
		}
		if o.Day == 0 {
			continue
		}
		switch existed, before := o.life(id, o.Day-1); {
		case exists && !existed:
			c.Added++
		case existed && !exists:
			c.Removed++
		case exists && updates != before:
			c.Changed++
		}
	}
	return c, errors.Join(err, out.Flush())
}

// WriteFile writes the table to a new file.
func (o Orders) WriteFile(path string) (Counts, error) {
	f, err := os.Create(path)
	if err != nil {
		return Counts{}, err
	}
	c, err := o.Write(f)
	return c, errors.Join(err, f.Close())
}
