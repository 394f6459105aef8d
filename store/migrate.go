package store

import (
	"context"
	"errors"
	"fmt"
	"os"

	"github.com/pipewhy/pwhist/store/run"
)

// A Migration is a change of a store's format.
type Migration struct {
	From, To uint32
	// Steps names what is done. There are none if the format is current.
	Steps []string
	// Backup is where the store is kept as it was.
	Backup string
}

// Migrate brings a store to the current format. It works on a copy, so the store
// is at every moment wholly in one format or the other.
func Migrate(ctx context.Context, opts Options, dryRun bool, scratch *run.Scratch) (m *Migration, err error) {
	access := Write
	if dryRun {
		access = Read
	}
	s, err := openAnyFormat(ctx, opts, access)
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, s.Close()) }()
	m = &Migration{From: s.format, To: opts.table().Current()}
	for _, step := range opts.table()[s.format:] {
		m.Steps = append(m.Steps, step.Name)
	}
	if len(m.Steps) == 0 {
		return m, nil
	}
	var linked bool
	m.Backup, linked, err = s.backupPath()
	if err != nil || dryRun {
		return m, err
	}
	removeDebris(opts.Path)
	var backups uint64
	if linked {
		backups = 1
	}
	if err := s.checkReplaceable(backups); err != nil {
		return nil, err
	}
	d, err := s.copyTo(opts.Path)
	if err != nil {
		return nil, err
	}
	defer d.discard()
	opts.reached("drafted")
	if err := d.build(ctx, opts, s.format, nil); err != nil {
		return nil, err
	}
	opts.reached("built")
	if err := d.verify(ctx, opts, scratch); err != nil {
		return nil, err
	}
	if !linked {
		if err := os.Link(d.path, m.Backup); err != nil {
			return nil, fmt.Errorf("keep a backup: %w", err)
		}
	}
	opts.reached("linked")
	return m, d.replace(s, 1)
}

// backupPath finds a free name, or the one that an interrupted migration made.
func (s *Store) backupPath() (path string, linked bool, err error) {
	held, err := s.file.Stat()
	stem := fmt.Sprintf("%s.format%d", realPath(s.opts.Path), s.format)
	for n := 1; err == nil; n++ {
		path = stem + ".bak"
		if n > 1 {
			path = fmt.Sprintf("%s.%d.bak", stem, n)
		}
		if info, err := os.Lstat(path); err != nil || os.SameFile(info, held) {
			return path, err == nil, nil
		}
	}
	return "", false, err
}
