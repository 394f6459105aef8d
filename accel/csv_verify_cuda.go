//go:build cuda && linux

package accel

import (
	"encoding/binary"
	"errors"
	"fmt"
	"strconv"
	"strings"
)

// checkKnownCSV has the GPU read rows of every kind that it takes, over many
// tiles and blocks, and one that it must refuse.
func checkKnownCSV(slot CSVSlot) error {
	const rows, first = 300, 1 << 40
	format := &CSVFormat{
		Delimiter: ',', Quotes: true, Width: 3, MostCells: 3, Nulls: []string{"NA"},
		HeaderWord: 0x0123456789abcdef, Fields: []int{2, 0, 1}, Entries: true, Returned: []int{1},
	}
	notes := []struct{ written, read string }{
		{"", ""}, {"Zürich €😀", "Zürich €😀"}, {`"a, ""b"""`, `a, "b"`}, {"\"two\r\nlines\"", "two\nlines"}, {`"NA"`, "NA"},
	}
	var text []byte
	var want []Digest
	var sum Digest
	prefix := NewPrefix("accel self-test", []byte(strings.Repeat("header ", 27)))
	for i := range rows {
		id := strings.Repeat("x", i) + strconv.Itoa(i)
		note := notes[i%len(notes)]
		text = fmt.Appendf(text, "%s,%s,NA%s", id, note.written, [...]string{"\n", "\r\n"}[i%2])
		message := binary.LittleEndian.AppendUint64(nil, first+uint64(i))
		message = binary.LittleEndian.AppendUint64(message, format.HeaderWord)
		message = binary.LittleEndian.AppendUint64(message, 0) // field 0 is null
		message = appendTextField(message, 1, id)
		message = appendTextField(message, 2, note.read)
		want = append(want, prefix.Digest(message))
		sum.Add(&want[i])
	}

	slot.Load(format, text)
	got, err := slot.Hash(prefix, true, first)
	if err != nil {
		return err
	}
	if got.Count != rows || got.Sum != sum {
		return fmt.Errorf("wrong count or sum of %d rows", rows)
	}
	for i, cell := range got.Cells {
		end := uint64(cell.Start) + uint64(cell.Length)
		if got.Digests[i] != want[i] || end > uint64(len(got.Text)) || string(got.Text[cell.Start:end]) != notes[i%len(notes)].read {
			return fmt.Errorf("wrong digest or cell for row %d", i+1)
		}
	}

	slot.Load(format, append(text, "1,\xc3,NA\n"...))
	count, err := slot.Count()
	if count > 0 {
		return errors.New("a row that is not UTF-8 was accepted")
	}
	return err
}

func appendTextField(message []byte, field uint64, text string) []byte {
	const textTag = 1
	message = binary.LittleEndian.AppendUint64(message, uint64(len(text))|textTag<<32|field<<40)
	message = append(message, text...)
	return append(message, make([]byte, -len(text)&7)...)
}
