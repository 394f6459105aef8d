package files

import (
	"context"
	"path"
	"strings"
)

// managedBy names the table format whose log the path belongs to, if any. Such a
// table keeps the files of old versions, which only its log tells from the rest.
func managedBy(name string) string {
	for part := range strings.SplitSeq(name, "/") {
		switch part {
		case "_delta_log":
			return "a Delta"
		case ".hoodie":
			return "a Hudi"
		}
	}
	file := path.Base(name)
	if path.Base(path.Dir(name)) == "metadata" && (strings.Contains(file, ".metadata.json") || file == "version-hint.text") {
		return "an Iceberg"
	}
	return ""
}

// managedAround looks for a log in dir, whatever the patterns select, and above
// it if dir is named like a part of a table.
func managedAround(ctx context.Context, fsys FS, dir string) string {
	for {
		for _, log := range []string{"_delta_log", ".hoodie"} {
			if exists(ctx, fsys, join(dir, log)) {
				return managedBy(log)
			}
		}
		entries, _ := fsys.List(ctx, join(dir, "metadata"), false) // most have none
		for _, e := range entries {
			if kind := managedBy(path.Join("metadata", e.Name)); kind != "" {
				return kind
			}
		}
		if name := path.Base(dir); name != "data" && !strings.Contains(name, "=") {
			return ""
		}
		dir = path.Dir(path.Clean(dir))
	}
}
