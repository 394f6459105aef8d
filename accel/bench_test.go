package accel

import (
	"math"
	"math/rand/v2"
	"testing"
	"time"
)

// BenchmarkDigests reports each back end's time for a record, and how many times
// faster that is than x/crypto from the same midstate. The two take turns, and
// the ratio is of their best batches, so that other load does not distort it.
func BenchmarkDigests(b *testing.B) {
	shapes := []struct {
		name     string
		min, max int
	}{
		{"one-block", 24, 72},
		{"two-block", 160, 160},
		{"two-or-three-block", 160, 240},
		{"long-text", 500, 10_000},
	}
	for _, shape := range shapes {
		for name, backend := range backends(b) {
			b.Run(shape.name+"/"+name, func(b *testing.B) {
				random := rand.New(rand.NewPCG(1, 1))
				var batch Batch
				batch.Reset(recordPrefix())
				for batch.Size() < backend.BatchBytes() {
					batch.Add(make([]byte, shape.min+random.IntN(shape.max-shape.min+1)))
				}
				out := make([]Digest, batch.Len())
				hashers := [2]Hasher{newHasher(b, backend), newHasher(b, portable{})}
				best := [2]time.Duration{math.MaxInt64, math.MaxInt64}
				for b.Loop() {
					for i, h := range hashers {
						start := time.Now()
						if err := h.Digests(&batch, out); err != nil {
							b.Fatal(err)
						}
						best[i] = min(best[i], time.Since(start))
					}
				}
				b.ReportMetric(0, "ns/op")
				b.ReportMetric(float64(best[0])/float64(batch.Len()), "ns/record")
				b.ReportMetric(float64(best[1])/float64(best[0]), "times-x/crypto")
			})
		}
	}
}

func BenchmarkReserveCommit(b *testing.B) {
	var batch Batch
	prefix := recordPrefix()
	batch.Reset(prefix)
	for b.Loop() {
		if batch.Size() >= cpuBatchBytes {
			batch.Reset(prefix)
		}
		batch.Reserve(256)
		batch.Commit(160)
	}
}

func BenchmarkOpen(b *testing.B) {
	for b.Loop() {
		mustOpen(b, "auto")
	}
}
