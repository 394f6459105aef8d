package job

import (
	"cmp"
	"context"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/json"
	"github.com/pipewhy/pwhist/history/source/parquet"
)

type format uint8

const (
	formatUnknown format = iota
	formatCSV
	formatTSV
	formatPSV
	formatJSON
	formatParquet
	formatFile
)

func (f format) family() format {
	if f == formatTSV || f == formatPSV {
		return formatCSV
	}
	return f
}

func formatNames() map[string]format {
	return map[string]format{
		"csv": formatCSV, "tsv": formatTSV, "json": formatJSON, "jsonl": formatJSON, "ndjson": formatJSON,
		"parquet": formatParquet, "file": formatFile,
	}
}

func (o *Options) format() format { return formatNames()[strings.ToLower(o.Format)] }

// uncompressed returns a name without its extension for compression.
func uncompressed(name string) string {
	if ext := path.Ext(name); slices.Contains([]string{".gz", ".gzip", ".zst", ".zstd"}, strings.ToLower(ext)) {
		return strings.TrimSuffix(name, ext)
	}
	return name
}

func extension(name string) string { return strings.ToLower(path.Ext(uncompressed(name))) }

func formatOf(name string) format {
	switch extension(name) {
	case ".csv":
		return formatCSV
	case ".tsv", ".tab":
		return formatTSV
	case ".psv":
		return formatPSV
	case ".json", ".jsonl", ".ndjson":
		return formatJSON
	case ".parquet", ".pq":
		return formatParquet
	}
	return formatUnknown
}

// lone returns the format of a file or pipe that is the whole source.
func (t *target) lone(name string, columns selection) source.Format {
	choose := func(f format) source.Format { return t.reader(f, columns.of(t.Name)) }
	switch f := cmp.Or(t.Options.format(), formatOf(name)); {
	case f != formatUnknown:
		return choose(f)
	case t.Options.WholeFiles:
		return files.Whole
	}
	return sniffer{choose: choose, reopens: t.reopens()}
}

// reopens reports whether a second Open would start from the beginning.
func (t *target) reopens() bool {
	if t.kind != kindLocal {
		return t.kind == kindS3
	}
	info, err := os.Stat(t.address)
	// On macOS, all who open /dev/fd/N share one position, even in a regular file.
	return err == nil && info.Mode().IsRegular() && !strings.HasPrefix(t.address, "/dev/")
}

// member returns the format of a file in a directory, or nil if it is no table.
func (t *target) member(name string, columns selection) source.Format {
	f := cmp.Or(t.Options.format(), formatOf(name))
	if f == formatUnknown && extension(name) == ".txt" && extension(t.address) == ".txt" {
		f = formatCSV // the glob spells it out
	}
	if isSQLiteName(name) || path.Base(name) == "_SUCCESS" {
		return nil
	}
	label := t.Name
	if !t.Options.AsTable {
		label += "/" + name
	}
	return t.reader(f, columns.of(label))
}

// reader returns f with t's options, for a dataset with the given selected columns.
func (t *target) reader(f format, columns []string) source.Format {
	switch o := &t.Options; f {
	case formatCSV, formatTSV, formatPSV:
		dialect, _ := o.csv() // checked by resolve
		dialect.Delimiter = cmp.Or(dialect.Delimiter, map[format]rune{formatTSV: '\t', formatPSV: '|'}[f])
		return dialect
	case formatJSON:
		keys := slices.DeleteFunc(slices.Clone(columns), func(name string) bool { return name == o.Rest })
		if o.Rest != "" && len(columns) > 0 && len(keys) == len(columns) {
			return refusal{source.Refuse("the rest column %q would not be compared: add it to the dataset's columns", o.Rest)}
		}
		return json.Format{Encoding: o.Encoding, Columns: keys, Rest: o.Rest}
	case formatParquet:
		return parquet.Format{}
	case formatFile:
		return files.Whole
	default:
		return nil
	}
}

// A refusal is a format that reads nothing.
type refusal struct{ err error }

func (r refusal) Dataset(source.Object) source.Dataset {
	return source.Dataset{Open: func(context.Context, source.ReadOptions) (source.Reader, error) { return nil, r.err }}
}
