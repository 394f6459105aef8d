package job

import (
	"fmt"
	"os"
	"testing"

	parquetgo "github.com/parquet-go/parquet-go"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/tests/expect"
)

func TestAColumnOfNullsSuggestsNoType(t *testing.T) {
	type empty struct{ Note *int32 }
	type filled struct{ Note *string }
	inFolder(t, nil)
	expect.NoError(t, os.Mkdir("parts", 0o700))
	expect.NoError(t, parquetgo.WriteFile("parts/a.parquet", []empty{{}}))
	expect.NoError(t, parquetgo.WriteFile("parts/b.parquet", []filled{{new("x")}}))
	for old, failure := range map[string]string{"parts/a.parquet": "", "{location: parts, as_table: true}": "--profile logical unites parts"} {
		before := must(jobFrom(t, "sources: {t: "+old+"}").Request(Env{}))(t)
		after := must(jobFrom(t, "sources: {t: parts/b.parquet}").Request(Env{}))(t)
		c := must(history.Compare(t.Context(), before, after, history.CompareOptions{}, history.Options{TempDir: t.TempDir()}))(t)
		said := fmt.Errorf("%+v %+v", c.Advice(), c.Datasets[0].Before)
		expect.Says(t, said, "Note=text")
		expect.Says(t, said, failure)
		expect.NoError(t, c.Close())
	}
}
