package files

import (
	"crypto/aes"
	"crypto/cipher"
	"crypto/rand"
	"encoding/binary"
	"errors"
	"io"
	"os"
)

// A spool is a pipe's contents in a temporary file. They are not yet masked, so
// they are encrypted under a key that never leaves memory.
type spool struct {
	file     *os.File
	block    cipher.Block
	size     int64
	unlinked bool
}

func newSpool(dir string, r io.Reader) (*spool, error) {
	key := make([]byte, 32)
	_, _ = rand.Read(key) // it cannot fail
	block, err := aes.NewCipher(key)
	if err != nil {
		return nil, err
	}
	f, err := os.CreateTemp(dir, "pwhist-pipe-")
	if err != nil {
		return nil, err
	}
	// Windows cannot remove an open file, so there Close does.
	s := &spool{file: f, block: block, unlinked: os.Remove(f.Name()) == nil}
	if s.size, err = io.Copy(cipher.StreamWriter{S: s.keystream(0), W: f}, r); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *spool) keystream(off int64) cipher.Stream {
	var counter, skipped [aes.BlockSize]byte
	binary.BigEndian.PutUint64(counter[8:], uint64(off/aes.BlockSize))
	stream := cipher.NewCTR(s.block, counter[:])
	stream.XORKeyStream(skipped[:], skipped[:off%aes.BlockSize])
	return stream
}

func (s *spool) ReadAt(p []byte, off int64) (int, error) {
	n, err := s.file.ReadAt(p, off)
	if n > 0 {
		s.keystream(off).XORKeyStream(p[:n], p[:n])
	}
	return n, err
}

func (s *spool) Close() error {
	if s.unlinked {
		return s.file.Close()
	}
	return errors.Join(s.file.Close(), os.Remove(s.file.Name()))
}
