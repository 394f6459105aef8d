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
