//go:build !noasm

package record

import "golang.org/x/sys/cpu"

func putShort(dst, data []byte, cells []Cell, sources []int, field, n int) (int, int) {
	if cpu.X86.HasAVX2 {
		return putShortAVX2(dst, data, cells, sources, field, n)
	}
	return putShortPortable(dst, data, cells, sources, field, n)
}

//go:noescape
func putShortAVX2(dst, data []byte, cells []Cell, sources []int, field, n int) (int, int)
