package cli

import (
	"errors"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/job"
)

// sourceFlags say how to read sources.
type sourceFlags struct {
	options              job.Options
	skipRows, skipFooter string
	names                []string

	key, columns, exclude, rename []string
	types, round, precision       []string
	trim, fold, mask, asNull      []string
	missingAsNull                 bool
}

// The headings of the flags that shape what is read.
const (
	rulesHeading    = "Columns"
	filesHeading    = "Files"
	layoutHeading   = "Files that need more"
	databaseHeading = "Databases and folders"
)

func (s *sourceFlags) defineRules(f *pflag.FlagSet) {
	f.StringArrayVar(&s.key, "key", nil, "the `columns` that identify a record, or '*' for the whole row; SOURCE= or SOURCE/TABLE= before this or any rule below narrows it")
	f.StringArrayVar(&s.columns, "columns", nil, "read only these `columns`")
	f.StringArrayVar(&s.exclude, "exclude-columns", nil, "leave these `columns` out")
	f.StringArrayVar(&s.rename, "rename", nil, "`new=old` know a renamed column by its old name; several as a=b,c=d")
	f.StringArrayVar(&s.types, "type", nil, "`column=type` declare a type: text, number, number:comma, number:1,234.5, number:float32, integer, bool, date[:LAYOUT], time, timestamp, instant, uuid, json or bytes")
	f.StringArrayVar(&s.round, "round", nil, "`column=places` round numbers to this many decimal places")
	f.StringArrayVar(&s.precision, "precision", nil, "`column=unit` round times to a unit, such as 1ms or 1s")
	f.StringArrayVar(&s.trim, "trim", nil, "ignore space around the text of these `columns`")
	f.StringArrayVar(&s.fold, "fold", nil, "ignore the case of these `columns`")
	f.StringArrayVar(&s.mask, "mask", nil, "replace these `columns` by their HMAC under $PWHIST_MASK_SECRET")
	f.StringArrayVar(&s.asNull, "as-null", nil, "`column=text` read this value as null; can be repeated")
	f.BoolVar(&s.missingAsNull, "missing-as-null", false, "read an absent JSON key as null")
}

func (s *sourceFlags) defineFiles(f *pflag.FlagSet) {
	o := &s.options
	f.StringVar(&o.Format, "input-format", "", "`kind` csv, tsv, json, jsonl, parquet, xlsx or file (default: from the file's name)")
	f.StringVar(&o.Delimiter, "delimiter", "", "`text` what stands between cells, or tab (default: detected)")
	f.StringVar(&o.Encoding, "encoding", "", "`name` the text encoding, such as windows-1252 (default: UTF-8 or UTF-16)")
	f.BoolVar(&o.NoHeader, "no-header", false, "the first row is data")
	f.StringArrayVar(&o.Null, "null", nil, "unquoted `text` that means null; can be repeated")
	f.StringVar(&o.Dialect, "dialect", "", "`name` an export of spark, mysql, postgres, redshift or hive")
	f.StringVar(&o.Sheet, "sheet", "", "`name` read only this sheet of a workbook, as one dataset")
	f.StringVar(&o.RowsAt, "rows-at", "", "`path` where the rows are in a JSON document, such as data.items")
}

// defineLayout has the flags for files that few people meet.
func (s *sourceFlags) defineLayout(f *pflag.FlagSet) {
	o := &s.options
	f.StringArrayVar(&s.names, "names", nil, "the `columns` of a file that has no header")
	f.StringVar(&o.HeaderHas, "header-has", "", "`name` the header is the first row with this cell")
	f.StringVar(&s.skipRows, "skip-rows", "", "`n` skip N rows above the header (default: detected)")
	f.StringVar(&s.skipFooter, "skip-footer", "", "`n` skip the last N rows, such as totals")
	f.StringVar(&o.SkipMatching, "skip-matching", "", "`regexp` skip the rows that match, such as units")
	f.StringVar(&o.Ragged, "ragged", "", "`how` pad or skip rows with the wrong number of cells, instead of failing")
	f.StringVar(&o.Quote, "quote", "", "`char` the character around cells, if it is not \"")
	f.StringVar(&o.Escape, "escape", "", "`char` the character that makes the next one text")
	f.BoolVar(&o.NoQuotes, "no-quotes", false, "quotes are ordinary characters")
	f.StringVar(&o.Rest, "rest", "", "gather the JSON keys that --columns leaves into one `column`")
}

