package cli

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
)

// writeFile makes a file that appears whole or not at all. The path "-" is
// standard output, and a device or pipe is written as it is.
func writeFile(ctx context.Context, path string, mode fs.FileMode, fill func(io.Writer) error) error {
	if path == "-" {
		return fill(interruptible(ctx, os.Stdout))
	}
	if info, err := os.Stat(path); err == nil && !info.Mode().IsRegular() {
		f, err := os.OpenFile(path, os.O_WRONLY, 0)
		if err != nil {
			return err
		}
		return errors.Join(fill(interruptible(ctx, f)), f.Close())
	}
	f, err := os.CreateTemp(filepath.Dir(path), "."+filepath.Base(path)+".tmp-*")
	if err != nil {
		return fmt.Errorf("write %s: %w", path, errors.Unwrap(err))
	}
	if err = errors.Join(fill(f), f.Chmod(mode), f.Close()); err == nil {
		err = os.Rename(f.Name(), path)
	}
	if err != nil {
		return errors.Join(err, os.Remove(f.Name()))
	}
	return nil
}

// readFile reads a file, or standard input for "-". A read from a pipe cannot be
// cancelled, so an interrupt leaves it behind.
func readFile(ctx context.Context, path string) ([]byte, error) {
	var text []byte
	done := make(chan error, 1)
	go func() {
		var err error
		if path == "-" {
			text, err = io.ReadAll(os.Stdin)
		} else {
			text, err = os.ReadFile(path)
		}
		done <- err
	}()
	select {
	case err := <-done:
		return text, err
	case <-ctx.Done():
		return nil, ctx.Err()
	}
}

// refuseStore keeps an output from replacing the store.
func (a *app) refuseStore(flag, path string) error {
	output, errOutput := os.Stat(path)
	store, errStore := os.Stat(a.storePath)
	if errOutput == nil && errStore == nil && os.SameFile(output, store) || path != "" && filepath.Clean(path) == filepath.Clean(a.storePath) {
		return usage("--%s names the store itself", flag)
	}
	return nil
}
