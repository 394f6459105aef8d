package accel

// cpuBatchBytes keeps a batch in the second-level cache between encoding and
// hashing, and holds enough records that the last, partly filled lanes are few.
const cpuBatchBytes = 128 << 10

// portable hashes one message at a time with x/crypto.
type portable struct{}

func (portable) Name() string    { return portableName }
func (portable) BatchBytes() int { return cpuBatchBytes }
func (portable) Close() error    { return nil }
func (portable) detail() string  { return "x/crypto" }

func (portable) NewHasher() (Hasher, error) { return portableHasher{newReference()}, nil }

type portableHasher struct{ ref *reference }

func (h portableHasher) Digests(b *Batch, out []Digest) error {
	if err := b.checkRoom(out); err != nil {
		return err
	}
	for i := range b.spans {
		out[i] = h.ref.digest(b.prefix, b.message(i))
	}
	return nil
}

func (h portableHasher) Sum(b *Batch) (Digest, error) {
	var sum Digest
	for i := range b.spans {
		d := h.ref.digest(b.prefix, b.message(i))
		sum.Add(&d)
	}
	return sum, nil
}

func (portableHasher) Close() error { return nil }