func (s *sourceFlags) defineSelection(f *pflag.FlagSet) {
	o := &s.options
	f.StringArrayVar(&o.Include, "include", nil, "read only the tables or files that match a `glob`")
	f.StringArrayVar(&o.Exclude, "exclude", nil, "leave out the tables or files that match a `glob`")
	f.StringVar(&o.Table, "table", "", "`name` read only this table, as one dataset")
	f.StringVar(&o.Where, "where", "", "`sql` read only the rows that meet this condition")
	f.StringVar(&o.Query, "query", "", "`sql` read the result of this query, as one dataset")
	f.BoolVar(&o.AsTable, "as-table", false, "read a folder or glob as one dataset of many files, and a Delta or Iceberg table through its log")
	f.StringVar(&o.At, "at", "", "read this `version` of a Delta or Iceberg table, or the one that was current at a time")
	f.StringVar(&o.RequireMarker, "require-marker", "", "a folder is incomplete without this `file`, such as _SUCCESS")
	f.BoolVar(&o.WholeFiles, "whole-files", false, "watch files that are not tables as whole files")
	f.StringVar(&o.S3Endpoint, "s3-endpoint", "", "`url` the address of an S3 service (default $AWS_ENDPOINT_URL, or Amazon's)")
}

func (s *sourceFlags) add(cmd *cobra.Command) {
	addFlags(cmd, rulesHeading, s.defineRules)
	addFlags(cmd, filesHeading, s.defineFiles)
	addFlags(cmd, databaseHeading, s.defineSelection)
	addFlags(cmd, layoutHeading, s.defineLayout)
}

// addSide adds the same flags under a prefix, for one side of a comparison. The
// function that it returns completes them with those given for both sides.
func (s *sourceFlags) addSide(cmd *cobra.Command, prefix string) (inherit func() error) {
	own := pflag.NewFlagSet(prefix, pflag.ContinueOnError)
	s.defineRules(own)
	s.defineFiles(own)
	s.defineSelection(own)
	s.defineLayout(own)
	own.VisitAll(func(f *pflag.Flag) {
		f.Name, f.Hidden = prefix+f.Name, true
		cmd.Flags().AddFlag(f)
	})
	return func() (err error) {
		own.VisitAll(func(f *pflag.Flag) {
			name := strings.TrimPrefix(f.Name, prefix)
			both := cmd.Flags().Lookup(name)
			list, isList := f.Value.(pflag.SliceValue)
			switch {
			case !both.Changed, f.Changed && (!isList || name == "key" || name == "columns" || name == "names"):
			case isList:
				err = errors.Join(err, list.Replace(slices.Concat(both.Value.(pflag.SliceValue).GetSlice(), list.GetSlice())))
			default:
				err = errors.Join(err, f.Value.Set(both.Value.String()))
			}
		})
		return err
	}
}

func (s *sourceFlags) sources(args []string) ([]job.Source, error) {
	options := s.options
	var errs [3]error
	options.SkipRows, errs[0] = rowCount("skip-rows", s.skipRows)
	options.SkipFooter, errs[1] = rowCount("skip-footer", s.skipFooter)
	options.Names, errs[2] = names("names", s.names)
	if err := errors.Join(errs[:]...); err != nil {
		return nil, err
	}
	sources := make([]job.Source, len(args))
	for i, arg := range args {
		var err error
		if sources[i], err = job.ParseSource(arg, options); err != nil {
			return nil, err
		}
	}
	return sources, nil
}

