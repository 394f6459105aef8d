package run

import (
	"runtime"
	"sync"
)

// A pipeline works on the ranges of a cutter on all cores, and gives the results
// in the order of their keys. Each range has a goroutine that ends by itself, so a
// pipeline that reads only memory and temporary files need not be stopped.
type pipeline[T any] struct {
	cutter *cutter
	// work finds in its result the memory of an earlier one.
	work func(*keyRange, *T) error

	// jobs, if it is set, passes the memory of a pipeline of one range on to the next.
	// For a thousand small datasets, taking it anew costs more than the work.
	jobs *sync.Pool

	current      *job[T]
	queue, spare []*job[T]
	// waiting has the jobs of the queue that no goroutine has begun.
	waiting chan *job[T]
	// weight is that of the queue.
	weight int
	err    error
}

type job[T any] struct {
	keyRange
	result T
	err    error
	done   chan struct{}
}

func newPipeline[T any](c *cutter, work func(*keyRange, *T) error) *pipeline[T] {
	return &pipeline[T]{cutter: c, work: work, waiting: make(chan *job[T], 2*runtime.GOMAXPROCS(0))}
}

// next returns a result that is valid until the next call, or nil at the end.
func (p *pipeline[T]) next() (*T, error) {
	if p.current != nil {
		p.cutter.retire(&p.current.keyRange)
		if p.current.weight <= 2*p.cutter.target { // or each would in time keep the room for the largest
			p.spare = append(p.spare, p.current)
		}
		p.current = nil
	}
	if p.err == nil {
		p.err = p.cutter.scratch.ctx.Err()
	}
	if p.err != nil {
		return nil, p.err
	}
	p.fill()
	if len(p.queue) == 0 {
		p.passOn()
		p.spare = nil
		clear(p.cutter.spare[:])
		return nil, nil
	}
	p.current = p.queue[0]
	p.queue = p.queue[1:]
	p.weight -= p.current.weight
	<-p.current.done
	p.err = p.current.err
	if p.err != nil {
		return nil, p.err
	}
	return &p.current.result, nil
}

func (p *pipeline[T]) passOn() {
	if p.jobs == nil || p.cutter.ranges > 1 {
		return
	}
	for _, j := range p.spare {
		for i := range j.sides {
			clear(j.sides[i].parts)
			clear(j.sides[i].spans)
		}
		p.jobs.Put(j)
	}
	for magnitude, blocks := range p.cutter.spare {
		for _, b := range blocks {
			b.run = nil
			spareBlocks[magnitude].Put(b)
		}
	}
}

func (p *pipeline[T]) fill() {
	for len(p.queue) < cap(p.waiting) && rangeFactor*p.weight < p.cutter.scratch.allowance() && !p.cutter.done {
		j := takeLastOr(&p.spare, p.jobs)
		p.cutter.cut(&j.keyRange)
		j.done = make(chan struct{})
		p.queue = append(p.queue, j)
		p.weight += j.weight
		if alone := j.number == 0 && p.cutter.done; alone {
			j.run(p.work)
			return
		}
		// The scheduler favours the newest goroutine, so each takes the oldest job.
		p.waiting <- j
		p.cutter.scratch.working.Go(func() {
			oldest := <-p.waiting
			workOnRange(func() { oldest.run(p.work) })
		})
	}
}

// workOnRange marks, in a profile, what all cores do at once.
//
//go:noinline
func workOnRange(work func()) { work() }

func (j *job[T]) run(work func(*keyRange, *T) error) {
	defer close(j.done)
	j.err = j.load()
	if j.err == nil {
		j.err = work(&j.keyRange, &j.result)
	}
}

// stop waits for the ranges under way.
func (p *pipeline[T]) stop() {
	for _, j := range p.queue {
		<-j.done
	}
}

// takeLastOr is takeLast, but tries a pool, which may be nil, before it makes one.
func takeLastOr[T any](spare *[]*T, pool *sync.Pool) *T {
	if len(*spare) == 0 && pool != nil {
		if pooled, ok := pool.Get().(*T); ok {
			return pooled
		}
	}
	return takeLast(spare)
}

// takeLast takes the last of some spare things, or makes one.
func takeLast[T any](spare *[]*T) *T {
	last := len(*spare) - 1
	if last < 0 {
		return new(T)
	}
	taken := (*spare)[last]
	*spare = (*spare)[:last]
	return taken
}
