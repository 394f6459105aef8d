package parts

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"slices"

	"github.com/pipewhy/pwhist/history/source/s3"
)

// Remove deletes the parts at the locations, and a directory that this leaves
// empty. What is already gone is no error. A file that is not a part is one, and
// is left alone.
func Remove(ctx context.Context, locations []string, c s3.Config) error {
	var failures []error
	for _, location := range locations {
		names, err := expand(ctx, location, c)
		failures = append(failures, err)
		for _, name := range names {
			failures = append(failures, remove(ctx, name, c))
		}
		if err == nil && !inS3(location) && !slices.Contains(names, location) {
			_ = os.Remove(location) // it stays if anything else is in it
		}
	}
	return errors.Join(slices.DeleteFunc(failures, func(err error) bool { return errors.Is(err, fs.ErrNotExist) })...)
}

func remove(ctx context.Context, location string, c s3.Config) error {
	switch foreign, err := isForeign(ctx, location, c); {
	case err != nil:
		return err
	case foreign:
		return fmt.Errorf("%s is not a part file, so it was not removed", location)
	case inS3(location):
		return s3.Delete(ctx, location, c)
	}
	return os.Remove(location)
}
