package run

// A tempRun is a run in the temporary files, or a stretch of one.
type tempRun struct {
	Run
	blocks []filed
}

func newTempRun(l Layout) *tempRun {
	r := new(tempRun)
	r.Layout = l
	r.clipped = true
	r.Read = func(dst []byte, n int) ([]byte, error) { return r.blocks[n].read(dst, r.blocks[n].file) }
	return r
}

// extend adds the blocks of a run whose keys come later.
func (r *tempRun) extend(more *tempRun) {
	r.Entries += more.Entries
	r.peak = max(r.peak, more.peak)
	r.blocks = append(r.blocks, more.blocks...)
	for n := range more.Blocks() {
		r.last.push(more.last.at(n))
	}
}

// A filer holds the memory in which one core writes blocks to a temporary file.
type filer struct {
	encoder encoder
	out     []byte
}

// file adds b to r.
func (f *filer) file(s *Scratch, lane int, r *tempRun, b *Block) error {
	f.encoder.compression = Raw
	f.out = f.encoder.block(f.out[:0], b, r.Layout)
	at, err := s.put(lane, f.out)
	if err != nil {
		return err
	}
	r.blocks = append(r.blocks, at)
	r.Entries += uint64(b.Len())
	r.peak = max(r.peak, 2*b.size())
	r.last.push(r.mark(b.lastKey()))
	return nil
}

// write returns a temporary run of what fill writes.
func (s *Scratch) write(l Layout, fill func(*Writer) error) (*tempRun, error) {
	if err := s.files[0].check(s.dir); err != nil {
		return nil, err
	}
	r := newTempRun(l)
	w := NewWriter(l, Raw, func(_ int, block []byte) error {
		at, err := s.put(0, block)
		r.blocks = append(r.blocks, at)
		return err
	})
	defer w.Abandon()
	w.limits = tempBlock
	w.index.clipped = true
	if err := fill(w); err != nil {
		return nil, err
	}
	var err error
	r.Index, err = w.Close()
	if err != nil {
		return nil, err
	}
	return r, s.flush()
}

// A spilled range is the blocks that one core made of it.
type spilled struct {
	filer
	block Block
	run   *tempRun
}

// combine makes one temporary run of several chains, a range of keys on each core.
func (s *Scratch) combine(chains []chain, l Layout) (*tempRun, error) {
	c := s.newCutter(chains)
	if c == nil {
		return s.write(l, func(w *Writer) error { return w.Drain(merge(streams(chains), l, s.budget)) })
	}
	return s.writeRanges(c, l, func(r *keyRange) (*listing, error) { return r.folded(0, l, s.budget) })
}

// flatten is combine for runs that lie over each other, the oldest first.
func (s *Scratch) flatten(runs []*Run, l Layout) (*tempRun, error) {
	chains := make([]chain, len(runs))
	for i, r := range runs {
		chains[i] = r.exclusive()
	}
	if c := s.newCutter(chains); c != nil {
		return s.writeRanges(c, l, func(r *keyRange) (*listing, error) { return r.overlaid(0), nil })
	}
	return s.write(l, func(w *Writer) error {
		o := s.open(runs, l)
		for o.Next() {
			if err := w.Copy(o.Row, o.Number()); err != nil {
				return err
			}
		}
		return o.Err()
	})
}

// writeRanges returns a temporary run of the entries that list finds in each range.
func (s *Scratch) writeRanges(c *cutter, l Layout, list func(*keyRange) (*listing, error)) (*tempRun, error) {
	ranges := newPipeline(c, func(r *keyRange, out *spilled) error {
		out.run = newTempRun(l)
		entries, err := list(r)
		for refs := entries.refs; len(refs) > 0 && err == nil; {
			refs, err = out.block.gather(entries, refs, l, tempBlock)
			if err == nil {
				err = out.file(s, r.number, out.run, &out.block)
			}
		}
		return err
	})
	defer ranges.stop()
	whole := newTempRun(l)
	for {
		out, err := ranges.next()
		if err != nil {
			return nil, err
		}
		if out == nil {
			return whole, s.flush()
		}
		whole.extend(out.run)
	}
}
