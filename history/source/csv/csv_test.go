package csv_test

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"reflect"
	"strings"
	"testing"

	"github.com/klauspost/compress/gzip"
	"golang.org/x/text/encoding/unicode"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
)

// read gives the file as a pipe, which cannot be read twice.
func read(f csv.Format, data string, chunk int) (sourcetest.Table, error) {
	obj := sourcetest.Object{Path: "t.csv", Data: []byte(data), NoRandom: errors.New("this is a pipe")}
	return sourcetest.Read(context.Background(), f.Dataset(obj), source.ReadOptions{ChunkBytes: chunk})
}

// show writes the header, the rows and the lost lines as "a|b / 1|2 / !3".
func show(t sourcetest.Table) string {
	parts := []string{strings.Join(t.Names(), "|")}
	for _, row := range t.Strings() {
		parts = append(parts, strings.Join(row, "|"))
	}
	for _, loss := range t.Lost {
		parts = append(parts, fmt.Sprint("!", loss.Line))
	}
	return strings.Join(parts, " / ")
}

// said joins the notes and the reasons for losses.
func said(t sourcetest.Table) string {
	all := t.Header.Notes
	for _, note := range t.Notes {
		all = append(all, note.What)
	}
	for _, loss := range t.Lost {
		all = append(all, loss.Err.Error())
	}
	return strings.Join(all, "\n")
}

func wantTable(t *testing.T, f csv.Format, data, want, says string) {
	t.Helper()
	for _, chunk := range []int{1, 7, 0} {
		table, err := read(f, data, chunk)
		if err != nil {
			t.Fatalf("chunk %d: %v", chunk, err)
		}
		if got := show(table); got != want {
			t.Fatalf("chunk %d:\n got %q\nwant %q", chunk, got, want)
		}
		if got := said(table); !strings.Contains(got, says) || says == "" && got != "" {
			t.Fatalf("chunk %d: said %q, want %q", chunk, got, says)
		}
	}
}

func gzipped(data string) string {
	var buf bytes.Buffer
	w := gzip.NewWriter(&buf)
	_, _ = io.WriteString(w, data)
	_ = w.Close()
	return buf.String()
}

const (
	cleanFile = "id,name,price\n1,Zoë,2.50\n2,\"B \"\"x\"\",\ny\",\n"
	cleanRows = "id|name|price / 1|Zoë|2.50 / 2|B \"x\",\ny|"
)

