//go:build !linux

package run

func useHugePages([]byte) {}
