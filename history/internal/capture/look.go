package capture

import (
	"context"

	"github.com/pipewhy/pwhist/history/source"
)

// Look lists a source's datasets for a reader that is no capture. Like a capture,
// it tells waiting, unless that is nil, of any call to the source that takes long.
func Look(ctx context.Context, s Source, waiting func(message string)) (*source.Inventory, error) {
	watched := &patience{waiting: waiting}
	return watched.discover(ctx, s)
}
