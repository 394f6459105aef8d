package csv

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/internal/grid"
)

// Nothing in this file changes how a file is read. It names the option that a
// file looks as if it needs.

// advise notes advice that would also explain any row that does not fit.
func (r *reader) advise(a source.Advice) {
	a.Value = strings.Clone(a.Value) // it may be a cell of the sample
	r.header.Advise(a)
	if r.cause == nil {
		r.cause = &a
	}
}

// declaresSyntax reports whether the user has said how cells are written.
func (f *Format) declaresSyntax() bool {
	return f.Dialect != "" || f.Escape != 0 || f.Separator != "" || f.Quote != 0 && f.Quote != '"'
}

func (r *reader) adviseOnSyntax(sample []byte) {
	if r.format.declaresSyntax() {
		return
	}
	first, _, _ := bytes.Cut(bytes.TrimLeft(sample, "\r\n"), []byte{'\n'})
	if a, ok := r.exportAdvice(sample); ok {
		r.advise(a)
	} else if separator := r.unusualDelimiter(sample); separator != "" {
		r.advise(source.Advice{Reason: "the first lines all have the same marks between their cells; to split them there", Option: "delimiter", Value: separator})
	} else if singleQuoted.Match(bytes.TrimSpace(first)) {
		r.advise(quoteAdvice())
	}
}

// adviseOnDeclared points out a file that is not written as it was declared to be,
// as after a spreadsheet has saved an export again.
func (r *reader) adviseOnDeclared(l *layout) {
	head := l.Rows[l.Header]
	unquoted := func(cell string) bool { return len(cell) < 2 || cell[0] != '"' || cell[len(cell)-1] != '"' }
	if r.format.Dialect != "" && r.format.Quote == 0 && !r.format.NoHeader && !slices.ContainsFunc(head.Text, unquoted) {
		r.advise(source.Advice{Reason: "the names stand in quotes, which the dialect does not have; if those are not text", Option: "quote", Value: `"`})
	}
	if r.format.Dialect == "" && r.format.Separator == "" || head.Cells > 1 {
		return
	}
	for _, d := range detected {
		lacks := func(row grid.Row) bool { return !strings.ContainsRune(row.Text[0], d) }
		if !slices.ContainsFunc(l.Rows, lacks) {
			value := strings.ReplaceAll(string(d), "\t", "tab")
			r.advise(source.Advice{Reason: "the declared delimiter leaves one column; to split it", Option: "delimiter", Value: value})
			return
		}
	}
}

func (r *reader) adviseOnHeader(l *layout) {
	if r.format.NoHeader || r.format.HeaderHas != "" {
		return
	}
	if a, ok := l.LowerHeaderAdvice(); ok && r.format.SkipRows == nil {
		r.advise(a)
	}
	if l.HeaderLooksLikeData() {
		r.header.LooksLikeData = true
		r.header.Advise(l.NoHeaderAdvice())
	}
}

func dialectAdvice(d Dialect, reason string) source.Advice {
	return source.Advice{Reason: reason, Option: "dialect", Value: string(d)}
}

func quoteAdvice() source.Advice {
	return source.Advice{Reason: "cells stand in single quotes; if those are not text", Option: "quote", Value: "'"}
}

var (
	// singleQuoted matches a line in which every cell is.
	singleQuoted = regexp.MustCompile(`^'[^']*'([,;\t|] ?'[^']*')+$`)
	// singleQuotedCell matches a line in which one is, with a delimiter in it.
	singleQuotedCell = regexp.MustCompile(`(?m)(^|[,;\t|] ?)'[^']*[,;\t|\n]([^']|'')*'([,;\t|\r]|$)`)
	nullCell         = regexp.MustCompile(`(?m)(^|[,;\t|])\\N([,;\t|\r]|$)`)
)

