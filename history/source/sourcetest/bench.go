package sourcetest

import (
	"io"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/history/source"
)

// Benchmark reads ds once for each iteration, decoding on one goroutine. It
// reports the time that Open and Next take, which a capture spends serially,
// apart from that of Decode.
func Benchmark(b *testing.B, ds source.Dataset) {
	b.Helper()
	b.ReportAllocs()
	var batch source.Batch
	var decoding time.Duration
	for b.Loop() {
		r, err := ds.Open(b.Context(), source.ReadOptions{})
		if err != nil {
			b.Fatal(err)
		}
		for {
			chunk, err := r.Next(b.Context())
			if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
				break
			} else if err != nil {
				b.Fatal(err)
			}
			start := time.Now()
			batch.Reset(len(r.Header().Columns))
			chunk.Decode(&batch)
			decoding += time.Since(start)
			if len(batch.Lost) > 0 {
				b.Fatal(batch.Lost[0].Err)
			}
		}
		if err := r.Close(); err != nil {
			b.Fatal(err)
		}
	}
	b.ReportMetric(float64((b.Elapsed()-decoding).Nanoseconds())/float64(b.N), "next-ns/op")
	b.ReportMetric(float64(decoding.Nanoseconds())/float64(b.N), "decode-ns/op")
}
