//go:build cuda && linux

package ingest

import (
	"flag"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/tests/expect"
)

var randomFiles = flag.Int("files", 200, "how many random files of each kind to give the GPU")

// A dice makes up files, and ways to capture them.
type dice struct{ *rand.Rand }

func (d dice) oneIn(n int) bool { return d.IntN(n) == 0 }

func pick[T any](d dice, choices ...T) T { return choices[d.IntN(len(choices))] }

// Pieces of cells: those that need no quotes, those that do, and those that spoil a row.
var (
	plainPieces  = []string{"a", "7", "NA", `\N`, "x y", "\x00", "\x7f", "é", "\u02ff", "seven b", "eight by", "thirty-one bytes of plain text."}
	widePieces   = []string{"e\u0301", "\u07ff", "\u0800", "€", "\ud7ff", "\ue000", "\ufeff", "\U00010000", "\U0010ffff"}
	quotedPieces = []string{`"`, `""`, ",", ";", "\t", "|", "\n", "\r\n", "\r", "\r\r\n"}
	brokenPieces = []string{"\x80", "\xbf", "\xc0\x80", "\xc1", "\xc2", "\xe0\x9f", "\xe2\x82", "\xed\xa0\x80", "\xf0\x9f\x98", "\xf4\x90\x80\x80", "\xf5", "\xff", " ", "\x1a"}
)

// capture chooses the options for a file with so many columns, called c0 and so on.
func (d dice) capture(width int) *csvCase {
	c := &csvCase{ordered: d.oneIn(2), inTurn: d.oneIn(3)}
	c.format = csv.Format{
		Delimiter: pick(d, ',', ',', ';', '\t', '|'), NoQuotes: d.oneIn(8), SkipRows: new(0), Encoding: "utf-8",
		Null:   pick(d, nil, nil, []string{""}, []string{"NA", `\N`}),
		Ragged: pick(d, csv.RaggedFail, csv.RaggedPad, csv.RaggedSkip),
	}
	column := func() string { return fmt.Sprint("c", d.IntN(width)) }
	c.rules.Profile = pick(d, record.Strict, record.Strict, record.Logical)
	c.rules.Key = pick(d, nil, nil, []string{"*"}, []string{column()}, []string{column(), column()})
	c.entries = c.rules.Key != nil
	c.keepValues = c.entries && d.oneIn(3)
	if width > 1 && len(c.rules.Key) == 0 && d.oneIn(2) {
		c.rules.Exclude = []string{column()}
	}
	return c
}

func (d dice) cell(c *csvCase) string {
	quoted := !c.format.NoQuotes && d.oneIn(3)
	var text string
	for range pick(d, 0, 1, 1, 1, 2, 5) {
		switch {
		case quoted && d.oneIn(2):
			text += pick(d, quotedPieces...)
		case c.format.NoQuotes && d.oneIn(4):
			text += `"`
		case c.rules.Profile == record.Strict && d.oneIn(5):
			text += pick(d, widePieces...)
		case text != "" && d.oneIn(20):
			text += pick(d, `a""`, "\ra") // text, in a cell that does not start with a quote
		default:
			text += pick(d, plainPieces...)
		}
	}
	if quoted {
		return `"` + strings.ReplaceAll(text, `"`, `""`) + `"`
	}
	return text
}

// file returns a header, and rows that the GPU must take.
func (d dice) file(c *csvCase, width, count int) (header string, rows []string) {
	delimiter := string(c.format.Delimiter)
	trailing := ""
	if width > 1 && d.oneIn(8) {
		trailing = delimiter
	}
	cells := make([]string, width)
	for i, n := range d.Perm(width) { // so that fields are in another order than columns
		cells[i] = fmt.Sprint("c", n)
	}
	header = strings.Join(cells, delimiter) + trailing + "\n"
	for len(rows) < count {
		for i := range cells {
			cells[i] = d.cell(c)
		}
		row := strings.Join(cells, delimiter)
		if strings.Trim(row, `"`+delimiter) != "" {
			rows = append(rows, row+trailing+pick(d, "\n", "\n", "\r\n"))
		}
	}
	return header, rows
}

// spoil makes one edit to a row.
func (d dice) spoil(row, header string) string {
	at := d.IntN(len(row) + 1)
	switch d.IntN(12) {
	case 0:
		return pick(d, "", "\ufeff") + header
	case 1:
		return strings.Map(func(r rune) rune { return pick(d, -1, r) }, row)
	case 2, 3:
		return row[:at] + row[min(at+1, len(row)):]
	case 4:
		return row[:at] + pick(d, widePieces...) + row[at:]
	case 5, 6:
		return row[:at] + pick(d, brokenPieces...) + row[at:]
	}
	return row[:at] + pick(d, quotedPieces...) + row[at:]
}

func eachRandomFile(t *testing.T, kind uint64, test func(t *testing.T, d dice)) {
	for seed := range uint64(*randomFiles) {
		if !t.Run(fmt.Sprint(seed), func(t *testing.T) { test(t, dice{rand.New(rand.NewPCG(kind, seed))}) }) {
			return
		}
	}
}

func TestTheGPUTakesEveryCleanChunk(t *testing.T) {
	r := newRig(t, "cuda")
	eachRandomFile(t, 1, func(t *testing.T, d dice) {
		width := pick(d, 1, 2, 3, 10, 40)
		c := d.capture(width)
		header, rows := d.file(c, width, 3000/width)
		c.text = header + strings.Join(rows, "")
		c.chunkBytes = 2000 + d.IntN(6000)
		expect.Equal(t, r.agree(t, c), true)
		r.tookAll(t, c)
	})
}

// Chunks of a row or two put each oddity before the kernels on its own.
func TestSpoiltRowsReadAsOnTheProcessor(t *testing.T) {
	for _, name := range []string{"cuda", "auto"} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, name)
			var taken, refused int64
			eachRandomFile(t, 2, func(t *testing.T, d dice) {
				width := pick(d, 1, 2, 3, 5)
				c := d.capture(width)
				header, rows := d.file(c, width, 100)
				for range pick(d, 3, 30, 100) {
					i := d.IntN(len(rows))
					rows[i] = d.spoil(rows[i], header)
				}
				c.text = header + strings.Join(rows, "") + pick(d, "", "", "\x1a", "Total", "\r")
				c.chunkBytes = pick(d, 8, 32, 100, 1200)
				c.format.SkipFooter = pick(d, 0, 0, 0, 2)
				c.chunks = pick(d, source.Share{}, source.Share{}, source.Share{Index: 1, Count: 3})
				r.agree(t, c)
				taken += r.taken.Load()
				refused += r.refused.Load()
			})
			t.Logf("the GPU took %d chunks and refused %d", taken, refused)
			if min(taken, refused) < int64(*randomFiles) {
				t.Error("that is too few to tell anything")
			}
		})
	}
}
