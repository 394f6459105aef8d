package parquet

import (
	"encoding/binary"

	"github.com/parquet-go/bitpack"
)

// decodeRuns fills out with numbers of the given width from repeated and bit-packed
// runs. Each must be less than bound. Unlike the library's decoder, it never
// allocates, whatever length a damaged run claims.
func decodeRuns[T byte | uint32](out []T, src []byte, width int, bound uint64) error {
	if width > 32 {
		return errValues
	}
	for len(out) > 0 {
		header, size := binary.Uvarint(src)
		if size <= 0 || header>>33 != 0 {
			return errValues
		}
		src = src[size:]
		packed := header&1 == 1
		count := header >> 1
		bytes := uint64(width+7) / 8
		if packed {
			bytes = count * uint64(width)
			count *= 8
		}
		run := out[:min(count, uint64(len(out)))]
		switch {
		case packed && len(src)*8 >= len(run)*width:
			unpack(run, src, width)
			if bound < 1<<width && !allBelow(run, bound) {
				return errValues
			}
		case !packed && uint64(len(src)) >= bytes:
			var stored [4]byte
			copy(stored[:], src[:bytes])
			value := T(binary.LittleEndian.Uint32(stored[:]))
			if len(run) > 0 && uint64(value) >= bound {
				return errValues
			}
			for i := range run {
				run[i] = value
			}
		default:
			return errValues
		}
		out = out[len(run):]
		src = src[min(bytes, uint64(len(src))):]
	}
	return nil
}

// repeatsOnly reports whether src starts with one run that repeats a level at least n times.
func repeatsOnly(src []byte, level byte, n int) bool {
	header, size := binary.Uvarint(src)
	return size > 0 && size < len(src) && header>>33 == 0 && header&1 == 0 && header>>1 >= uint64(n) && src[size] == level
}

// allBelow has no branch on the numbers: one that is too large sets the top bit of a difference.
func allBelow[T byte | uint32](numbers []T, bound uint64) bool {
	var differences uint64
	most := bound - 1
	for ; len(numbers) >= 4; numbers = numbers[4:] {
		differences |= (most - uint64(numbers[0])) | (most - uint64(numbers[1])) | (most - uint64(numbers[2])) | (most - uint64(numbers[3]))
	}
	for _, n := range numbers {
		differences |= most - uint64(n)
	}
	return differences>>63 == 0
}

// unpack reads numbers that are packed from the lowest bit up.
func unpack[T byte | uint32](out []T, src []byte, width int) {
	if len(out) == 0 {
		return
	}
	done := 0
	switch out := any(out).(type) {
	case []uint32:
		// The library reads a little past its input.
		if width > 0 && len(src) > bitpack.PaddingInt32+width {
			done = min(len(out), (len(src)-bitpack.PaddingInt32)/width*8)
			bitpack.Unpack(out[:done], src, uint(width))
		}
	case []byte:
		for ; width == 1 && done+8 <= len(out); done += 8 {
			binary.LittleEndian.PutUint64(out[done:], spreadBits(src[done/8]))
		}
	}
	mask := uint64(1)<<width - 1
	for i := done; i < len(out); i++ {
		bit := uint(i * width)
		var word [8]byte
		copy(word[:], src[bit/8:])
		out[i] = T(binary.LittleEndian.Uint64(word[:]) >> (bit % 8) & mask)
	}
}

// spreadBits gives each bit a byte, which is 0 or 1.
func spreadBits(b byte) uint64 {
	const ones = 0x0101010101010101
	own := uint64(b) * ones & 0x8040201008040201
	return (own + 0x7f*ones) >> 7 & ones
}
