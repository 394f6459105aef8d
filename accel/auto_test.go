package accel

import (
	"errors"
	"testing"
	"testing/synctest"
	"time"
)

func TestAutoTakesOnlyAFasterGPU(t *testing.T) {
	// The bubble's clock moves only in sleeps, so the race is exact.
	takes := func(d time.Duration) func(*Batch, []Digest) error {
		return func(*Batch, []Digest) error { time.Sleep(d); return nil }
	}
	wrong := func(_ *Batch, out []Digest) error { out[0][0]++; return nil }
	failsInRace := func(b *Batch, _ []Digest) error {
		if b.Size() >= cpuBatchBytes {
			return errors.New("out of memory")
		}
		return nil
	}
	for name, c := range map[string]struct {
		gpu  func(*Batch, []Digest) error
		want string
	}{
		"faster":         {takes(5 * time.Millisecond), gpuName},
		"hardly faster":  {takes(9 * time.Millisecond), "cpu"},
		"slower":         {takes(20 * time.Millisecond), "cpu"},
		"wrong":          {wrong, "cpu"},
		"fails the race": {failsInRace, "cpu"},
	} {
		synctest.Test(t, func(t *testing.T) {
			cpu, gpu := &faulty{name: "cpu", after: takes(10 * time.Millisecond)}, &faulty{name: gpuName, after: c.gpu}
			b, err := open("auto", []candidate{cpu.candidate(), gpu.candidate()})
			if err != nil {
				t.Fatal(err)
			}
			if b.Name() != c.want || gpu.closed == (c.want == gpuName) {
				t.Errorf("%s: chose %s, and GPU closed is %v; want %s", name, b.Name(), gpu.closed, c.want)
			}
			if err := b.Close(); err != nil || !gpu.closed || !cpu.closed {
				t.Errorf("%s: Close = %v; GPU closed %v, CPU closed %v", name, err, gpu.closed, cpu.closed)
			}
		})
	}
}

func TestFallbackChangesNoByte(t *testing.T) {
	// Calls alternate between Digests and Sum; call 0 is NewHasher.
	for failing := range 5 {
		calls := 0
		gpu := &faulty{name: gpuName, after: func(_ *Batch, out []Digest) error {
			if calls++; calls < failing {
				return nil
			}
			clear(out)
			return errors.New("lost the device")
		}}
		if failing == 0 {
			gpu.newHasher = func() error { return errors.New("out of memory") }
		}
		b := &fallback{gpu: gpu, cpu: portable{}}
		first, second := newHasher(t, b), newHasher(t, b)
		expectError(t, first.Digests(twoBlockBatch(512), nil), "room for 0")
		for _, h := range []Hasher{first, first, second, newHasher(t, b)} {
			expectDigests(t, h, recordPrefix(), messagesOf(1, 100, 300))
		}
		if calls != failing || b.Name() != portableName {
			t.Errorf("%d calls to a GPU that fails in call %d, and now on %s", calls, failing, b.Name())
		}
	}
}