// rowCount returns nil for a flag that is not given.
func rowCount(flag, text string) (*int, error) {
	if text == "" {
		return nil, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 0 {
		return nil, usage("--%s takes a number of rows, and %q is not one", flag, text)
	}
	return &n, nil
}

// fill completes a job with the sources that args name, and the rules for them.
func (s *sourceFlags) fill(j *job.Job, args []string) (err error) {
	j.Sources, err = s.sources(args)
	if err != nil {
		return err
	}
	names := map[string]string{}
	for _, source := range j.Sources {
		names[source.Name] = source.Name
	}
	given, err := s.rules(bySource(names))
	given.all.Resolution = j.Rules.Resolution
	given.all.KeepValues = j.Rules.KeepValues
	j.Rules = given.all
	j.Datasets = append(j.Datasets, given.some...)
	return err
}

func (s *sourceFlags) columnRules() (map[string]record.Rule, error) {
	rules := map[string]record.Rule{}
	valued := func(flag, form string, values []string, set func(*record.Rule, string) error) error {
		return assignments(flag, form, values, func(column, value string) error {
			rule := rules[column]
			defer func() { rules[column] = rule }()
			return set(&rule, value)
		})
	}
	switched := func(flag string, values []string, field func(*record.Rule) *bool) error {
		columns, err := names(flag, values)
		for _, column := range columns {
			rule := rules[column]
			*field(&rule) = true
			rules[column] = rule
		}
		return err
	}
	for _, text := range s.asNull {
		column, null, found := strings.Cut(text, "=") // the text may be empty
		if !found || column == "" {
			return nil, usage("--as-null takes COLUMN=TEXT, and %q is not that", text)
		}
		rule := rules[column]
		rule.AsNull = rule.AsNull.Union(record.NewTexts(null))
		rules[column] = rule
	}
	return rules, errors.Join(
		valued("type", "COLUMN=TYPE", s.types, func(r *record.Rule, text string) (err error) {
			r.Type, err = record.ParseType(text)
			return err
		}),
		valued("round", "COLUMN=PLACES", s.round, func(r *record.Rule, text string) error {
			places, err := strconv.Atoi(text)
			r.Round = &places
			if err != nil {
				return errors.New("the places must be a whole number")
			}
			return nil
		}),
		valued("precision", "COLUMN=DURATION", s.precision, func(r *record.Rule, text string) (err error) {
			if r.Precision, err = time.ParseDuration(text); err != nil {
				return errors.New("write a duration such as 1ms or 1s")
			}
			return nil
		}),
		switched("trim", s.trim, func(r *record.Rule) *bool { return &r.Trim }),
		switched("fold", s.fold, func(r *record.Rule) *bool { return &r.Fold }),
		switched("mask", s.mask, func(r *record.Rule) *bool { return &r.Mask }),
	)
}

// modeFlags hold for all the sources of a snapshot or comparison.
type modeFlags struct {
	profile string
	ordered bool
}

func (m *modeFlags) define(f *pflag.FlagSet) {
	f.StringVar(&m.profile, "profile", record.Strict.String(), "`name` strict compares exact types and values, and logical their meaning")
	f.BoolVar(&m.ordered, "ordered", false, "the order of rows matters")
}

func (m *modeFlags) job() (*job.Job, error) {
	profile, err := record.ParseProfile(m.profile)
	if err != nil {
		return nil, usageError{err}
	}
	return &job.Job{Profile: profile, Ordered: m.ordered}, nil
}

// env gives sources the environment, and keeps pwhist's own files out of them.
func (a *app) env(own ...string) job.Env {
	own = append(own, a.storePath, a.configPath, defaultConfig)
	own = slices.DeleteFunc(own, func(path string) bool { return path == "" })
	return job.Env{Lookup: os.LookupEnv, Stdin: os.Stdin, Ignore: own, Memory: a.resources.Memory}
}
