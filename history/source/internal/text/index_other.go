//go:build !amd64 || noasm

package text

func mark(found, high []uint64, data []byte, set *Set) { markPortable(found, high, data, set) }
