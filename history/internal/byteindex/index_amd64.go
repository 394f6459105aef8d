//go:build !noasm

package byteindex

import "golang.org/x/sys/cpu"

func mark(found, high []uint64, data []byte, set *Set) {
	if !cpu.X86.HasAVX2 || len(found) == 0 {
		markPortable(found, high, data, set)
		return
	}
	markAVX2(&found[0], &high[0], &data[0], len(found), &set.rows)
}

//go:noescape
func markAVX2(found, high *uint64, data *byte, blocks int, rows *[16]byte)