func TestDialectsGiveTheCleanRows(t *testing.T) {
	ending := func(end string) string { return strings.ReplaceAll(cleanFile, "\n", end) }
	delimited := func(d string) string {
		return strings.ReplaceAll("id~name~price\n1~Zoë~2.50\n2~\"B \"\"x\"\",\ny\"~\n", "~", d)
	}
	utf16, _ := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(delimited("\t"))
	for name, c := range map[string]struct {
		data, says string
		format     csv.Format
	}{
		"clean":             {data: cleanFile},
		"CRLF":              {data: ending("\r\n")},
		"mixed endings":     {data: strings.Replace(cleanFile, "\n", "\r\n", 1)},
		"no final newline":  {data: strings.TrimSuffix(cleanFile, "\n")},
		"all quoted":        {data: "\"id\",\"name\",\"price\"\n\"1\",\"Zoë\",\"2.50\"\n\"2\",\"B \"\"x\"\",\ny\",\"\""},
		"gzip":              {data: gzipped(cleanFile)},
		"CR":                {data: ending("\r"), says: "CR line endings"},
		"CR CR LF":          {data: ending("\r\r\n"), says: "CR line endings"},
		"BOM":               {data: "\ufeff" + ending("\r\n"), says: "UTF-8 byte-order mark"},
		"Unicode text":      {data: utf16, says: "UTF-16LE"},
		"Ctrl-Z":            {data: cleanFile + "\x1a", says: "Ctrl-Z"},
		"semicolons":        {data: delimited(";"), says: "delimiter ';'"},
		"tabs":              {data: delimited("\t"), says: `delimiter '\t'`},
		"bars":              {data: delimited("|"), says: "delimiter '|'"},
		"spaced":            {data: delimited(", "), says: "space after"},
		"spaced but quotes": {data: strings.Replace(delimited(", "), `, "B`, `,"B`, 1), says: "space after"},
		"sep line":          {data: "sep=^\r\n" + delimited("^"), says: "sep="},
		"blank lines":       {data: "\n" + cleanFile + "\n \t\n", says: "blank row"},
		"delimiter rows":    {data: ",,\n" + cleanFile + ",,\n\"\",\"\",\"\"\n", says: "blank row"},
		"title":             {data: "Report\n" + cleanFile, says: "1 line of titles"},
		"title and gap":     {data: "Sales, 2024\n\n" + delimited(";"), says: "2 lines of titles"},
		"padded title":      {data: "Report,,\n,,\n" + cleanFile, says: "2 lines of titles"},
		"metadata":          {data: "By,Ann\nOn,2024-01-02\n\n" + cleanFile, says: "3 lines of titles"},
		"empty columns":     {data: "id,name,price,,\n1,Zoë,2.50,,\n2,\"B \"\"x\"\",\ny\",,,\n", says: "2 empty columns"},
		"rows end in comma": {data: "id,name,price\n1,Zoë,2.50,\n2,\"B \"\"x\"\",\ny\",,\n", says: "1 empty column"},
		"--delimiter":       {data: delimited("\x01"), format: csv.Format{Delimiter: 1}},
		"--encoding":        {data: strings.Replace(cleanFile, "ë", "\xeb", 1), format: csv.Format{Encoding: "cp1252"}},
		"--skip-rows":       {data: "a,b,c\n\"x\n" + cleanFile, format: csv.Format{SkipRows: new(2)}, says: "first 2 lines"},
	} {
		t.Run(name, func(t *testing.T) { wantTable(t, c.format, c.data, cleanRows, c.says) })
	}
}

