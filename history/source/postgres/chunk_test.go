package postgres

import (
	"bytes"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

const sampleRow = "42\ta\\tb\t1.5\tt\t\\\\x00ff\t2024-01-02 03:04:05.6+00\t{\"b\": 1, \"a\": 2}\t{\"a b\",NULL}\t{1.5,NaN}\n"

func sampleReader() *reader {
	r := &reader{}
	for _, output := range []string{"int4out", "textout", "float8out", "boolout", "byteaout", "timestamptz_out", "jsonb_out"} {
		r.types = append(r.types, scalarType(output))
	}
	for _, output := range []string{"textout", "float8out"} {
		r.types = append(r.types, columnType{record.Nested, arrayType{scalarType(output), ','}.convert})
	}
	r.header.Columns = make([]record.Column, len(r.types))
	return r
}

func FuzzDecode(f *testing.F) {
	f.Add([]byte(sampleRow + sampleRow))
	f.Add([]byte("\\N\t\\N\t\\N\t\\N\t\\N\t0044-03-15 12:00:00+00 BC\t\\N\t[0:0]={\"\\\\\"\"}\t{{1},{2}}\n1\t2\n\xff\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		c := &chunk{reader: sampleReader(), data: append(bytes.Clone(data), '\n')}
		var b source.Batch
		b.Reset(len(c.reader.types))
		c.Decode(&b)
		if want := bytes.Count(data, []byte("\n")) + 1; len(b.Lines)+len(b.Lost) != want || len(b.Cells) != len(b.Lines)*b.Width {
			t.Fatalf("%d rows gave %d, %d lost and %d cells", want, len(b.Lines), len(b.Lost), len(b.Cells))
		}
		for _, cell := range b.Cells {
			if cell.Start > cell.End || int(cell.End) > len(b.Data) {
				t.Fatalf("cell %v is outside the batch", cell)
			}
		}
	})
}

func BenchmarkDecode(b *testing.B) {
	rows := bytes.Repeat([]byte(sampleRow), 2000)
	r := sampleReader()
	var batch source.Batch
	b.SetBytes(int64(len(rows)))
	b.ReportAllocs()
	for b.Loop() {
		c, ok := r.spare.Get().(*chunk)
		if !ok {
			c = &chunk{reader: r}
		}
		c.data = append(c.data[:0], rows...)
		batch.Reset(len(r.types))
		c.Decode(&batch)
		if len(batch.Lost) > 0 {
			b.Fatal(batch.Lost[0].Err)
		}
	}
}
