package files

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/source"
)

// Some tables keep files that are no longer, or not yet, part of them, and only a
// log tells those from the rest. Read as plain parts, they would give false rows.

const (
	sparkSink    = "a Spark streaming sink"
	deltaTable   = "a Delta table"
	icebergTable = "an Iceberg table"
)

// isReadByLog reports whether there is a [TableFormat] for a kind of table.
func isReadByLog(kind string) bool { return kind == deltaTable || kind == icebergTable }

// logFolders gives the kind of table by the name of its log.
func logFolders() map[string]string {
	return map[string]string{"_delta_log": deltaTable, ".hoodie": "a Hudi table", sinkLog: sparkSink}
}

var (
	acidFolder   = regexp.MustCompile(`^((delete_)?delta_\d{7,}_\d{7,}(_\d+)?|base_\d{7,})(_v\d+)?$`)
	duckLakeFile = regexp.MustCompile(`^ducklake-[0-9a-f-]{36}(-delete)?\.parquet$`)
	paimonFile   = regexp.MustCompile(`^snapshot-\d+$`)
)

// managedBy names the kind of table that a path gives away, if any.
func managedBy(name string) string {
	for part := range strings.SplitSeq(name, "/") {
		switch {
		case strings.HasPrefix(part, "_") || strings.HasPrefix(part, "."):
			if kind := logFolders()[part]; kind != "" {
				return kind
			}
		case acidFolder.MatchString(part):
			return "a transactional Hive table"
		}
	}
	folder, file := path.Base(path.Dir(name)), path.Base(name)
	switch {
	case folder == "metadata" && (strings.Contains(file, ".metadata.json") || file == "version-hint.text"):
		return icebergTable
	case folder == "snapshot" && paimonFile.MatchString(file):
		return "a Paimon table"
	case duckLakeFile.MatchString(file):
		return "a DuckLake table"
	}
	return ""
}

// managedBy passes over the one log that is read: a sink's own.
func (d *directory) managedBy(rel string) string {
	top, _, _ := strings.Cut(rel, "/")
	if !d.opts.AsTable || d.streamed && top == sinkLog {
		return ""
	}
	return managedBy(rel)
}

func (d *directory) refuseManaged(ctx context.Context, found *listing) error {
	kind := found.managed
	if kind == "" {
		var err error
		if kind, err = d.managedAround(ctx); err != nil {
			return fmt.Errorf("%s: look for a table's log: %w", d.locate("."), err)
		}
	}
	switch kind {
	case "":
		return d.refuseStaleCommits(ctx, found)
	case sparkSink:
		return source.Refuse("%s holds %s, or part of one, whose log tells which files count; name the folder that has %s in it", d.locate("."), kind, sinkLog)
	}
	remedy := "export it to plain Parquet first"
	if isReadByLog(kind) && len(d.opts.Tables) == 0 {
		remedy = "name delta.Format or iceberg.Format in files.Options.Tables"
	} else if isReadByLog(kind) {
		remedy = "name the table's own folder, without a glob, --include, --exclude or --require-marker"
	}
	return source.Refuse("%s is %s, or holds part of one, and its files include rows that its log has deleted; %s", d.locate("."), kind, remedy)
}

// managedAround looks for a log in the directory, whatever the patterns select,
// and above it if it is named like a part of a table.
func (d *directory) managedAround(ctx context.Context) (string, error) {
	for dir := d.base; ; dir = path.Dir(path.Clean(dir)) {
		kind, err := d.logIn(ctx, dir)
		if kind != "" || err != nil {
			return kind, err
		}
		name := path.Base(dir)
		if name != "data" && !strings.Contains(name, "=") && !strings.HasPrefix(name, "bucket-") {
			return "", nil
		}
	}
}

func (d *directory) logIn(ctx context.Context, dir string) (string, error) {
	for _, name := range []string{"_delta_log", ".hoodie", sinkLog, "metadata", "snapshot"} {
		if name == sinkLog && dir == d.base {
			continue
		}
		entry, found, err := lookFor(ctx, d.fsys, join(dir, name))
		switch {
		case err != nil:
			return "", err
		case found && managedBy(name) != "":
			return managedBy(name), nil
		case !found || entry.Kind != Folder:
			continue
		}
		entries, err := d.fsys.List(ctx, join(dir, name), false)
		for _, e := range entries {
			if kind := managedBy(path.Join(name, e.Name)); kind != "" {
				return kind, nil
			}
		}
		if err != nil && !errors.Is(err, fs.ErrPermission) {
			return "", err
		}
	}
	return "", nil
}

// Databricks leaves _started_N beside the parts of job N, which have -tid-N- in their
// names, and then _committed_N, which lists the parts that the job replaced.
const (
	startedPrefix   = "_started_"
	committedPrefix = "_committed_"
	maxCommitBytes  = 64 << 20
)

func isCommitFile(rel string) bool {
	name := path.Base(rel)
	return strings.HasPrefix(name, startedPrefix) || strings.HasPrefix(name, committedPrefix)
}

// refuseStaleCommits refuses a folder of Databricks's that still has parts which
// were replaced, or whose job did not finish.
func (d *directory) refuseStaleCommits(ctx context.Context, found *listing) error {
	replaced, unfinished := map[string]bool{}, []string{}
	slices.Sort(found.commits)
	for _, rel := range found.commits {
		folder, name := path.Split(rel)
		if job, started := strings.CutPrefix(name, startedPrefix); started {
			if _, committed := slices.BinarySearch(found.commits, folder+committedPrefix+job); !committed {
				unfinished = append(unfinished, "-tid-"+job+"-")
			}
			continue
		}
		text, err := readSmall(ctx, d.fsys, join(d.base, rel), maxCommitBytes)
		if err != nil {
			return fmt.Errorf("%s: %w", d.locate(rel), err)
		}
		var commit struct{ Removed []string }
		_ = json.Unmarshal(text, &commit) // a file of another form is someone else's
		for _, name := range commit.Removed {
			replaced[folder+name] = true
		}
	}
	for _, f := range found.files {
		if replaced[f.Name] || slices.ContainsFunc(unfinished, func(job string) bool { return strings.Contains(f.Name, job) }) {
			return source.Refuse("%s was replaced or never committed, as the %s files of Databricks beside it say; VACUUM the folder first",
				d.locate(f.Name), committedPrefix)
		}
	}
	return nil
}
