// Package cuda hashes messages with BLAKE2b-256 on an NVIDIA GPU. Most callers
// want accel.Open("cuda"), which wraps it and tests it before use.
//
// It is empty unless built for Linux with the cuda tag. It needs no cgo and no
// CUDA toolkit: it loads the driver at run time and hands it embedded PTX.
//
// It has not run on a GPU. Its tests use the stand-in driver in ./standin.
package cuda
