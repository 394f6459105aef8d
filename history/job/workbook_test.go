package job

import (
	"path/filepath"
	"testing"

	"github.com/xuri/excelize/v2"

	"github.com/pipewhy/pwhist/tests/expect"
)

func inFolderWithWorkbook(t *testing.T) {
	inFolder(t, map[string]string{"d/a.csv": "id\n1\n", "shop.duckdb": "checksumDUCK\x40\x00\x00\x00\x00\x00\x00\x00"})
	book := excelize.NewFile()
	must(book.NewSheet("Rates"))(t)
	expect.NoError(t, book.SetSheetCol("Sheet1", "A1", &[]string{"id", "x"}))
	expect.NoError(t, book.SetSheetCol("Rates", "A1", &[]string{"code", "x"}))
	expect.NoError(t, book.SaveAs(filepath.Join("d", "b.xlsx")))
}

func TestWorkbooks(t *testing.T) {
	inFolderWithWorkbook(t)
	for source, want := range map[string]string{
		"d/b.xlsx":                             "s/Sheet1(id) s/Rates(code)",
		"{location: d/b.xlsx, sheet: rates}":   "s(code)",
		"{location: d/b.xlsx, names: [n]}":     "s/Sheet1(n) s/Rates(n)",
		"d":                                    "s/a.csv(id)",
		"'d/*'":                                "s/a.csv(id)",
		"'d/*.{csv,xlsx}'":                     "s/a.csv(id) s/b.xlsx/Sheet1(id) s/b.xlsx/Rates(code)",
		"{location: d, include: ['*.xlsx']}":   "s/b.xlsx/Sheet1(id) s/b.xlsx/Rates(code)",
		"{location: 'd/*.xlsx', sheet: Rates}": "s/b.xlsx(code)",
		"{location: 'd/*.xlsx', whole_files: true}": "s/b.xlsx(bytes,offset)",
		"{location: d/b.xlsx, whole_files: true}":   "s(bytes,offset)",
	} {
		got := shapes(mustCapture(t, openStore(t), jobFrom(t, "sources: {s: "+source+"}"), Env{}))
		if got != want {
			t.Errorf("%s: got %s, want %s", source, got, want)
		}
	}
}

func TestOneSheetIsAnotherScopeThanAll(t *testing.T) {
	inFolderWithWorkbook(t)
	for _, location := range []string{"d/b.xlsx", "'d/*.xlsx'"} {
		s := openStore(t)
		all := mustCapture(t, s, jobFrom(t, "sources: {s: {location: "+location+"}}"), Env{})
		one := mustCapture(t, s, jobFrom(t, "sources: {s: {location: "+location+", sheet: Rates}}"), Env{})
		expect.Equal(t, all.Context.Scope == one.Context.Scope, false)
	}
}

func TestWorkbookThatIsAWholeFileKeepsItsName(t *testing.T) {
	expect.Equal(t, must(ParseSource("b.xlsx", Options{}))(t).Name, "b")
	expect.Equal(t, must(ParseSource("b.xlsx", Options{WholeFiles: true}))(t).Name, "b.xlsx")
	expect.Equal(t, must(ParseSource("b.xlsx", Options{Format: "file"}))(t).Name, "b.xlsx")
}

func TestDuckDBFileIsRefusedByName(t *testing.T) {
	inFolderWithWorkbook(t)
	_, err := openStore(t).Capture(t.Context(), must(jobFrom(t, "sources: {s: shop.duckdb}").Request(Env{}))(t))
	wantError(t, err, "a DuckDB database")
}
