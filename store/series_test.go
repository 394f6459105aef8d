package store

import (
	"errors"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"reflect"
	"slices"
	"testing"

	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

// churned captures n snapshots, in each of which a few keys of a small set are
// changed, removed or put back. One replaces every row, and so is a new base.
func churned(t *testing.T, seed uint64, n int) (at site, ids []string) {
	at = newSite(t)
	random, now := rand.New(rand.NewPCG(seed, 0)), numbered(0, 5000, "a")
	for i := range n {
		if i == n-3 {
			now = numbered(0, 5000, "z")
		}
		for range 12 {
			if key := fmt.Sprint(random.IntN(60) * 100); random.IntN(3) == 0 {
				delete(now, key)
			} else {
				now[key] = fmt.Sprint("b", random.IntN(3))
			}
		}
		ids = append(ids, fmt.Sprint("s", i))
		check(t, at.capture(ids[i], orders(now)))
	}
	return at, ids
}

func versionsOf(s *Store, ids []string) (versions []*Version) {
	for _, id := range ids {
		versions = append(versions, ordersVersion(s, id))
	}
	return versions
}

// visited lists the entries that a series visits. A nil one takes no short cut.
func visited(series *Series, scratch *run.Scratch, before, after *Version, cells bool) (lines []string, err error) {
	err = series.Changes(scratch, before, after, cells, func(before, after run.Row) error {
		for _, row := range []run.Row{before, after} {
			var e run.Entry
			if row.Valid() {
				if err := row.Load(&e, cells); err != nil {
					return err
				}
			}
			lines = append(lines, fmt.Sprint(e))
		}
		return nil
	})
	return lines, err
}

func TestSeriesAgreesWithChanges(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	for seed := range uint64(2) {
		at, ids := churned(t, seed, 20)
		at.memory = []int{ampleMemory, 0}[seed]
		check(t, at.use(Read, func(s *Store, scratch *run.Scratch) error {
			versions, random := versionsOf(s, ids), rand.New(rand.NewPCG(seed, 1))
			series, excerpted := NewSeries(slices.Values(versions)), 0
			for step := 1; step < 80; step++ {
				i, j, cells := step-1, step, true
				if step >= len(versions) { // as with backfills and gaps
					i, cells = random.IntN(len(versions)), step%10 < 5
					j = min(max(i+random.IntN(7)-2, 0), len(versions)-1)
				}
				got, want := expect.Must(visited(series, scratch, versions[i], versions[j], cells)), expect.Must(visited(nil, scratch, versions[i], versions[j], cells))
				if !slices.Equal(got, want) {
					t.Fatalf("seed %d, from %d to %d:\n got %q\nwant %q", seed, i, j, got, want)
				}
				if series.excerpt != nil {
					excerpted++
				}
			}
			if excerpted < 30 {
				t.Errorf("only %d steps had an excerpt", excerpted)
			}
			return series.Close()
		}))
	}
}

func TestSeriesSharesItsReadsAndSurvivesTheirFailure(t *testing.T) {
	t.Parallel()
	at, ids := churned(t, 0, 9)
	for name, c := range map[string]struct {
		noTemp, damaged bool
		baseReads       int
	}{
		"sound":             {baseReads: 1},
		"no temporary file": {noTemp: true, baseReads: 5},
		"later damage":      {damaged: true},
	} {
		check(t, at.use(Read, func(s *Store, scratch *run.Scratch) error {
			versions, reads := versionsOf(s, ids[:6]), 0
			var want [][]string
			for i := range 5 {
				want = append(want, expect.Must(visited(nil, scratch, versions[i], versions[i+1], true)))
			}
			read := versions[0].run.Read
			versions[0].run.Read = func(dst []byte, n int) ([]byte, error) {
				if n == 0 {
					reads++
				}
				return read(dst, n)
			}
			if c.damaged {
				versions[5].run.Read = func([]byte, int) ([]byte, error) { return nil, corrupt("a block") }
			}
			if c.noTemp {
				scratch = run.NewScratch(t.Context(), filepath.Join(t.TempDir(), "absent"), ampleMemory)
			}
			series := NewSeries(slices.Values(versions))
			for i := range 5 {
				got, err := visited(series, scratch, versions[i], versions[i+1], true)
				if c.damaged && i == 4 {
					wantError(t, err, ErrCorrupt)
				} else if err != nil || !slices.Equal(got, want[i]) {
					t.Errorf("%s, step %d: %q, %v", name, i, got, err)
				}
			}
			if !c.damaged && reads != c.baseReads {
				t.Errorf("%s: the base was read %d times, want %d", name, reads, c.baseReads)
			}
			return errors.Join(series.Close(), scratch.Close())
		}))
	}
}

func TestCompactFoldsManySmallDeltas(t *testing.T) {
	t.Parallel()
	at, ids := churned(t, 2, 16)
	want := at.answers()
	for i, id := range ids {
		if i%2 == 1 {
			check(t, at.forget(id))
			delete(want, id)
		}
	}
	check(t, at.compact())
	at.mustBeSound(t)
	if !reflect.DeepEqual(at.answers(), want) {
		t.Fatal("an answer has changed")
	}
}
