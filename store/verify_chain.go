package store

import (
	"bytes"
	"cmp"
	"hash/maphash"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store/run"
)

// chainOf checks a version and those under it, each only once. They are merged
// many at a time: to look up each delta's keys in all the runs under it would take
// time that grows with the square of their number.
func (v *verifier) chainOf(version *Version) error {
	var (
		layers []*Version
		err    error
	)
	for layer := version; layer != nil; layer = layer.under {
		if found, done := v.checked[layer.number]; done {
			err = found
			break
		}
		layers = append(layers, layer)
	}
	slices.Reverse(layers)
	sound := 0
	if err == nil && len(layers) > 0 {
		sound, err = v.layers(layers)
	}
	for i, layer := range layers {
		v.checked[layer.number] = nil
		if i >= sound {
			v.checked[layer.number] = err
		}
	}
	return err
}

// layers checks consecutive versions, given that those under them are sound. It
// returns how many come before the first fault, and that fault.
func (v *verifier) layers(layers []*Version) (sound int, err error) {
	var (
		runs       []*run.Run
		unreadable error
	)
	for _, layer := range layers {
		unreadable = layer.run.Check()
		if unreadable != nil {
			break
		}
		runs = append(runs, layer.run)
	}
	numbers, err := layers[0].under.Numbers()
	if err != nil {
		return 0, err
	}
	for sound < len(runs) {
		group := runs[sound:][:v.scratch.Fitting(runs[sound:])]
		effects, err := effectsOf(layers[sound].under.Walk(v.scratch, false), group)
		if err != nil {
			return sound, err
		}
		for i := range effects {
			if err := effects[i].check(layers[sound], numbers); err != nil {
				return sound, err
			}
			sound++
		}
	}
	return sound, unreadable
}

// An effect is what the entries of a run do to the version under it. Its counts
// are differences, and may wrap.
type effect struct {
	sum            fingerprint.Sum
	rows, keys     uint64
	added, removed numberSum
	renumbers      bool
}

// A numberSum stands for a set of numbers, of which many would not fit in memory.
type numberSum uint64

var numberSeed = maphash.MakeSeed()

func (s *numberSum) add(n uint64) { *s += numberSum(maphash.Comparable(numberSeed, n)) }

func numberSumOf(set *run.Set) (s numberSum) {
	for n := range set.All() {
		s.add(n)
	}
	return s
}

// effectsOf returns the effect of each run, when they are laid over under in turn.
func effectsOf(under *run.Overlay, runs []*run.Run) ([]effect, error) {
	var (
		effects       = make([]effect, len(runs))
		key           []byte
		before, after run.Entry
		started       bool
	)
	return effects, run.Interleave(runs, func(n int, row run.Row) error {
		known := true
		if !started || !bytes.Equal(key, row.Key()) {
			key, started, before = append(key[:0], row.Key()...), true, run.Entry{}
			found := under.Find(key)
			known = found.Valid()
			if known {
				_ = found.Load(&before, false) // only cells can fail to load
			}
		}
		_ = row.Load(&after, false)
		e := &effects[n]
		e.renumbers = e.renumbers || known && before.Number != after.Number
		e.replace(&before, &after)
		before = after
		return under.Err()
	})
}

func (e *effect) replace(before, after *run.Entry) {
	was, is := before.Count > 0, after.Count > 0
	if was {
		e.sum.Sub(&before.Sum)
	}
	if is {
		e.sum.Add(&after.Sum)
	}
	e.rows += after.Count - before.Count
	switch {
	case is && !was:
		e.keys++
		e.added.add(after.Number)
	case was && !is:
		e.keys--
		e.removed.add(after.Number)
	}
}

// check compares the effect of a layer's run with what is stored about the layer,
// and turns the numbers of the version under it into its own.
func (e *effect) check(layer *Version, numbers *run.Set) error {
	var added, removed run.Set
	err := cmp.Or(layer.applyNumbers(&added, &removed, true), layer.applyNumbers(numbers, numbers, false))
	if err = cmp.Or(err, layer.checkCount(numbers)); err != nil {
		return err
	}
	if e.renumbers || e.added != numberSumOf(&added) || e.removed != numberSumOf(&removed) {
		return corrupt("a record has the wrong number")
	}
	state, keys := State{Start: layer.State.Start, Count: e.rows, Sum: e.sum}, e.keys
	if under := layer.under; under != nil {
		state.Sum.Add(&under.State.Sum)
		state.Count, keys = state.Count+under.State.Count, keys+under.Keys.Count
	}
	if state != layer.State || keys != layer.Keys.Count {
		return corrupt("its state is not the sum of its records'")
	}
	return nil
}
