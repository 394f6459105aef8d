//go:build !amd64 || noasm

package byteindex

func mark(found, high []uint64, data []byte, set *Set) { markPortable(found, high, data, set) }
