package accel

import (
	"math/rand/v2"
	"strings"
	"sync"
	"testing"
)

// recordPrefix has the lengths of a fingerprint context's.
func recordPrefix() *Prefix { return NewPrefix("PipeWhyRecordV1", randomBytes(183)) }

func randomBytes(n int) []byte {
	b := make([]byte, n)
	_, _ = rand.NewChaCha8([32]byte{byte(n), byte(n >> 8)}).Read(b)
	return b
}

func closeLater(t testing.TB, c interface{ Close() error }) {
	t.Cleanup(func() {
		if err := c.Close(); err != nil {
			t.Error(err)
		}
	})
}

func mustOpen(t testing.TB, name string) Backend {
	t.Helper()
	b, err := Open(name)
	if err != nil {
		t.Fatal(err)
	}
	closeLater(t, b)
	return b
}

func newHasher(t testing.TB, b Backend) Hasher {
	t.Helper()
	h, err := b.NewHasher()
	if err != nil {
		t.Fatal(err)
	}
	closeLater(t, h)
	return h
}

// backends returns all that can run here, also a kernel that Open passes over.
// They are not asked for the known answer: a broken one must not drop out.
func backends(t testing.TB) map[string]Backend {
	all := map[string]Backend{portableName: portable{}}
	for _, k := range kernels() {
		if k.supported {
			all[strings.ReplaceAll(k.instructions, " ", "-")] = k
		}
	}
	if c := gpuCandidate(); c.unsupported == nil {
		gpu, err := c.start()
		if err != nil {
			t.Logf("leaving out the GPU: %v", err)
			return all
		}
		closeLater(t, gpu)
		all[gpuName] = gpu
	}
	return all
}

func eachBackend(t *testing.T, test func(*testing.T, Backend)) {
	for name, b := range backends(t) {
		t.Run(name, func(t *testing.T) { test(t, b) })
	}
}

// expectDigests compares h with the reference path over the messages themselves,
// so that it tests the batch's layout too.
func expectDigests(t testing.TB, h Hasher, p *Prefix, messages [][]byte) {
	t.Helper()
	var batch Batch
	batch.Reset(p)
	for _, msg := range messages {
		room := batch.Reserve(len(msg) + 200)
		for i := copy(room, msg); i < len(room); i++ {
			room[i] = 0xff
		}
		batch.Commit(len(msg))
	}
	out := make([]Digest, len(messages)+1)
	if err := h.Digests(&batch, out); err != nil {
		t.Error(err)
		return
	}
	var want Digest
	for i, msg := range messages {
		if out[i] != p.Digest(msg) {
			t.Errorf("wrong digest for message %d of %d, with %d bytes after a tail of %d", i, len(messages), len(msg), p.tailLen)
			return
		}
		want.Add(&out[i])
	}
	if out[len(messages)] != (Digest{}) {
		t.Error("Digests wrote past the last message")
	}
	if sum, err := h.Sum(&batch); err != nil || sum != want {
		t.Errorf("Sum = %x, %v; want %x", sum, err, want)
	}
}

// messagesOf cuts messages of the given lengths from different places in one
// random string.
func messagesOf(lengths ...int) [][]byte {
	size := 0
	for i, n := range lengths {
		size = max(size, i+n)
	}
	data := randomBytes(size)
	messages := make([][]byte, len(lengths))
	for i, n := range lengths {
		messages[i] = data[i : i+n]
	}
	return messages
}

func randomMessages(random *rand.Rand, count, longest int) [][]byte {
	lengths := make([]int, count)
	for i := range lengths {
		lengths[i] = random.IntN(longest + 1)
	}
	return messagesOf(lengths...)
}

func TestEveryLength(t *testing.T) {
	eachBackend(t, func(t *testing.T, b Backend) {
		h := newHasher(t, b)
		messages := messagesOf(rand.New(rand.NewPCG(1, 2)).Perm(5 * blockSize)...)
		for _, header := range []int{0, 1, 64, 65, 127, 128, 129, 183, 256, 1000} {
			expectDigests(t, h, NewPrefix("person", randomBytes(header)), messages)
		}
	})
}

func TestEveryBatchSize(t *testing.T) {
	eachBackend(t, func(t *testing.T, b Backend) {
		h, random := newHasher(t, b), rand.New(rand.NewPCG(3, 4))
		for count := range 35 {
			for _, longest := range []int{0, 73, 330, 6000} {
				expectDigests(t, h, recordPrefix(), randomMessages(random, count, longest))
			}
		}
	})
}

func TestLongMessages(t *testing.T) {
	eachBackend(t, func(t *testing.T, b Backend) {
		h := newHasher(t, b)
		for _, lengths := range [][]int{
			{1 << 20},
			{5, 2 << 20, 0, 300, 70_000, 100},
			{300_000, 1, 300_001, 200_000, 4040, 4041, 4042, 3913, 3914, 16_329, 16_330, 299_999},
		} {
			expectDigests(t, h, recordPrefix(), messagesOf(lengths...))
		}
	})
}

func TestHashersRunTogether(t *testing.T) {
	eachBackend(t, func(t *testing.T, b Backend) {
		var workers sync.WaitGroup
		for i := range 4 {
			h, p := newHasher(t, b), NewPrefix("worker", randomBytes(180+i))
			workers.Go(func() {
				random := rand.New(rand.NewPCG(5, uint64(i)))
				for range 10 {
					expectDigests(t, h, p, randomMessages(random, 100, 330))
				}
			})
		}
		workers.Wait()
	})
}

func TestTooLittleRoomIsAnError(t *testing.T) {
	eachBackend(t, func(t *testing.T, b Backend) {
		err := newHasher(t, b).Digests(twoBlockBatch(512), make([]Digest, 1))
		expectError(t, err, "room for 1 digests, but the batch holds 2")
	})
}

func TestSteadyHashingDoesNotAllocate(t *testing.T) {
	eachBackend(t, func(t *testing.T, b Backend) {
		h, p, record := newHasher(t, b), recordPrefix(), randomBytes(160)
		var batch Batch
		allocs := testing.AllocsPerRun(3, func() {
			batch.Reset(p)
			for range 501 {
				batch.Add(record)
			}
			if _, err := h.Sum(&batch); err != nil {
				t.Fatal(err)
			}
		})
		limit := 0.0
		if b.Name() == gpuName {
			limit = 100 // for the driver calls, however many records there are
		}
		if allocs > limit {
			t.Errorf("%v allocations for a batch", allocs)
		}
	})
}

func FuzzBackendsAgree(f *testing.F) {
	f.Add(uint8(183), []byte{0, 73, 74, 201, 202}, []byte("record"))
	f.Add(uint8(0), []byte{0}, []byte{})
	f.Add(uint8(128), []byte{255, 0, 0, 0, 128, 1, 2, 3, 4}, []byte{0xff})
	var hashers []Hasher
	for _, b := range backends(f) {
		hashers = append(hashers, newHasher(f, b))
	}
	f.Fuzz(func(t *testing.T, header uint8, lengths, fill []byte) {
		data := []byte(strings.Repeat(string(fill[:min(len(fill), 300)])+"x", 1100))
		var messages [][]byte
		for i, n := range lengths {
			messages = append(messages, data[i%64:][:int(n)*(1+i%4)])
		}
		for _, h := range hashers {
			expectDigests(t, h, NewPrefix("fuzz", data[:header]), messages)
		}
	})
}

func expectError(t testing.TB, err error, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if err == nil || !strings.Contains(err.Error(), part) {
			t.Errorf("error = %v; want one with %q", err, part)
		}
	}
}
