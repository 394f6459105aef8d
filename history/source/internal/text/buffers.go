package text

import "sync"

// buffers outlive an input, so that a thousand small files need only a few.
var buffers sync.Pool

// usualRoom holds a chunk of the default size, and any range that stands for one.
const usualRoom = 256<<10 + spare

// borrow returns an empty buffer with the capacity for size bytes.
func borrow(size int) []byte {
	if size < usualRoom/8 {
		return make([]byte, 0, size+spare)
	}
	if buf, ok := buffers.Get().(*[]byte); ok && cap(*buf) >= size+spare {
		return *buf
	}
	return make([]byte, 0, max(size+spare, usualRoom))
}

// recycle takes a buffer that nothing refers to any more.
func recycle(buf []byte) {
	// A long one is let go, or in time every buffer would be as long as the longest row.
	if usualRoom <= cap(buf) && cap(buf) < longRow {
		buffers.Put(new(buf[:0]))
	}
}
