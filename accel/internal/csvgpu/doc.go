// Package csvgpu turns chunks of CSV text into the digests of their rows on a GPU.
// It is empty unless built for Linux with the cuda tag.
//
// A chunk is as small as the processor likes it, so that either can take any chunk,
// and little is lost if one is refused. Each lies in a [Slot], and a [Queue] gathers
// the slots of many goroutines into one large set of launches.
package csvgpu
