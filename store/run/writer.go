package run

import "runtime"

// A Writer turns entries, given in key order, into a run. It encodes blocks on
// other cores, and delivers them in order from the goroutine that calls it.
type Writer struct {
	index       Index
	compression Compression
	sink        Sink
	entry       Entry
	limits      limits
	// encodings is how many blocks may be encoded at once.
	encodings int

	filling  *encoding
	queue    []*encoding
	free     []*encoding
	recycled bool
	err      error
}

// NewWriter returns a writer that calls put with each encoded block, which is
// valid only during the call.
func NewWriter(l Layout, c Compression, put func(n int, block []byte) error) *Writer {
	return NewSinkWriter(l, c, copyingSink(put))
}

// A Sink takes a writer's encoded blocks, which count from 0.
type Sink interface {
	// Seal may append to a block. It is called on the core that encoded it.
	Seal(n int, block []byte) []byte
	// Take is called in order with each sealed block, which it may keep. It returns
	// memory that the writer may have in exchange.
	Take(n int, block []byte) (spare []byte, err error)
}

type copyingSink func(n int, block []byte) error

func (copyingSink) Seal(_ int, block []byte) []byte { return block }

func (put copyingSink) Take(n int, block []byte) ([]byte, error) { return block, put(n, block) }

// NewSinkWriter is [NewWriter] for a caller that would otherwise copy every block.
func NewSinkWriter(l Layout, c Compression, sink Sink) *Writer {
	return &Writer{index: Index{Layout: l}, compression: c, sink: sink, limits: storedBlock, encodings: defaultEncodings, filling: spareEncoding()}
}

// Append adds a copy of e.
func (w *Writer) Append(e *Entry) error {
	if len(w.filling.borrowed) > 0 {
		w.filling.settle()
	}
	if w.filling.entries == foretelling {
		w.filling.block.reserve(w.limits)
	}
	w.filling.block.Append(e)
	w.added(1, len(e.Key)+len(e.Cells))
	return w.err
}

// added counts entries of the block that is being filled, and ends it if it is full.
func (w *Writer) added(entries, bytes int) {
	job := w.filling
	job.entries += entries
	job.bytes += bytes
	if job.entries >= w.limits.entries || job.bytes >= w.limits.bytes {
		w.flush()
	}
}

// Copy adds r under the given number, with its cells if the run has any.
func (w *Writer) Copy(r Row, number uint64) error {
	if err := r.Load(&w.entry, w.index.Layout.Cells != NoCells); err != nil {
		return err
	}
	w.entry.Number = number
	return w.Append(&w.entry)
}

// Gone adds the mark of a key that is no longer present.
func (w *Writer) Gone(key []byte, number uint64) error {
	w.entry = Entry{Key: key, Number: number}
	return w.Append(&w.entry)
}

// Drain adds every entry of s.
func (w *Writer) Drain(s Stream) error {
	for {
		b, err := s()
		if b != nil {
			err = w.copyBlock(b, &b.numbers)
		}
		if b == nil || err != nil {
			return err
		}
	}
}

// Renumber adds the entries of b under consecutive numbers.
func (w *Writer) Renumber(b *Block, first uint64) error {
	return w.copyBlock(b, &ints{n: b.Len(), first: first, step: 1})
}

// copyBlock is Copy for each entry, a column at a time.
func (w *Writer) copyBlock(b *Block, numbers *ints) error {
	if b.loan != nil {
		w.encodings = max(b.loan.lender.encodings, 2)
	}
	for from, to := 0, 0; from < b.Len() && w.err == nil; from = to {
		if b.packed.present || w.index.Layout.Cells == NoCells && len(b.cells.data) > 0 {
			if err := w.Copy(b.Row(from), numbers.at(from)); err != nil {
				return err
			}
			to++
			continue
		}
		job := w.filling
		to = b.fitting(from, b.Len(), w.limits.less(job.entries, job.bytes))
		if len(job.borrowed) < maxBorrowed && b.borrow() {
			job.borrowed = append(job.borrowed, borrowed{b, *numbers, from, to})
		} else {
			job.settle()
			job.block.extend(b, numbers, from, to)
		}
		w.added(to-from, b.bytesOf(from, to))
	}
	return w.err
}

// enqueue ends the block that is being filled, which is still to be encoded.
func (w *Writer) enqueue() *encoding {
	job := w.filling
	job.encoder.compression = w.compression
	job.number = w.index.Blocks() + len(w.queue)
	job.done = make(chan struct{})
	w.queue = append(w.queue, job)
	return job
}

func (w *Writer) flush() {
	job := w.enqueue()
	go job.encode(w.index.Layout, w.sink)
	most := min(2*runtime.GOMAXPROCS(0), w.encodings)
	if job.long() {
		most = 0 // encoding makes two more copies of a long entry
	}
	for len(w.queue) > most {
		w.deliver()
	}
	w.filling = takeLast(&w.free)
}

func (w *Writer) deliver() {
	job := w.queue[0]
	w.queue = w.queue[1:]
	<-job.done
	w.index.Entries += uint64(job.entries)
	w.index.peak = max(w.index.peak, 2*job.block.size())
	w.index.last.push(w.index.mark(job.block.lastKey()))
	if w.err == nil {
		job.out, w.err = w.sink.Take(job.number, job.out)
	}
	if !job.long() { // or each would in time keep the room for the longest entry
		job.block.Reset()
		job.entries = 0
		job.bytes = 0
		w.free = append(w.free, job)
	}
}

// Close delivers the last blocks and returns the run's index.
func (w *Writer) Close() (Index, error) {
	if w.filling.entries > 0 && w.err == nil {
		w.enqueue().encode(w.index.Layout, w.sink)
		w.filling = new(encoding)
	}
	for len(w.queue) > 0 {
		w.deliver()
	}
	w.recycle()
	return w.index, w.err
}

// Abandon waits for the blocks being encoded and delivers no more. After Close
// it does nothing.
func (w *Writer) Abandon() {
	for _, job := range w.queue {
		<-job.done
	}
	w.queue = nil
	w.recycle()
}

// recycle leaves one encoding that is empty to the next writer.
func (w *Writer) recycle() {
	if w.recycled {
		return
	}
	w.recycled = true
	if len(w.free) > 0 {
		spareEncodings.Put(takeLast(&w.free))
	} else if w.filling.entries == 0 {
		spareEncodings.Put(w.filling)
		w.filling = new(encoding)
	}
}