func TestRows(t *testing.T) {
	pad, skip := csv.Format{Ragged: csv.RaggedPad}, csv.Format{Ragged: csv.RaggedSkip}
	for name, c := range map[string]struct {
		data, want, says string
		format           csv.Format
	}{
		"header only":           {data: "a,b", want: "a|b"},
		"text stays text":       {data: "k,v\n0123, x \nNULL,\n", want: "k|v / 0123| x  / NULL|"},
		"bare quote":            {data: "k,v\n1,5\" pipe\n2,6\"\n", want: `k|v / 1|5" pipe / 2|6"`},
		"lone CR in a cell":     {data: "k,v\n1,a\rb\n2,\"\r\"\n", want: "k|v / 1|a\rb / 2|\r"},
		"quoted start":          {data: "k\tv\n1\t\"Big\" Joe\n", want: `k|v / 1|"Big" Joe`, says: "opening quote"},
		"stray quote":           {data: "k,v\n1,\"Al\n2,\"b\"\n", want: `k|v / 1|"Al / 2|b`, says: "opening quote"},
		"quotes join lines":     {data: "k,v,w\n1,\"Al,x\n2,y,5\"\n3,a,b\n", want: "k|v|w / 3|a|b / !2", says: "--no-quotes"},
		"--no-quotes":           {data: "k,v\n1,\"Al\n2,5\"\n", want: `k|v / 1|"Al / 2|5"`, format: csv.Format{NoQuotes: true}},
		"--no-quotes keeps all": {data: "k,v\n\"1\",\"2\"\n", want: `k|v / "1"|"2"`, format: csv.Format{NoQuotes: true}},
		"one column":            {data: "k\n1\n\n2\n", want: "k / 1 /  / 2", says: "one column"},
		"one column with bars":  {data: "tags\na\nb|c\nd\n", want: "tags / a / b|c / d"},
		"decimal commas":        {data: "k;v\n1;2,5\n2;3,5\n", want: "k|v / 1|2,5 / 2|3,5", says: "';'"},
		"lists in a cell":       {data: "k,v\na,b;c;d\ne,f;g;h\ni,j;k;l\n", want: "k|v / a|b;c;d / e|f;g;h / i|j;k;l"},
		"spaces in some cells":  {data: "k, v\n1, a\n2,a\n", want: "k| v / 1| a / 2|a"},
		"pandas index":          {data: ",a\nx,NA\ny,1\n", want: "column_1|a / x|NA / y|1", says: "no name"},
		"unnamed last column":   {data: "a,b,\n1,2,3\n", want: "a|b|column_3 / 1|2|3", says: "no name"},
		"position is taken":     {data: ",column_1\n1,2\n", want: "column_1_|column_1 / 1|2", says: "no name"},
		"header of numbers":     {data: "1,2\n3,4\n", want: "1|2 / 3|4", says: "--no-header"},
		"--no-header":           {data: "1,\n3,\n", want: "column_1|column_2 / 1| / 3|", format: csv.Format{NoHeader: true}},
		"cut within a row":      {data: "a,b\n1,2\n3,4\n5", want: "a|b / 1|2 / 3|4 / !4", says: "probably cut off"},
		"short last row":        {data: "a,b\n1,2\n3,4\n5\n", want: "a|b / 1|2 / 3|4 / !4", says: "--ragged pad fills"},
		"cut and skipped":       {data: "a,b\n1,2\n3,4\n5", want: "a|b / 1|2 / 3|4", says: "may have been cut off", format: skip},
		"cut and padded":        {data: "a,b\n1,2\n3,4\n5", want: "a|b / 1|2 / 3|4 / 5|", says: "may have been cut off", format: pad},
		"ragged":                {data: "a,b\n\"x\ny\",1\n2\n3,4,5\n6,7,\n8,9\n", want: "a|b / x\ny|1 / 8|9 / !4 / !5 / !6", says: "--ragged pad"},
		"one long row":          {data: "k,v\na,x,y\n", want: "k|v / !2", says: "3 cells"},
		"mostly long rows":      {data: "k,v\na,b,c\nd,1,2\ne,3,4\nf,5\n", want: "k|v / f|5 / !2 / !3 / !4", says: "--header-has"},
		"long rows of numbers":  {data: "v\n1,5\n2,5\n", want: "v / !2 / !3", says: "--delimiter"},
		"mostly short rows":     {data: "a,b,c\nx,y\n1,2\n", want: "a|b|c / !2 / !3", says: "2 cells"},
		"pad":                   {data: "a,b\n1\n2,3,\n4,5,6\n", want: "a|b / 1| / 2|3 / !4", says: "padded", format: pad},
		"skip":                  {data: "a,b\n1\n2,3\n4,5,6\n", want: "a|b / 2|3", says: "skipped a row", format: skip},
		"invalid UTF-8":         {data: "a,b\n1,\xe9\n2,é\n", want: "a|b / 2|é / !2", says: "--encoding"},
		"null is never quoted":  {data: "a,b\nNA,\"NA\"\n,x\n", want: "a|b / <null>|NA / |x", format: csv.Format{Null: []string{"NA"}}},
		"PostgreSQL":            {data: "a,b\n,\"\"\n,\n", want: "a|b / <null>| / <null>|<null>", format: csv.Format{Null: []string{""}}},
		"PostgreSQL one column": {data: "a\n\n\"\"\n", want: "a / <null> / ", format: csv.Format{Null: []string{""}}},
	} {
		t.Run(name, func(t *testing.T) { wantTable(t, c.format, c.data, c.want, c.says) })
	}
}

