//go:build noasm || !(amd64 || arm64)

package accel

func kernels() []kernel { return nil }
