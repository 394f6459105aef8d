package files

import (
	"strings"

	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/source"
)

// isBuiltin reports whether a file can be opened again, and beside others.
func isBuiltin(fsys FS, format source.Format) bool { return builtin.Is(fsys) && builtin.Is(format) }

// reopens reports whether a path that was named outright starts again with each Open.
func reopens(path string, entry Entry) bool {
	// On macOS, all who open /dev/fd/N share one position, even in a regular file.
	return entry.Kind == File && !strings.HasPrefix(path, "/dev/")
}

// isBuiltin reports whether every part can be opened again, and beside others.
func (t *table) isBuiltin() bool {
	for _, f := range t.found.files {
		if !isBuiltin(t.dir.fsys, f.format) {
			return false
		}
	}
	return true
}
