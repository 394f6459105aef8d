package explain

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// A move is the factors or the differences that would account for one cell.
type move struct {
	interval
	// size is how far from no change it is, and grain how finely sizes can differ.
	size, grain float64
	// weight is how many cells it stands for.
	weight float64
}

// A peak is a factor or a difference that many cells share.
type peak struct {
	at       float64
	cells    int
	weight   float64
	evidence float64
}

func factorSize(factor float64) float64 {
	size := math.Abs(math.Log(math.Abs(factor)))
	if factor < 0 {
		return math.Hypot(size, math.Pi)
	}
	return size
}

// seeds returns the amounts worth counting. Each cell votes for the simplest
// that it allows, and the two with most votes are taken from each octave of
// size, so that eight cells times 100 are not outvoted by thousands of small moves.
func seeds(moves []move, size func(float64) float64) []float64 {
	votes := make(map[float64]int, len(moves)/4)
	for _, a := range moves {
		x, _ := a.simplest()
		votes[x]++
	}
	ahead := func(a, b float64) int {
		return cmp.Or(cmp.Compare(votes[b], votes[a]), cmp.Compare(digitsOf(a), digitsOf(b)), cmp.Compare(a, b))
	}
	octaves := map[int][]float64{}
	for x, n := range votes {
		if n > 1 || isPowerOfTen(x) {
			_, octave := math.Frexp(size(x))
			octaves[octave] = append(octaves[octave], x)
		}
	}
	var out []float64
	for _, octave := range slices.Sorted(maps.Keys(octaves)) {
		first := slices.MinFunc(octaves[octave], ahead)
		out = append(out, first)
		others := slices.DeleteFunc(octaves[octave], func(x float64) bool { return x == first })
		if len(others) > 0 {
			out = append(out, slices.MinFunc(others, ahead))
		}
	}
	return out
}

func digitsOf(x float64) int {
	_, digits := interval{x - noise(x), x + noise(x)}.simplest()
	return digits
}

// deepest returns the simplest factor that most of some cells allow. It finds
// one with too many digits for any single cell to suggest, such as a third.
func deepest(moves []move) float64 {
	var lows, highs []float64
	for i := 0; i < len(moves); i += 1 + len(moves)/512 {
		lows = append(lows, moves[i].low)
		highs = append(highs, moves[i].high)
	}
	slices.Sort(lows)
	slices.Sort(highs)
	var best interval
	closed, most := 0, 0
	for i, low := range lows {
		for highs[closed] < low {
			closed++
		}
		if depth := i + 1 - closed; depth > most {
			most = depth
			best = interval{low, highs[closed]}
		}
	}
	factor, digits := best.simplest()
	divisor, fewer := interval{1 / best.high, 1 / best.low}.simplest()
	// Nobody divides by a small fraction of many digits. It is shorter only by chance.
	if fewer < digits && (math.Abs(factor) < 2 || fewer <= 2) {
		return 1 / divisor
	}
	return factor
}

// peakAt weighs an amount against those of about its size. If ordinary edits
// are spread there, each neighbouring amount gathers cells by chance too.
func peakAt(moves []move, x, size float64, foretold bool) peak {
	p := peak{at: x}
	var (
		near     []move
		expected float64
	)
	for _, a := range moves {
		switch {
		case a.has(x):
			p.cells++
			p.weight += a.weight
		case size/2 <= a.size && a.size <= 2*size:
			near = append(near, a)
		default:
			continue
		}
		expected += min(a.grain/size, 0.25)
	}
	weigh := func() float64 {
		if foretold {
			return surprise(float64(p.cells), expected)
		}
		return surprise(float64(p.cells-1), max(expected, leastChance)) - math.Log2(float64(len(moves)))
	}
	p.evidence = weigh()
	if p.evidence >= spareBits {
		expected = max(expected, typicalRival(near))
		p.evidence = weigh()
	}
	return p
}

// typicalRival returns how many other cells share the amount of a typical one.
// It takes a median, so that one or two real patterns do not count.
func typicalRival(near []move) float64 {
	const rivals = 5
	companions := make([]int, rivals)
	for i := 0; i < rivals && len(near) > 0; i++ {
		chosen := near[len(near)*(2*i+1)/(2*rivals)]
		x := (chosen.low + chosen.high) / 2
		others := slices.DeleteFunc(near, func(a move) bool { return a.has(x) })
		companions[i] = len(near) - len(others) - 1
		near = others
	}
	slices.Sort(companions)
	return float64(companions[rivals/2])
}

