package history_test

import (
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	pq "github.com/parquet-go/parquet-go"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
	"github.com/pipewhy/pwhist/history/source/parquet"
	"github.com/pipewhy/pwhist/store/run"
)

func partBytes(t testing.TB, q history.Request, i, n int) []byte {
	t.Helper()
	var data bytes.Buffer
	summary, err := history.CapturePart(t.Context(), &data, q, history.Part{Index: i, Count: n}, history.Options{})
	noError(t, err)
	wantEqual(t, summary.Bytes, int64(data.Len()))
	return data.Bytes()
}

func partFile(data []byte) history.PartFile {
	return history.PartFile{Name: "part", Data: bytes.NewReader(data), Size: int64(len(data))}
}

func cutParts(t testing.TB, q history.Request, n int) (parts []history.PartFile) {
	t.Helper()
	for i := range n {
		parts = append(parts, partFile(partBytes(t, q, i+1, n)))
	}
	return parts
}

// wideCSV has rows long enough that a few thousand make several chunks.
func wideCSV(from, to, edition int) string {
	var b strings.Builder
	b.WriteString("id,v\n")
	for i := from; i < to; i++ {
		fmt.Fprintf(&b, "%d,%0400d\n", i, edition*max(i%500-497, 0))
	}
	return b.String()
}

func TestPartsEqualOneCapture(t *testing.T) {
	folder := func(n int, asTable bool) func(int) source.Source {
		return func(edition int) source.Source {
			dir := t.TempDir()
			for i := range n {
				writeFile(t, dir, fmt.Sprint(i, ".csv"), wideCSV(i*250+edition, i*250+250, edition))
			}
			return files.New(dir, files.Options{Format: csv.Format{}, AsTable: asTable})
		}
	}
	for name, open := range map[string]func(edition int) source.Source{
		"csv": func(edition int) source.Source { return csvFile(t, wideCSV(edition, 2500, edition)) },
		"damaged csv with a key in two chunks": func(edition int) source.Source {
			return csvFile(t, wideCSV(edition, 2500, edition)+strings.Repeat("short\n", edition-1)+"5,again\n")
		},
		"two files": folder(2, false), "many files": folder(7, false), "one table of files": folder(5, true),
		"memory": func(edition int) source.Source { return numbered(20, edition) },
		"parquet": func(edition int) source.Source {
			type row struct {
				ID int64 `parquet:"id"`
				V  int64 `parquet:"v"`
			}
			var rows []row
			for i := range int64(900) {
				rows = append(rows, row{i + int64(edition), i / 890 * int64(edition)})
			}
			path := filepath.Join(t.TempDir(), "t.parquet")
			noError(t, pq.WriteFile(path, rows, pq.MaxRowsPerRowGroup(200)))
			return files.New(path, files.Options{Format: parquet.Format{}})
		},
	} {
		t.Run(name, func(t *testing.T) {
			editions := []source.Source{open(1), open(2)}
			for _, n := range []int{1, 2, 3, 7} {
				whole, parted := newRig(t, history.Options{}), newRig(t, history.Options{})
				for i, s := range editions {
					q := withID(fmt.Sprint("s", i), ask(s, "id"))
					q.Ordered, q.Rules.KeepValues = n == 3, n != 7
					want, parts := whole.capture(q), cutParts(t, q, n)
					slices.Reverse(parts)
					got, err := parted.Commit(t.Context(), append(parts, parts[0]), history.CommitOptions{})
					noError(t, err)
					wantEqual(t, fmt.Sprintf("%+v", got.Context), fmt.Sprintf("%+v", want.Context))
					wantEqual(t, fmt.Sprintf("%+v", got.Datasets), fmt.Sprintf("%+v", want.Datasets))
				}
				got, want := parted.diff(byValue), whole.diff(byValue)
				wantEqual(t, got.Counts, want.Counts)
				wantEqual(t, brief(t, got) == brief(t, want), true)
				parted.wantSound()
			}
		})
	}
}

func TestMissingPartRemovesNothing(t *testing.T) {
	for _, s := range []source.Source{csvFile(t, wideCSV(0, 2500, 1)), shelve("x", "id 1", "y", "id 2")} {
		r, q := newRig(t, history.Options{}), withID("parts", ask(s, "id"))
		r.capture(ask(s, "id"))
		parts := cutParts(t, q, 2)[1:]
		_, err := r.Commit(t.Context(), parts, history.CommitOptions{RequireComplete: true})
		if !errors.As(err, new(*history.IncompleteError)) {
			t.Errorf("got %v, want an IncompleteError", err)
		}
		for _, existed := range []bool{false, true} {
			snap, err := r.Commit(t.Context(), parts, history.CommitOptions{})
			noError(t, err)
			wantEqual(t, fmt.Sprint(snap.Existed, snap.Context.DiscoveryComplete, snap.Context.Failures[:1]), fmt.Sprint(existed, " false [parts are missing: 1/2]"))
		}
		c := r.diff(byRecord)
		if c.Status != compare.Unknown || c.Counts.Changes() > 0 || c.Counts[compare.Same] == 0 {
			t.Errorf("got %v with %v", c.Status, c.Counts)
		}
	}
}

