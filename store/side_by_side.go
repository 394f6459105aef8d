package store

import (
	"runtime"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/fingerprint"
	"github.com/pipewhy/pwhist/store/run"
)

// A small dataset cannot keep several cores busy, so a batch of them is merged side by
// side. Their records and runs must still get the numbers that they would get one after
// another. So each merge is first rehearsed, without writing, to count what it takes:
//
//	dataset   takes    so its numbers start at
//	a         3        100
//	b         0        103
//	c         2        103
//
// Each merge works on copies, which are adopted in order. One that fails, or proves
// too large, is left to be done in its turn.

const (
	// smallBytes and smallEntries bound the new rows of a small dataset, and its stored ones.
	smallBytes   = 2 << 20
	smallEntries = 1 << 16
	// A batch has at most batchSets datasets, whose rows take one part in batchParts of the budget.
	batchSets  = 256
	batchParts = 32
	// mergeBytes is the budget that it takes to merge one more dataset at once.
	mergeBytes = 32 << 20
)

// NewRecords are what [Publication.Records] takes for one dataset.
type NewRecords struct {
	Dataset *Dataset
	Context fingerprint.ID
	Rows    *run.Sorter
}

// AllRecords is [Publication.Records] for each of some distinct datasets in turn, with
// the same result, but merges small ones side by side. It releases their rows.
func (p *Publication) AllRecords(scratch *run.Scratch, all []NewRecords) error {
	for len(all) > 0 {
		batch := all[:max(p.batchSize(scratch, all), 1)]
		all = all[len(batch):]
		if err := p.recordBatch(scratch, batch); err != nil {
			return err
		}
	}
	return nil
}

// batchSize returns how many of the leading datasets can be merged side by side.
func (p *Publication) batchSize(scratch *run.Scratch, all []NewRecords) int {
	room := scratch.Budget().Bytes() / batchParts
	for n, r := range all {
		size, known := r.Rows.Size()
		room -= size
		if n == batchSets || room < 0 || !known || size > smallBytes || !p.Knows(compare.Dataset, r.Dataset.Label) {
			return n
		}
	}
	return len(all)
}

func (p *Publication) recordBatch(scratch *run.Scratch, batch []NewRecords) error {
	lanes := min(runtime.GOMAXPROCS(0), int(scratch.Budget().Bytes()/mergeBytes), len(batch))
	rehearsals := make([]*trial, len(batch))
	if lanes > 1 {
		inLanes(lanes, len(batch), func(i int) { rehearsals[i] = p.rehearse(scratch, batch[i]) })
	}
	for len(batch) > 0 {
		done, err := p.recordRehearsed(scratch, lanes, batch, rehearsals)
		if err != nil || done == len(batch) {
			return err
		}
		next := batch[done]
		if err := p.Records(scratch, next.Dataset, next.Context, next.Rows); err != nil {
			return err
		}
		next.Rows.Release()
		batch = batch[done+1:]
		rehearsals = rehearsals[done+1:]
	}
	return nil
}

// recordRehearsed merges the leading datasets that have been rehearsed, and returns how many are done.
func (p *Publication) recordRehearsed(scratch *run.Scratch, lanes int, batch []NewRecords, rehearsals []*trial) (int, error) {
	var starts []counters
	next := p.counters()
	for _, rehearsal := range rehearsals {
		if rehearsal == nil {
			break
		}
		starts = append(starts, next)
		next = next.plus(rehearsal.taken())
	}
	trials := slices.Clone(rehearsals[:len(starts)])
	inLanes(lanes, len(trials), func(i int) {
		if trials[i].taken() == (counters{}) {
			return // nothing has changed, so the rehearsal has done all there is to do
		}
		t := p.newTrial(batch[i].Dataset, starts[i])
		t.Observer = p.Observer
		trials[i] = nil
		if t.merge(scratch, batch[i]) == nil && t.taken() == rehearsals[i].taken() {
			trials[i] = t
		}
	})
	for i, t := range trials {
		if t == nil {
			return i, nil
		}
		if err := p.adopt(t, batch[i].Dataset); err != nil {
			return i, err
		}
		batch[i].Rows.Release()
	}
	return len(trials), nil
}

// inLanes calls work for each number below n, on several goroutines.
func inLanes(lanes, n int, work func(i int)) {
	var (
		issued atomic.Int64
		all    sync.WaitGroup
	)
	for range min(lanes, n) {
		all.Go(func() { workInLane(&issued, n, work) })
	}
	all.Wait()
}

// workInLane is, in a profile, what all cores do at once.
//
//go:noinline
func workInLane(issued *atomic.Int64, n int, work func(i int)) {
	for {
		i := int(issued.Add(1)) - 1
		if i >= n {
			return
		}
		work(i)
	}
}