func TestErrors(t *testing.T) {
	archive := gzipped(cleanFile)
	for name, c := range map[string]struct {
		data, says string
		refused    bool
		format     csv.Format
	}{
		"zero bytes":        {data: "", says: "empty"},
		"only a BOM":        {data: "\ufeff", says: "empty"},
		"only blank lines":  {data: "\n\n", says: "empty"},
		"cut archive":       {data: archive[:len(archive)-3], says: "cut short"},
		"unclosed quote":    {data: "a,b\n1,2\n3,\"secret\n", says: "line 3: a quote is never closed"},
		"unclosed header":   {data: "a,\"b\n1,2\n", says: "line 1: a quote is never closed"},
		"all skipped":       {data: "a\n", says: "--skip-rows", format: csv.Format{SkipRows: new(2)}},
		"two delimiters":    {data: "a,b;c\n1,2;3\n", says: "--delimiter", refused: true},
		"title or ragged":   {data: "name\nsecret, John\nDoe, Jane\n", says: "--skip-rows 0 or --skip-rows 1", refused: true},
		"two header rows":   {data: "G,,H,\na,b,c,d\n1,2,3,4\n", says: "--skip-rows 1", refused: true},
		"years below title": {data: "Source,Bank\n\nland,2019,2020\nx,1,2\n", says: "--skip-rows 2", refused: true},
		"header encoding":   {data: "caf\xe9,b\n", says: "--encoding", refused: true},
		"binary":            {data: "\x01\x00\x00\x02\n", says: "not text", refused: true},
		"workbook":          {data: "PK\x03\x04...", says: "xlsx", refused: true},
		"many columns":      {data: strings.Repeat("a,", record.MaxColumns) + "a\n", says: "limit is 16384", refused: true},
		"bad delimiter":     {data: "a\n", says: "--delimiter", refused: true, format: csv.Format{Delimiter: '"'}},
		"negative skip":     {data: "a\n", says: "--skip-rows", refused: true, format: csv.Format{SkipRows: new(-1)}},
	} {
		t.Run(name, func(t *testing.T) {
			_, err := read(c.format, c.data, 0)
			if err == nil || !strings.Contains(err.Error(), c.says) || strings.Contains(err.Error(), "secret") {
				t.Fatalf("got %v, want %q", err, c.says)
			}
			if _, refused := errors.AsType[*source.RefusedError](err); refused != c.refused {
				t.Errorf("%v: refused is %v", err, refused)
			}
		})
	}
}

func TestLateDataInAnEmptyColumnIsALoss(t *testing.T) {
	table, err := read(csv.Format{}, "a,b,\n"+strings.Repeat("1,2,\n", 2000)+"1,2,3\n", 0)
	if err != nil || len(table.Rows) != 2000 || len(table.Lost) != 1 || table.Lost[0].Line != 2002 {
		t.Fatalf("got %d rows, lost %v, error %v", len(table.Rows), table.Lost, err)
	}
}

func TestLimits(t *testing.T) {
	if testing.Short() {
		t.Skip("it is slow, and -short was given")
	}
	start := "a,b\n1,2\n1,2\n"
	table, err := read(csv.Format{}, start+"1,"+strings.Repeat("x", record.MaxCellBytes+1)+"\n3,4\n", 0)
	if err != nil || show(table) != "a|b / 1|2 / 1|2 / 3|4 / !4" || !strings.Contains(said(table), "32 MiB") {
		t.Errorf("a long cell: %d rows, said %q, error %v", len(table.Rows), said(table), err)
	}
	_, err = read(csv.Format{}, start+strings.Repeat("x", record.MaxRowBytes+1), 0)
	if err == nil || !strings.Contains(err.Error(), "line 4: a row is longer than the limit of 64 MiB") {
		t.Errorf("a long row: %v", err)
	}
}

func TestChangedFileFails(t *testing.T) {
	changed := errors.New("changed")
	obj := sourcetest.Object{Data: []byte(cleanFile), Changed: changed}
	if _, err := sourcetest.Read(t.Context(), csv.Format{}.Dataset(obj), source.ReadOptions{}); !errors.Is(err, changed) {
		t.Errorf("got %v", err)
	}
}

func TestSpellingHasOnlyWhatChangesValues(t *testing.T) {
	f := csv.Format{Delimiter: ',', Encoding: "utf-8", SkipRows: new(0), Null: []string{"NA", "", "NA"}}
	if err := f.Ragged.UnmarshalText([]byte("pad")); err != nil {
		t.Fatal(err)
	}
	table, err := read(f, cleanFile, 0)
	if want := []string{"null=", "null=NA", "ragged=pad"}; err != nil || !reflect.DeepEqual(table.Header.Spelling, want) {
		t.Errorf("got %q, %v", table.Header.Spelling, err)
	}
	if f.Ragged.UnmarshalText([]byte("trim")) == nil {
		t.Error("accepted an unknown way with ragged rows")
	}
}