// reseal gives a part the trailer that edit makes of its own, with the right checksum.
func reseal(part []byte, edit func(trailer []byte) []byte) []byte {
	end := len(part) - 8
	start := end - int(binary.LittleEndian.Uint32(part[end:]))
	packed := run.AppendBytes(nil, edit(run.NewDecoder(part[start:end]).Bytes()), run.Raw)
	sealed := binary.LittleEndian.AppendUint32(slices.Concat(part[:start], packed), uint32(len(packed)))
	return binary.LittleEndian.AppendUint32(sealed, run.Checksum(0, packed))
}

func TestPartsThatDoNotFit(t *testing.T) {
	file := csvFile(t, wideCSV(0, 2500, 1))
	q := withID("p", ask(file, "id"))
	first, ordered := partBytes(t, q, 1, 2), partBytes(t, inOrder(q), 1, 2)
	replace := func(part []byte, old, now string) []byte {
		return reseal(part, func(trailer []byte) []byte { return bytes.Replace(trailer, []byte(old), []byte(now), 1) })
	}
	other := withID("p", ask(csvFile(t, wideCSV(0, 2500, 2)), "id"))
	flipped := slices.Clone(first)
	flipped[100] ^= 1
	for _, c := range []struct {
		parts [][]byte
		kind  error
		words string
	}{
		{nil, history.ErrInvalid, "no parts"},
		{[][]byte{first, partBytes(t, withID("o", q), 2, 2)}, history.ErrInvalid, "their ID"},
		{[][]byte{first, partBytes(t, q, 2, 3)}, history.ErrInvalid, "number of parts"},
		{[][]byte{first, partBytes(t, inOrder(q), 2, 2)}, history.ErrInvalid, "mode"},
		{[][]byte{first, partBytes(t, withID("p", askValues(file, "id")), 2, 2)}, history.ErrInvalid, "settings"},
		{[][]byte{first, partBytes(t, other, 2, 2)}, history.ErrInvalid, "different data"},
		{[][]byte{first, partBytes(t, other, 1, 2)}, history.ErrInvalid, "both part 1/2"},
		{[][]byte{ordered}, history.ErrInvalid, "gap"},
		{[][]byte{ordered, replace(ordered, `"index":1`, `"index":2`)}, history.ErrInvalid, "overlap"},
		{[][]byte{[]byte("id,v\n1,a\n2,b\n3,c\n")}, history.ErrInvalid, "not a part"},
		{[][]byte{first[:len(first)-1]}, history.ErrCorrupt, "cut short"},
		{[][]byte{flipped}, history.ErrCorrupt, "part"},
		{[][]byte{replace(first, `"shares":2`, `"shares":0`)}, history.ErrCorrupt, "part"},
		{[][]byte{replace(first, `"key":[0]`, `"key":[7]`)}, history.ErrCorrupt, "part"},
		{[][]byte{replace(first, `"format":1`, `"format":2`)}, history.ErrFormat, "format 2"},
	} {
		r := newRig(t, history.Options{})
		var parts []history.PartFile
		for _, data := range c.parts {
			parts = append(parts, partFile(data))
		}
		_, err := r.Commit(t.Context(), parts, history.CommitOptions{})
		wantError(t, err, c.kind, c.words)
		r.wantNoFile()
	}
}

// The input is tried as a whole part, and as the trailer of a sound one. A trailer
// that passes its checksum may lie about states, which only Verify can tell.
func FuzzCommit(f *testing.F) {
	sound := partBytes(f, withID("p", askValues(shelve("x", "id,v 1,a 1,b 2,c", "y", ""), "id")), 1, 1)
	f.Add(sound)
	f.Add(sound[:40])
	reseal(sound, func(trailer []byte) []byte {
		f.Add(slices.Clone(trailer))
		for _, at := range regexp.MustCompile(`[:\[](\d+|true|false)`).FindAllSubmatchIndex(trailer, -1) {
			others := map[byte][]string{'t': {"false"}, 'f': {"true"}}[trailer[at[2]]]
			if others == nil {
				others = []string{"0", "9"}
			}
			for _, other := range others {
				f.Add(slices.Concat(trailer[:at[2]], []byte(other), trailer[at[3]:]))
			}
		}
		return nil
	})
	f.Fuzz(func(t *testing.T, data []byte) {
		for _, part := range [][]byte{data, reseal(sound, func([]byte) []byte { return data })} {
			r := newRig(t, history.Options{})
			snap, err := r.Commit(t.Context(), []history.PartFile{partFile(part)}, history.CommitOptions{})
			if err != nil {
				log, _ := r.Log(t.Context(), history.Scope{}) // there may be no store at all
				wantEqual(t, len(log), 0)
				continue
			}
			self := history.Between{Before: history.Ref(snap.ID())}
			c := r.keep(r.Diff(t.Context(), self, history.CompareOptions{Resolution: compare.Value, All: true}))
			wantEqual(t, uint64(len(listed(t, c))), c.Counts.Total()-c.Counts.Changes())
		}
	})
}
