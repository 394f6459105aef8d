//go:build !noasm

package accel

import "golang.org/x/sys/cpu"

// kernels lists this build's SIMD back ends, the preferred one first.
func kernels() []kernel {
	return []kernel{
		{name: "avx512", instructions: "AVX-512F", lanes: 8, hash: hashAVX512, supported: cpu.X86.HasAVX512F},
		{name: "avx2", instructions: "AVX2", lanes: 4, hash: hashAVX2, supported: cpu.X86.HasAVX2},
	}
}

//go:noescape
func hashAVX2(start *midstate, buf *byte, spans *span, group *int, out *Digest)

//go:noescape
func hashAVX512(start *midstate, buf *byte, spans *span, group *int, out *Digest)
