package main

const (
	blockSize  = 128
	halfRounds = 24

	counterOffset = 64 // of Counter in accel's midstate
)

// The initialization vector and message schedule of RFC 7693.
var (
	iv = [8]uint64{
		0x6a09e667f3bcc908, 0xbb67ae8584caa73b, 0x3c6ef372fe94f82b, 0xa54ff53a5f1d36f1,
		0x510e527fade682d1, 0x9b05688c2b3e6c1f, 0x1f83d9abfb41bd6b, 0x5be0cd19137e2179,
	}
	sigma = [10][16]int{
		{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15},
		{14, 10, 4, 8, 9, 15, 13, 6, 1, 12, 0, 2, 11, 7, 5, 3},
		{11, 8, 12, 0, 5, 2, 15, 13, 10, 14, 3, 6, 7, 1, 9, 4},
		{7, 9, 3, 1, 13, 12, 11, 14, 2, 6, 5, 10, 4, 0, 15, 8},
		{9, 0, 5, 7, 2, 4, 10, 15, 14, 1, 11, 12, 6, 8, 3, 13},
		{2, 12, 6, 10, 0, 11, 8, 3, 4, 13, 7, 5, 15, 14, 1, 9},
		{12, 5, 1, 15, 14, 13, 4, 10, 0, 7, 6, 3, 9, 2, 8, 11},
		{13, 11, 7, 14, 12, 1, 3, 9, 5, 0, 15, 4, 8, 6, 2, 10},
		{6, 15, 14, 9, 11, 3, 0, 8, 12, 2, 13, 7, 1, 4, 10, 5},
		{10, 2, 8, 4, 7, 6, 1, 5, 15, 11, 9, 14, 3, 12, 13, 0},
	}
)

// mix is one use of the function G: four state words and two message words.
type mix struct{ a, b, c, d, x, y int }

// mixes returns the four independent uses of G in a half round. They are in the
// order of b, the word that G finishes last and needs first, so that each can
// start as soon as the one in the same place in the half round before has ended.
func mixes(half int) [4]mix {
	diagonal := half % 2
	words := sigma[half/2%len(sigma)][8*diagonal:]
	var out [4]mix
	for a := range 4 {
		b, c, d := (a+diagonal)%4, (a+2*diagonal)%4, (a+3*diagonal)%4
		out[b] = mix{a: a, b: 4 + b, c: 8 + c, d: 12 + d, x: words[2*a], y: words[2*a+1]}
	}
	return out
}

// byteRotation returns the 16 shuffle indexes that rotate two words right by a
// multiple of eight bits.
func byteRotation(bits int) [2]uint64 {
	var table [2]uint64
	for i := range 16 {
		table[i/8] |= uint64(i&8|(i+bits/8)&7) << (i % 8 * 8)
	}
	return table
}
