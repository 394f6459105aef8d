package store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"

	"github.com/pipewhy/pwhist/store/run"
)

// copyTo drafts a copy of the file. No one can write to it while s is open.
func (s *Store) copyTo(path string) (*draft, error) {
	var size int64
	if err := s.view(func(t txn) error { size = t.tx.Size(); return nil }); err != nil {
		return nil, err
	}
	return newDraft(path, func(w io.Writer) error {
		const piece = 16 << 20
		for at := int64(0); at < size; at += piece {
			if _, err := io.Copy(w, io.NewSectionReader(s.file, at, min(piece, size-at))); err != nil {
				return err
			}
			if err := s.ctx.Err(); err != nil {
				return err
			}
		}
		return nil
	})
}

// Backup writes a verified copy of a store to a path that is free. It holds the
// store's lock only while it copies.
func Backup(ctx context.Context, opts Options, path string, scratch *run.Scratch) error {
	if _, err := os.Lstat(path); err == nil {
		return fmt.Errorf("%s: %w; a backup never replaces a file", path, fs.ErrExist)
	}
	s, err := Open(ctx, opts, Read)
	if err != nil {
		return err
	}
	removeDebris(path)
	d, err := s.copyTo(path)
	if closeErr := s.Close(); err != nil {
		return errors.Join(err, closeErr)
	}
	defer d.discard()
	if err := d.verify(ctx, opts, scratch); err != nil {
		return err
	}
	return d.link()
}
