//go:build cuda && linux

package ingest

import (
	"errors"
	"fmt"
	"regexp"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

// fewSlots is a budget with more slots than workers, but not many.
const fewSlots = run.Budget(64 << 20)

// A spy is the real back end, and counts what the device makes of chunks.
type spy struct {
	accel.CSVBackend
	taken, refused, takenBytes atomic.Int64
	// failAt, if positive, counts down to a call that fails after doing its work.
	failAt atomic.Int64
}

func (s *spy) OpenCSV(bytes int64) ([]accel.CSVSlot, func() error, error) {
	slots, release, err := s.CSVBackend.OpenCSV(bytes)
	for i, slot := range slots {
		slots[i] = &spiedSlot{CSVSlot: slot, spy: s}
	}
	return slots, release, err
}

func (s *spy) reset() {
	s.taken.Store(0)
	s.refused.Store(0)
	s.takenBytes.Store(0)
}

type spiedSlot struct {
	accel.CSVSlot
	*spy
	bytes int // until the chunk has been counted
}

var errInjected = errors.New("the device is on fire")

func (s *spiedSlot) Load(f *accel.CSVFormat, text []byte) bool {
	s.bytes = len(text)
	return s.CSVSlot.Load(f, text)
}

func (s *spiedSlot) Count() (int, error) {
	count, err := s.CSVSlot.Count()
	if s.failAt.Add(-1) == 0 {
		return 0, errInjected
	}
	if count == 0 {
		s.refused.Add(1)
	}
	return count, err
}

func (s *spiedSlot) Hash(p *accel.Prefix, placed bool, first uint64) (accel.CSVRows, error) {
	rows, err := s.CSVSlot.Hash(p, placed, first)
	switch {
	case s.failAt.Add(-1) == 0:
		return accel.CSVRows{}, errInjected
	case rows.Count == 0:
		s.refused.Add(1)
	case s.bytes > 0:
		s.taken.Add(1)
		s.takenBytes.Add(int64(s.bytes))
		s.bytes = 0
	}
	return rows, err
}

// A rig reads each file twice: with the GPU, and with the processor alone.
type rig struct {
	*spy
	withGPU, alone *Pool
}

func newRig(t *testing.T, name string) *rig {
	probe, err := accel.Open("cuda")
	if err != nil {
		t.Skipf("there is no GPU or stand-in driver; run accel/scripts/check-cuda.sh: %v", err)
	}
	expect.NoError(t, probe.Close())
	backend := expect.Must(accel.Open(name))
	t.Cleanup(func() { expect.NoError(t, backend.Close()) })
	r := &rig{spy: &spy{CSVBackend: backend.(accel.CSVBackend)}, alone: newPool(t, testWorkers, fewSlots)}
	r.withGPU = poolOn(t, r.spy, fewSlots)
	if !r.withGPU.gpu.required {
		r.withGPU.gpu.consider(0, r.withGPU.gpu.worth)
		r.withGPU.gpu.starting.Wait()
	}
	return r
}

// agree fails unless both ways give the same. It reports whether the file could be opened.
func (r *rig) agree(t *testing.T, c *csvCase) bool {
	t.Helper()
	r.reset()
	path := c.write(t)
	want, wantErr := c.read(t, r.alone, path)
	got, err := c.read(t, r.withGPU, path)
	expect.Equal(t, fmt.Sprint(err), fmt.Sprint(wantErr))
	gotLines := strings.Split(got, "\n")
	for i, line := range strings.Split(want, "\n") {
		if gotLines[i] != line {
			t.Fatalf("with the GPU:\n%.2000s\nwithout:\n%.2000s", gotLines[i], line)
		}
	}
	expect.Equal(t, len(got), len(want))
	return err == nil
}

// tookAll fails unless the device hashed all but the header and the last chunk.
func (r *rig) tookAll(t *testing.T, c *csvCase) {
	t.Helper()
	header := strings.Index(c.text, "\n") + 1
	left := len(c.text) - header - int(r.takenBytes.Load())
	if r.refused.Load() > 0 || left > (source.ReadOptions{ChunkBytes: c.chunkBytes}).Chunk() {
		t.Fatalf("the GPU refused %d chunks, and left %d of %d bytes", r.refused.Load(), left, len(c.text))
	}
}

// variants returns a case in both modes and at each resolution.
func variants(c csvCase) (all []csvCase) {
	for _, c.ordered = range []bool{false, true} {
		for _, key := range [][]string{nil, {"id"}, {"*"}} {
			c.rules.Key = key
			c.entries = key != nil
			all = append(all, c)
		}
	}
	c.rules.Key = []string{"note", "id"}
	c.keepValues = true
	return append(all, c)
}

func TestTheGPUTakesChunksOfTheUsualSize(t *testing.T) {
	r := newRig(t, "cuda")
	row := `,"a ""quoted"" name, of the length that many have",Zürich and its lake in the north` + "\r\n"
	var text strings.Builder
	for i := range 10_000 {
		fmt.Fprint(&text, i, row)
	}
	for _, c := range variants(csvCase{text: "id,name,note\r\n" + text.String()}) {
		r.agree(t, &c)
		r.tookAll(t, &c)
		expect.Equal(t, r.taken.Load(), 3)
	}
}

func TestAnOddRowCostsOnlyItsChunk(t *testing.T) {
	r := newRig(t, "cuda")
	for name, row := range map[string]string{
		"blank line":               "",
		"empty cells":              `,"",`,
		"short":                    "1,2",
		"long":                     "1,2,3,4",
		"long with an empty cell":  "1,2,3,",
		"header":                   "id,name,note",
		"header with a mark":       "\ufeffid,name,note",
		"text after a quote":       `1,"a"b,c`,
		"lone quote":               `1,5" disk,c`,
		"lone quotes on two lines": "1,5\" disk\n3\" disk",
		"CR after a quote":         "1,\"a\"\r,c",
		"Latin-1":                  "1,Z\xfcrich,c",
		"cut character":            "1,a\xe2\x82,\xacc",
		"overlong":                 "1,\xe0\x9f\xbf,c",
		"overlong of four":         "1,\xf0\x8f\xbf\xbf,c",
		"surrogate":                "1,\xed\xa0\x80,c",
		"past Unicode":             "1,\xf4\x90\x80\x80,c",
		"longer than a thread's":   "1,2," + strings.Repeat("x", 16<<10),
	} {
		t.Run(name, func(t *testing.T) {
			text := "id,name,note\n" + plainRows(150) + row + "\n" + plainRows(150+len(row)/8)
			for _, c := range variants(csvCase{text: text, chunkBytes: 512, inTurn: true}) {
				r.agree(t, &c)
				if r.refused.Load() != 1 || r.taken.Load() < 10 {
					t.Fatalf("the GPU refused %d chunks and took %d", r.refused.Load(), r.taken.Load())
				}
			}
		})
	}
}

func TestAValuePastTheLastColumnIsRefused(t *testing.T) {
	r := newRig(t, "cuda")
	rows := strings.Repeat("1,a,\n2,b\n3,c,\"\"\n4,d,\n", 500)
	r.agree(t, &csvCase{text: "id,name,\n" + rows + "5,e,f\n" + rows, chunkBytes: 1024, inTurn: true})
	expect.Equal(t, r.refused.Load(), 1)
}

func TestWhatTheKernelsCannotHoldGoesToTheProcessor(t *testing.T) {
	r := newRig(t, "cuda")
	plain := "id,name,note\n" + plainRows(300)
	wide := strings.Repeat(strings.Repeat("1,", 1024)+"1\n", 8)
	for name, c := range map[string]csvCase{
		"a column rule":    {text: plain, chunkBytes: 512, rules: record.Rules{Column: map[string]record.Rule{"name": {Fold: true}}}},
		"a logical null":   {text: plain, chunkBytes: 512, rules: record.Rules{Profile: record.Logical, Column: map[string]record.Rule{"id": {AsNull: record.NewTexts("7")}}}},
		"an escape":        {text: plain, chunkBytes: 512, format: csv.Format{Escape: '\\'}},
		"rows to skip":     {text: plain, chunkBytes: 512, format: csv.Format{SkipMatching: regexp.MustCompile("^7")}},
		"spaces":           {text: strings.ReplaceAll(strings.ReplaceAll(plain, "a, ", "a "), ",", ", "), chunkBytes: 512},
		"a long null":      {text: plain, chunkBytes: 512, format: csv.Format{Null: []string{strings.Repeat("x", 64)}}},
		"many columns":     {text: wide, chunkBytes: 4 << 10, format: csv.Format{NoHeader: true}},
		"large chunks":     {text: "id,name,note\n" + plainRows(20_000), chunkBytes: 300 << 10},
		"only line breaks": {text: plain + strings.Repeat("\n", 600<<10)},
		"too many digests": {text: "id\n" + strings.Repeat("1\n", 150_000), entries: true, rules: record.Rules{Key: []string{"id"}}},
		"after its count":  {text: "id\n" + strings.Repeat("1\n", 150_000), entries: true, ordered: true, rules: record.Rules{Key: []string{"id"}}},
		"text not in NFC":  {text: "id,name\n" + strings.Repeat("1,e\u0301\n", 300), chunkBytes: 512, rules: record.Rules{Profile: record.Logical}},
		"the last chunk":   {text: plain + "Total,1,2\n"},
	} {
		t.Run(name, func(t *testing.T) {
			expect.Equal(t, r.agree(t, &c), true)
			expect.Equal(t, r.taken.Load(), 0)
		})
	}
}

func TestAFailureUnderAutoChangesNothing(t *testing.T) {
	for _, c := range variants(csvCase{text: "id,name,note\n" + plainRows(600), chunkBytes: 512}) {
		for call := range int64(4) {
			t.Run("", func(t *testing.T) {
				r := newRig(t, "auto")
				r.failAt.Store(call + 1)
				r.agree(t, &c)
				expect.Equal(t, r.withGPU.gpu.usable.Load(), false)
			})
		}
	}
}

func TestAFailureOfANamedGPUEndsTheCapture(t *testing.T) {
	for _, c := range variants(csvCase{text: "id,name,note\n" + plainRows(600), chunkBytes: 512}) {
		for _, call := range []int64{1, 2, 9} {
			t.Run("", func(t *testing.T) {
				r := newRig(t, "cuda")
				r.failAt.Store(call)
				_, err := c.read(t, r.withGPU, c.write(t))
				expect.Says(t, err, "the GPU failed: the device is on fire")
			})
		}
	}
}

func TestAutoStopsOfferingWhatIsAlwaysRefused(t *testing.T) {
	r := newRig(t, "auto")
	r.agree(t, &csvCase{text: "id,name\n" + strings.Repeat("1,Z\xfcrich\n", 5000), chunkBytes: 128, format: csv.Format{Encoding: "utf-8"}})
	slots := int64(cap(r.withGPU.gpu.free))
	if refused := r.refused.Load(); refused <= slots || refused > 2*slots+1 {
		t.Errorf("%d chunks were refused and %d taken, with %d slots", refused, r.taken.Load(), slots)
	}
}
