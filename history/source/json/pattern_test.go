package json_test

import (
	"context"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/history/internal/builtin"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/json"
	"github.com/pipewhy/pwhist/history/source/sourcetest"
	"github.com/pipewhy/pwhist/tests/expect"
)

var (
	soundValues = []string{
		`1`, `12345678901234567890`, `0`, `-7`, `0.5`, `10.25`, `1e5`, `2.5E-3`, `null`, `true`, `false`, `NaN`, `""`, `"a"`, `"! #~"`,
		`"a longer text, with {braces}"`, `"é"`, `"tab\t\"quoted\""`, `"\u00e9"`, `[1,{"b":2,"a":1}]`, "{\"x\":\n[]}", ` 3`,
	}
	badValues = []string{`01`, `1.`, `1.e3`, `1e`, `1.2.3`, `nul`, `nullx`, `"\q"`, `"\ud83d"`, "\"\xff\"", "\"\x01\"", `{"a":1,"a":2}`, `[1,]`, `1,"id":2`, ``}
	rowShapes = []string{
		`{"id":%s,"a key of more than sixteen bytes":%s,"é":%s}`,
		`{"id":%s,"a key of more than sixteen bytez":%s,"é":%s}`,
		`{"id": %s, "é": %s, "other": %s}`,
		"{\n  \"id\": %s,\n  \"other\": %s,\n  \"u\": %s\n}",
	}
)

// randomRows returns rows that mostly have the shape of the one before.
func randomRows(random *rand.Rand) []string {
	pick := func(from []string) string { return from[random.IntN(len(from))] }
	value := func() string {
		if random.IntN(60) == 0 {
			return pick(badValues)
		}
		return pick(soundValues)
	}
	rows := []string{`{"id":1}`}
	shape := pick(rowShapes)
	for range 100 {
		if random.IntN(15) == 0 {
			shape = pick(rowShapes)
		}
		rows = append(rows, fmt.Sprintf(shape, value(), value(), value()))
	}
	return rows
}

// describe spells all that was read, but for how it was cut.
func describe(t *testing.T, table sourcetest.Table, err error) string {
	t.Helper()
	expect.NoError(t, err)
	out := fmt.Sprintln(table.Names(), table.Tagged(), table.Lines)
	for _, loss := range table.Lost {
		out += fmt.Sprintln(loss.Line, loss.Err)
	}
	var noted int64
	for _, note := range table.Notes {
		noted += note.Count
	}
	return fmt.Sprint(out, noted)
}

func openFile(t *testing.T, f json.Format, data string) source.Dataset {
	t.Helper()
	path := filepath.Join(t.TempDir(), "t.json")
	expect.NoError(t, os.WriteFile(path, []byte(data), 0o600))
	inv, err := files.New(path, files.Options{Format: f}).Discover(t.Context())
	expect.NoError(t, err)
	return inv.Datasets[0]
}

// No pattern fits rows that each have other space before them, so those go to the parser.
func TestPatternsAndRangesReadWhatTheParserDoes(t *testing.T) {
	formats := []json.Format{{}, {Columns: []string{"é", "id"}}, {Columns: []string{"id", "u.x"}}}
	for seed := range uint64(120) {
		rows := randomRows(rand.New(rand.NewPCG(seed, 1)))
		format := formats[seed%3]
		spell := func(space func(row int) string) string {
			var text strings.Builder
			for i, row := range rows {
				if seed%4 == 0 && i > 0 {
					text.WriteString(",")
				}
				text.WriteString(space(i) + "\n" + row)
			}
			if seed%4 == 0 {
				return "[" + text.String() + "]"
			}
			return text.String()
		}
		table, err := read(format, spell(func(row int) string { return strings.Repeat(" ", row) }), 0)
		want := describe(t, table, err)
		alike := spell(func(int) string { return "" })
		table, err = read(format, alike, 0)
		if got := describe(t, table, err); got != want {
			t.Fatalf("seed %d, by patterns:\n got %s\nwant %s", seed, got, want)
		}
		table, err = sourcetest.Read(byterange.Allow(t.Context()), openFile(t, format, alike), source.ReadOptions{ChunkBytes: 600})
		if got := describe(t, table, err); got != want {
			t.Fatalf("seed %d, in ranges:\n got %s\nwant %s", seed, got, want)
		}
	}
}

func TestHeaderIsWholeUnlessAGuessIsAllowed(t *testing.T) {
	ds := openFile(t, json.Format{}, strings.Repeat(`{"a":1}`+"\n", 10_000)+`{"late":2}`)
	guess := new(builtin.Guess)
	for ctx, want := range map[context.Context][]string{t.Context(): {"a", "late"}, builtin.Allow(t.Context(), guess): {"a"}} {
		table, err := sourcetest.Read(ctx, ds, source.ReadOptions{})
		expect.NoError(t, err)
		if !slices.Equal(table.Names(), want) {
			t.Errorf("got the columns %q, want %q", table.Names(), want)
		}
	}
	if !guess.Wrong() {
		t.Error("the late key did not retract the guess")
	}
}
