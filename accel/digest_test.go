package accel

import (
	"math"
	"math/big"
	"math/rand/v2"
	"slices"
	"testing"
)

func toBig(d Digest) *big.Int {
	b := d.Bytes()
	slices.Reverse(b[:])
	return new(big.Int).SetBytes(b[:])
}

func TestArithmeticMatchesBigIntegers(t *testing.T) {
	random := rand.New(rand.NewPCG(7, 8))
	pick := func() (d Digest) {
		for i := range d {
			d[i] = []uint64{0, 1, math.MaxUint64, random.Uint64()}[random.IntN(4)]
		}
		return d
	}
	modulus := new(big.Int).Lsh(big.NewInt(1), 256)
	for range 2000 {
		x, y := pick(), pick()
		sum := x
		sum.Add(&y)
		want := new(big.Int).Add(toBig(x), toBig(y))
		if toBig(sum).Cmp(want.Mod(want, modulus)) != 0 {
			t.Fatalf("%x + %x = %x", x, y, sum)
		}
		sum.Sub(&y)
		if sum != x {
			t.Fatalf("%x + %x - itself = %x", x, y, sum)
		}
		if digestFromBytes(x.Bytes()) != x {
			t.Fatalf("%x does not survive as bytes", x)
		}
	}
}