// exportAdvice recognizes the escapes of a database's export.
func (r *reader) exportAdvice(data []byte) (source.Advice, bool) {
	first, _, _ := bytes.Cut(data, []byte{'\n'})
	if bytes.IndexByte(first, 1) >= 0 && bytes.IndexByte(first, 0) < 0 && r.format.Delimiter != 1 {
		return dialectAdvice(Hive, "cells are divided by Ctrl-A, as Hive writes them; to read them so"), true
	}
	escaped := escapedBytes(data)
	if slices.Contains(r.format.Null, `\N`) {
		escaped = strings.ReplaceAll(escaped, "N", "")
	}
	only := func(set string) bool { return strings.Trim(escaped, set) == "" }
	switch tabs := bytes.IndexByte(data, '\t') >= 0; {
	case escaped == "":
	case tabs && only(`N\bfnrtv`):
		return dialectAdvice(Postgres, "backslashes are used as in PostgreSQL's COPY, or in MySQL's exports (--dialect mysql); to read them as escapes"), true
	case tabs && only("N\\0\t\r\n"):
		return dialectAdvice(MySQL, "backslashes are used as in MySQL's exports; to read them as escapes"), true
	case bytes.IndexByte(data, '|') >= 0 && only("\\|\r\n") && !only(`\`):
		return dialectAdvice(Redshift, "backslashes are used as in Redshift's UNLOAD; to read them as escapes"), true
	case strings.Contains(escaped, "N") && nullCell.Match(data):
		return source.Advice{Reason: `some cells are \N; if that means null`, Option: "null", Value: `\N`}, true
	}
	return source.Advice{}, false
}

// escapedBytes returns each byte that follows a backslash, once.
func escapedBytes(data []byte) string {
	var found []byte
	for {
		i := bytes.IndexByte(data, '\\')
		if i < 0 || i+1 == len(data) {
			return string(found)
		}
		if bytes.IndexByte(found, data[i+1]) < 0 {
			found = append(found, data[i+1])
		}
		data = data[i+2:]
	}
}

var delimiterMarks = regexp.MustCompile(`[|~^;,:#!*\t§¦]+`)

// unusualDelimiter returns the marks that stand between all cells of the first
// lines, unless they are a delimiter that is detected.
func (r *reader) unusualDelimiter(sample []byte) string {
	lines := bytes.SplitN(sample, []byte{'\n'}, 12)
	lines = lines[:len(lines)-1] // the last may be a part
	if len(lines) < 2 || r.format.Delimiter != 0 {
		return ""
	}
	runs := delimiterMarks.FindAll(lines[0], -1)
	if len(runs) == 0 || len(runs[0]) == 1 && strings.Contains(detected, string(runs[0])) || bytes.HasSuffix(bytes.TrimSpace(lines[0]), runs[0]) {
		return ""
	}
	if slices.ContainsFunc(runs, func(run []byte) bool { return !bytes.Equal(run, runs[0]) }) {
		return ""
	}
	for _, line := range lines[1:] {
		if bytes.Count(line, runs[0]) != len(runs) && len(bytes.TrimSpace(line)) > 0 {
			return ""
		}
	}
	return strings.ReplaceAll(string(runs[0]), "\t", `\t`)
}

// rowAdvice returns the likely reason why a row has a stray quote or does not fit, or nil.
func (r *reader) rowAdvice(row []byte) *source.Advice {
	if r.cause != nil || r.format.declaresSyntax() {
		return r.cause
	}
	if r.syntax.quotes && bytes.Contains(row, []byte(`\"`)) {
		if r.syntax.delimiter == ',' {
			return new(dialectAdvice(Spark, "a quote follows a backslash, as Spark writes it; to read that as an escape"))
		}
		return &source.Advice{Reason: "a quote follows a backslash; to read that as an escape", Option: "escape", Value: `\`}
	}
	if a, ok := r.exportAdvice(row); ok && a.Option == "dialect" {
		return &a
	}
	if bytes.IndexByte(row, '\'') >= 0 && singleQuotedCell.Match(row) {
		return new(quoteAdvice())
	}
	return nil
}

// A raggedError is formatted late, as only the first few of many are shown.
type raggedError struct {
	*reader
	cells int
	lines int64
	// cut says that the file ends within the row, and last that it is one of the last.
	cut, last bool
	advice    *source.Advice
}

func (e raggedError) Unwrap() error {
	if e.advice == nil {
		return nil
	}
	return *e.advice
}

// Error names the likely cause first. It offers --ragged skip only where that
// would leave most rows to compare.
func (e raggedError) Error() string {
	width := len(e.header.Columns)
	msg := fmt.Sprintf("the row has %s where the table has %d: ", count(e.cells, "cell"), width)
	switch {
	case e.cut:
		msg += "the file ends within it, and was probably cut off; only if the file is whole, use --skip-footer, --ragged pad or --ragged skip"
	case e.advice != nil:
		return msg + e.advice.Error()
	case e.cells > width && e.cells <= e.fields:
		msg = "the row has data in a column with no name, which the first rows leave empty: name it in the header, or use --ragged skip"
	case e.mostRagged && e.cells > width:
		msg += "most rows are too long, so the header may lack a name (give all with --names, and pass it with --skip-rows), " +
			"or the --delimiter is another, or cells hold it without quotes, as decimal commas do"
	case e.mostRagged:
		msg += "most rows do not fit; if they only lack their last cells, --ragged pad fills them"
	default:
		msg += e.oddRow(width)
	}
	if e.lines > 1 && e.syntax.quotes {
		msg += fmt.Sprintf("; quotes join %d lines here, so if they are ordinary text use --no-quotes", e.lines)
	}
	if e.mostRagged && e.format.SkipRows == nil && e.format.HeaderHas == "" && !e.format.NoHeader {
		msg += "; if the header is further down, use --header-has or --skip-rows"
	}
	return msg
}

// oddRow explains one of a few rows that do not fit.
func (e raggedError) oddRow(width int) string {
	noData := "--skip-matching"
	if e.last {
		noData = "--skip-footer"
	}
	if e.cells < width {
		return "it may lack its last cells, have a line break without quotes, or be no data (" + noData +
			"); --ragged pad fills such rows and --ragged skip leaves them out"
	}
	return "a cell may hold the --delimiter without quotes, or it may be no data (" + noData + "); --ragged skip leaves such rows out"
}

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}
