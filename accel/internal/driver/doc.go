// Package driver calls NVIDIA's driver, which it loads at run time without cgo.
// It is empty unless built for Linux with the cuda tag.
package driver
