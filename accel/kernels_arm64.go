//go:build !noasm

package accel

import "golang.org/x/sys/cpu"

// kernels lists this build's SIMD back ends, the preferred one first.
func kernels() []kernel {
	return []kernel{
		{name: "neon", instructions: "NEON with SHA3", lanes: 2, hash: hashNEONSHA3, supported: cpu.ARM64.HasSHA3},
		{name: "neon", instructions: "NEON", lanes: 2, hash: hashNEON, supported: true},
	}
}

//go:noescape
func hashNEON(start *midstate, buf *byte, spans *span, group *int, out *Digest)

//go:noescape
func hashNEONSHA3(start *midstate, buf *byte, spans *span, group *int, out *Digest)
