// Package csvgpu turns chunks of CSV text into the digests of their rows on a GPU.
// It is empty unless built for Linux with the cuda tag.
//
// A chunk is small, so that it is still in the processor's cache when it is copied
// to a [Slot], and so that little is lost if it is refused. A [Queue] gathers the
// slots of many goroutines into one set of launches.
package csvgpu
