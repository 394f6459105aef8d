package parquet

import (
	"math/bits"
	"sync"
	"sync/atomic"
)

// A lease is the memory of one page, dictionary or stretch of the file. When its
// last user lets go, its buffers serve the next page, which spares the clearing and
// the page faults that new memory costs. One that is never let go is merely garbage.
type lease struct {
	users atomic.Int32
	// total counts the bytes of all of a reader's leases, of which this has size.
	total *atomic.Int64
	size  int64
	// needs is a lease that must outlast this one.
	needs *lease

	byteBuffers   []*[]byte
	numberBuffers []*[]uint32
	fieldBuffers  []*[]shortField
}

// newLease returns a lease with one user, and no size yet.
func newLease(total *atomic.Int64) *lease {
	l := &lease{total: total}
	l.users.Store(1)
	return l
}

// grow adds to the size, unless that takes the total over limit.
func (l *lease) grow(bytes, limit int64) error {
	total := l.total.Add(bytes)
	if total > limit {
		l.total.Add(-bytes)
		return overBudget(total)
	}
	l.size += bytes
	return nil
}

// share adds a user.
func (l *lease) share() *lease {
	l.users.Add(1)
	return l
}

// release takes a user away. The lease may be nil.
func (l *lease) release() {
	if l == nil || l.users.Add(-1) > 0 {
		return
	}
	l.total.Add(-l.size)
	spareBytes.put(l.byteBuffers)
	spareNumbers.put(l.numberBuffers)
	spareFields.put(l.fieldBuffers)
	l.needs.release()
}

// bytes returns a buffer whose contents are undefined.
func (l *lease) bytes(n int) []byte { return spareBytes.get(n, &l.byteBuffers) }

// numbers returns a buffer whose contents are undefined.
func (l *lease) numbers(n int) []uint32 { return spareNumbers.get(n, &l.numberBuffers) }

// shortFields returns a buffer whose contents are undefined.
func (l *lease) shortFields(n int) []shortField { return spareFields.get(n, &l.fieldBuffers) }

// Buffers of up to 1<<leastSpareBits or over 1<<mostSpareBits elements are not used again.
const (
	leastSpareBits = 10
	mostSpareBits  = 23
)

// spares holds buffers in four sizes for each power of two.
type spares[T byte | uint32 | shortField] [4 * (mostSpareBits + 1)]sync.Pool

var (
	spareBytes   spares[byte]
	spareNumbers spares[uint32]
	spareFields  spares[shortField]
)

// sizeClass returns the least size that spares has for n elements, and its index.
func sizeClass(n int) (class, size int) {
	shift := bits.Len(uint(n-1)) - 3
	quarters := (n-1)>>shift + 1 // from 5 to 8
	return 4*shift + quarters, quarters << shift
}

// get adds the buffer to taken, if it is worth putting back.
func (s *spares[T]) get(n int, taken *[]*[]T) []T {
	if n <= 1<<leastSpareBits || n > 1<<mostSpareBits {
		return make([]T, n)
	}
	class, size := sizeClass(n)
	buffer, ok := s[class].Get().(*[]T)
	if !ok {
		buffer = new(make([]T, size))
	}
	*taken = append(*taken, buffer)
	return (*buffer)[:n:n]
}

func (s *spares[T]) put(buffers []*[]T) {
	for _, buffer := range buffers {
		class, _ := sizeClass(len(*buffer))
		s[class].Put(buffer)
	}
}