func (p *proposer) proposeNumbers() {
	scales := make([]move, 0, len(p.cells))
	shifts := make([]move, 0, len(p.cells))
	edits := make([][2]number, 0, len(p.cells))
	comma := p.column.notation.decimalComma
	for _, e := range p.cells {
		was, wasNumber := readNumber(e.Old, comma)
		is, isNumber := readNumber(e.New, comma)
		if !wasNumber || !isNumber || !was.exact() || !is.exact() {
			continue
		}
		by := differences(was, is)
		if by.has(0) {
			continue
		}
		edits = append(edits, [2]number{was, is})
		shifts = append(shifts, move{by, math.Abs(is.value - was.value), min(was.unit(), is.unit()), p.weights[e.row]})
		if was.value == 0 {
			continue
		}
		by = factors(was, is)
		if !by.has(0) && !by.has(1) {
			factor := is.value / was.value
			scales = append(scales, move{by, factorSize(factor), (by.high - by.low) / math.Abs(factor), p.weights[e.row]})
		}
	}
	p.proposeScales(scales)
	p.proposeRoundings(edits)
	if p.column.notation.order == byTime { // dates written as eight digits
		return
	}
	for _, x := range seeds(shifts, math.Abs) {
		found := peakAt(shifts, x, math.Abs(x), false)
		p.offer(Transform{Op: Shift, Amount: x}, found.cells, found.evidence)
	}
	p.proposeRough(edits)
}

func (p *proposer) proposeScales(scales []move) {
	if len(scales) == 0 {
		return
	}
	var peaks []peak
	for _, x := range append(seeds(scales, factorSize), deepest(scales)) {
		found := peakAt(scales, x, factorSize(x), isPowerOfTen(x))
		if p.wanted(found.cells, found.evidence) {
			peaks = append(peaks, found)
		}
	}
	// A factor with more digits may gather a few more cells by chance.
	merit := func(k peak) float64 {
		return k.weight * (1 - 0.01*float64(min(digitsOf(k.at), digitsOf(1/k.at))))
	}
	slices.SortStableFunc(peaks, func(a, b peak) int { return cmp.Compare(merit(b), merit(a)) })
	for _, found := range peaks {
		own := 0.0
		scales = slices.DeleteFunc(scales, func(a move) bool {
			if a.has(found.at) {
				own += a.weight
			}
			return a.has(found.at)
		})
		if 2*own > found.weight {
			p.offer(scaleBy(found.at), found.cells, found.evidence)
		}
	}
}

// scaleBy takes a factor that all but equals a power of ten for about that power.
// Sums of rounded amounts miss it by more than their own last digit.
func scaleBy(factor float64) Transform {
	const near = 0.001
	power := math.Pow10(int(math.Round(math.Log10(math.Abs(factor)))))
	if factor == power || power == 1 || math.Abs(factor/power-1) > near {
		return Transform{Op: Scale, Amount: factor}
	}
	return Transform{Op: Scale, Amount: power, Rough: true, within: &interval{power * (1 - 2*near), power * (1 + 2*near)}}
}

// proposeRoundings offers the decimal places that numbers were rounded or cut to.
func (p *proposer) proposeRoundings(edits [][2]number) {
	type rounding struct {
		op     Op
		places int
	}
	var roundings poll[rounding]
	for _, e := range edits {
		was, is := e[0], e[1]
		for places := min(was.places-1, is.places); is.value != 0 && roundTo(is.value, places) == is.value; places-- {
			for _, op := range [...]Op{Round, Truncate} {
				t := Transform{Op: op, Amount: float64(places)}
				if t.fitsNumbers(was, is) {
					roundings.vote(rounding{op, places}, cell{})
				}
			}
		}
	}
	leaders, _ := roundings.leaders(4)
	for _, o := range leaders {
		// Any small move may land on a round number.
		step := math.Pow10(-o.key.places)
		expected := 0.0
		for _, e := range edits {
			if math.Abs(e[1].value-e[0].value) <= step {
				expected += e[0].unit() / step
			}
		}
		p.offer(Transform{Op: o.key.op, Amount: float64(o.key.places), Unit: Places}, o.votes, roundings.evidence(o, expected))
	}
}
