package record

import (
	"bytes"
	"fmt"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/tests/expect"
)

// checkPutWords encodes one row whose cells are the spans of data that each pair
// of bytes in spans picks, with the columns in the reverse of field order.
func checkPutWords(t *testing.T, data, spans []byte) {
	rows := Rows{Data: slices.Clip(data)}
	var columns []Column
	var values []Value
	for ; len(spans) >= 2 && len(columns) < 100; spans = spans[2:] {
		start := int(spans[0]) % (len(data) + 1)
		c := Cell{uint32(start), uint32(min(start+int(spans[1]%48), len(data))), Text + Tag(spans[1]%13)}
		rows.Cells, values = append(rows.Cells, c), append(values, rows.Value(c))
		columns = append(columns, Column{Name: fmt.Sprint(999 - len(columns)), Tag: Dynamic})
	}
	rows.Width = len(columns)
	if rows.Width == 0 {
		return
	}
	slices.Reverse(values)
	s := expect.Must(NewSchema(columns, nil, Rules{}))
	size := s.MaxSize(&rows, 0)
	dst := bytes.Repeat([]byte{0xff}, size+3)[3:]
	got, want := dst[:s.PutWords(dst, &rows, 0)], wordBytes(expect.Must(Words(Strict, values)))
	if !bytes.Equal(got, want) {
		t.Fatalf("got  %x\nwant %x", got, want)
	}
	// With no slack it still stays within dst.
	dst = bytes.Repeat([]byte{0xff}, size)
	s.PutWords(dst[:len(want)], &rows, 0)
	if !bytes.Equal(dst, append(want, bytes.Repeat([]byte{0xff}, size-len(want))...)) {
		t.Fatalf("got  %x\nwant %x and nothing after", dst, want)
	}
}

func TestPutWordsEqualsWords(t *testing.T) {
	random := rand.NewChaCha8([32]byte{})
	for i := range 3000 {
		data, spans := make([]byte, i%200), make([]byte, 2+i%17)
		expect.Must(random.Read(data))
		expect.Must(random.Read(spans))
		checkPutWords(t, data, spans)
	}
}

func FuzzPutWords(f *testing.F) {
	f.Add(bytes.Repeat([]byte("abcdefg"), 10), []byte{0, 32, 38, 32, 39, 31, 70, 0, 1, 33, 5, 8})
	f.Fuzz(checkPutWords)
}

// orders returns about one chunk of a typical export of ten text columns.
func orders() ([]Column, *Rows) {
	var columns []Column
	for _, name := range []string{"id", "customer_id", "email", "sku", "quantity", "price", "status", "country", "created_at", "note"} {
		columns = append(columns, Column{Name: name, Tag: Text})
	}
	rows, r := &Rows{Width: len(columns)}, rand.New(rand.NewPCG(1, 2))
	pick := func(of ...string) string { return of[r.IntN(len(of))] }
	for id := range 2500 {
		customer := fmt.Sprint(r.IntN(200000))
		for _, cell := range []string{
			fmt.Sprint(500000 + id), customer, "user" + customer + "@example.com", fmt.Sprint("SKU-", 10000+r.IntN(50000)),
			fmt.Sprint(1 + r.IntN(9)), fmt.Sprintf("%d.%02d", 1+r.IntN(999), r.IntN(100)),
			pick("pending", "paid", "shipped", "delivered", "returned"), pick("US", "DE", "JP"),
			time.Unix(1767225600+int64(id)*3, 0).UTC().Format(time.RFC3339),
			pick("", "", "", "gift wrap", "leave at door, ring twice", "fragile", "Zürich depot", `said "urgent"`),
		} {
			rows.AppendString(Text, cell)
		}
	}
	return columns, rows
}

func reportPerCell(b *testing.B, rows *Rows) {
	b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*len(rows.Cells)), "ns/cell")
}

func BenchmarkPutWords(b *testing.B) {
	columns, rows := orders()
	s, dst := expect.Must(NewSchema(columns, nil, Rules{})), make([]byte, 16<<10)
	for _, sized := range []bool{false, true} {
		b.Run(fmt.Sprint("MaxSize=", sized), func(b *testing.B) {
			for b.Loop() {
				n := 0
				for row := range rows.Len() {
					if sized && n+s.MaxSize(rows, row) > len(dst) || !sized && n+512 > len(dst) {
						n = 0
					}
					n += s.PutWords(dst[n:], rows, row)
				}
			}
			reportPerCell(b, rows)
		})
	}
}

func BenchmarkNormalize(b *testing.B) {
	number := Rule{Type: expect.Must(ParseType("number"))}
	for name, rules := range map[string]map[string]Rule{
		"text":   nil,
		"typed":  {"id": number, "customer_id": number, "quantity": number, "price": number, "created_at": {Type: expect.Must(ParseType("instant"))}},
		"masked": {"email": {Mask: true}},
	} {
		b.Run(name, func(b *testing.B) {
			columns, original := orders()
			s := expect.Must(NewSchema(columns, nil, Rules{Profile: Logical, Column: rules, MaskSecret: []byte("secret")}))
			rows := &Rows{Width: original.Width, Data: original.Data}
			for b.Loop() {
				rows.Data, rows.Cells = rows.Data[:len(original.Data)], append(rows.Cells[:0], original.Cells...)
				if bad := s.Normalize(rows); bad != nil {
					b.Fatal(bad[0].Err)
				}
			}
			reportPerCell(b, rows)
		})
	}
}
