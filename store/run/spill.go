package run

import (
	"errors"
	"fmt"
	"os"
	"runtime"
	"sync"
)

const (
	// maxFiles bounds the temporary files of one scratch space. There are several
	// because a file system lets only one core at a time write to a file.
	maxFiles = 16
	// writeBytes is the unit of writing. Aligned writes of this size cost the kernel
	// half as much as those of one block each.
	writeBytes = 256 << 10
)

// A tempFile is one of the files of a scratch space. It is made on first use.
type tempFile struct {
	mu       sync.Mutex
	file     *os.File
	unlinked bool
	// unwritten follows the written bytes.
	written   int64
	unwritten []byte
	// err stays set once a write has failed, since it held the blocks of several runs.
	err error
}

// A filed block lies in a temporary file.
type filed struct {
	file *os.File
	Extent
}

// put adds a block to a file, from which it can be read after [Scratch.flush].
// Cores that write at the same time should give different lanes.
func (s *Scratch) put(lane int, block []byte) (filed, error) {
	at := filed{Extent: Extent{Size: len(block), CRC: Checksum(0, block)}}
	f := &s.files[lane%min(2*runtime.GOMAXPROCS(0), maxFiles)]
	f.mu.Lock()
	defer f.mu.Unlock()
	if err := f.open(s.dir); err != nil {
		return at, err
	}
	at.file = f.file
	at.Offset = f.written + int64(len(f.unwritten))
	f.append(block)
	if f.err != nil {
		return at, f.err
	}
	return at, s.ctx.Err()
}

// flush makes every block that was put readable.
func (s *Scratch) flush() error {
	for i := range s.files {
		if err := s.files[i].flush(); err != nil {
			return err
		}
	}
	return nil
}

// closeFiles closes them side by side, since the kernel takes a while to free their pages.
func (s *Scratch) closeFiles() error {
	var closing sync.WaitGroup
	errs := make([]error, len(s.files))
	for i := range s.files {
		if s.files[i].file != nil {
			closing.Go(func() { errs[i] = s.files[i].close() })
		}
	}
	closing.Wait()
	return errors.Join(errs...)
}

// check finds out whether the file can be made, before any work is done for it.
func (f *tempFile) check(dir string) error {
	f.mu.Lock()
	defer f.mu.Unlock()
	return f.open(dir)
}

func (f *tempFile) open(dir string) error {
	if f.file != nil {
		return nil
	}
	file, err := os.CreateTemp(dir, "pwhist-*.tmp")
	if err != nil {
		return fmt.Errorf("create a temporary file: %w", err)
	}
	f.file = file
	f.unlinked = os.Remove(file.Name()) == nil // so that it vanishes with the process; Windows refuses
	return nil
}

func (f *tempFile) append(data []byte) {
	for len(data) > 0 && f.err == nil {
		room := writeBytes - int(f.written%writeBytes) - len(f.unwritten)
		n := min(room, len(data))
		f.unwritten = append(f.unwritten, data[:n]...)
		data = data[n:]
		if n == room {
			f.write()
		}
	}
}

func (f *tempFile) write() {
	if _, err := f.file.WriteAt(f.unwritten, f.written); err != nil {
		f.err = fmt.Errorf("write a temporary file: %w", err)
	}
	f.written += int64(len(f.unwritten))
	f.unwritten = f.unwritten[:0]
}

func (f *tempFile) flush() error {
	f.mu.Lock()
	defer f.mu.Unlock()
	if len(f.unwritten) > 0 && f.err == nil {
		f.write()
	}
	f.unwritten = nil
	return f.err
}

func (f *tempFile) close() error {
	err := f.file.Close()
	if !f.unlinked {
		err = errors.Join(err, os.Remove(f.file.Name()))
	}
	*f = tempFile{}
	return err
}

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
	ranges := newPipeline(c, func(r *keyRange, out *spilled) error {
		out.run = newTempRun(l)
		entries, err := r.folded(0, l, s.budget)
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
