//go:build !amd64 || noasm

package record

func putShort(dst, data []byte, cells []Cell, sources []int, field, n int) (int, int) {
	return putShortPortable(dst, data, cells, sources, field, n)
}
