package store

import (
	"bytes"
	"encoding/binary"
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"os"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/store/internal/pages"
	"github.com/pipewhy/pwhist/store/run"
	"github.com/pipewhy/pwhist/tests/expect"
)

var everyBit = flag.Bool("everybit", false, "flip every bit of the page structure, and one in every 16 other bytes")

// A specimen is a small store in which names are long, so that its buckets have branch pages.
type specimen struct {
	file    []byte
	entries []Entry
	want    answers
	next    []table
}

func newSpecimen(t *testing.T) *specimen {
	at, long := newSite(t), strings.Repeat("-", 900)
	var (
		ids    []string
		tables []table
	)
	for i := range 4 {
		tables = append(tables, table{label: fmt.Sprint("still", i, long), rows: numbered(0, 1, "s")})
	}
	for i := range 6 {
		ids = append(ids, fmt.Sprint("s", i, long[:700]))
		tb := orders(numbered(i, 60+i, "a").with(rows{"30": ids[i][:2]}))
		tb.partial = i == 3
		if i == 0 || i == 5 {
			check(t, at.capture(ids[i], append(tables, tb)...))
		} else {
			check(t, at.capture(ids[i], tb))
		}
	}
	check(t, at.thin(compare.Record, ids[1]))
	check(t, at.pin(ids[2]))
	return &specimen{at.bytes(), expect.Must(at.entries()), at.answers(), []table{tables[3], orders(numbered(0, 70, "b"))}}
}

// A span is some bytes of a file.
type span struct{ start, size int }

// strays reports whether a flipped bit of the span, if that is an element, puts its
// key outside its page. Which reads then fail depends on the bytes that lie there.
func (sp *specimen) strays(s span, bit int, flipped []byte) bool {
	size := os.Getpagesize()
	start := s.start / size * size
	p := pages.Parse(sp.file[start:])
	p.Data = flipped[start:]
	i := (s.start - start - pages.HeaderSize) / pages.ElementSize
	if bit/8 < s.start || bit/8 >= s.start+s.size || s.size != pages.ElementSize || s.start == start || i >= int(p.Count) {
		return false
	}
	was := pages.Parse(sp.file[start:])
	return p.Element(i).Key != was.Element(i).Key && p.Element(i).Key+p.Element(i).KeySize > uint64(size)
}

// glance is endure without the checks that operations agree with each other.
func (sp *specimen) glance(t *testing.T, at site, file []byte) {
	check(t, os.WriteFile(at.Path, file, 0o600))
	sp.readable(t, at, sp.want)
	_, err := at.verify()
	for _, err := range []error{err, at.capture("new", sp.next...), at.forget(sp.entries[4].ID), at.compact()} {
		if err != nil && !isDamage(err) {
			t.Fatal(err)
		}
	}
	rest := maps.Clone(sp.want)
	delete(rest, sp.entries[4].ID)
	sp.readable(t, at, rest)
}

// structure finds the page headers and elements, those of small buckets too, and
// the branch keys and list of free pages. It returns the branch pages as well.
func (sp *specimen) structure(t *testing.T) (spans []span, branches []int) {
	at := newSite(t)
	check(t, os.WriteFile(at.Path, sp.file, 0o600))
	check(t, at.use(Read, func(s *Store, _ *run.Scratch) error {
		return s.view(func(tx txn) error {
			var visit func(start int)
			visit = func(start int) {
				p := pages.Parse(sp.file[start:])
				spans = append(spans, span{start, pages.HeaderSize})
				if p.Flags == pages.Branch {
					branches = append(branches, start)
				}
				for i := range int(p.Count) {
					e := p.Element(i)
					spans = append(spans, span{start + pages.HeaderSize + i*pages.ElementSize, pages.ElementSize}, span{start + int(e.Key), min(2, int(e.KeySize))})
					value := start + int(e.Key+e.KeySize)
					if e.Flags == pages.BucketFlag {
						spans, e.Child = append(spans, span{value, 8}), binary.NativeEndian.Uint64(sp.file[value:])
					}
					if e.Child != 0 {
						visit(int(e.Child) * s.pageSize)
					} else if e.Flags == pages.BucketFlag {
						visit(value + pages.BucketHeaderSize)
					}
				}
			}
			visit(int(tx.file().Root) * s.pageSize)
			for n := range 2 {
				free := tx.file().Meta(uint64(n)).Freelist
				start := int(free) * s.pageSize
				spans = append(spans, span{n * s.pageSize, 80}, span{start, pages.HeaderSize})
				for i := range int(binary.NativeEndian.Uint16(sp.file[start+10:])) {
					spans = append(spans, span{start + pages.HeaderSize + 8*i, 2})
				}
			}
			return nil
		})
	}))
	return spans, branches
}

// readable checks that each snapshot gives its answer or an error for damage, and
// returns those that do the first.
func (sp *specimen) readable(t *testing.T, at site, want answers) answers {
	t.Helper()
	good := answers{}
	err := at.use(Read, func(s *Store, scratch *run.Scratch) error {
		for id := range want {
			got, err := readSnapshot(s, scratch, id)
			if err == nil && reflect.DeepEqual(got, want[id]) {
				good[id] = got
			} else if !isDamage(err) {
				return fmt.Errorf("snapshot %.2s gives a wrong answer, or error %v", id, err) //nolint:errorlint // it must not pass for damage
			}
		}
		return nil
	})
	if err != nil && !isDamage(err) {
		t.Fatal(err)
	}
	return good
}

// endure puts a damaged file through reading, verifying, capturing, forgetting and
// compacting. No lock is waited for, so one that leaked fails the next step. It
// reports whether the store could be mended.
func (sp *specimen) endure(t *testing.T, at site, file []byte) (mended bool) {
	check(t, os.WriteFile(at.Path, file, 0o600))
	tolerate := func(what string, err error) bool {
		t.Helper()
		if err != nil && !isDamage(err) {
			t.Fatalf("%s: %v", what, err)
		} else if err != nil {
			t.Logf("%s: %v", what, err)
		}
		return err == nil
	}
	entries, err := at.entries()
	listed := tolerate("list", err)
	if listed && !slices.Equal(entries, sp.entries) {
		t.Fatal("the catalog gives a wrong answer")
	}
	good := sp.readable(t, at, sp.want)
	var damaged []string
	if v, err := at.verify(); tolerate("verify", err) {
		for _, d := range v.Damaged {
			damaged = append(damaged, d.ID)
			if good[d.ID] != nil {
				t.Fatalf("verify names %.2s, which can be read: %q", d.ID, d.Problems)
			}
		}
		if len(good)+len(damaged) < len(sp.want) && listed || !listed && v.Sound() {
			t.Fatalf("verify names %d of %d damaged snapshots", len(damaged), len(sp.want)-len(good))
		}
	}

	if tolerate("capture", at.capture("new", sp.next...)) {
		got, err := at.read("new")
		check(t, err)
		for _, tb := range sp.next {
			if !got[tb.label].holds(tb.rows) {
				t.Fatal("the next capture is wrong")
			}
			for _, old := range good {
				sameIdentity(t, old[tb.label], got[tb.label])
			}
		}
		good["new"] = got
	}
	if after := sp.readable(t, at, good); len(after) < len(good) {
		t.Fatal("the next capture spread the damage")
	}

	// Of the sound snapshots too, one is forgotten.
	doomed := append(damaged, sp.entries[4].ID)
	slices.Sort(doomed)
	mended = tolerate("forget", at.forget(slices.Compact(doomed)...))
	if mended {
		delete(good, sp.entries[4].ID)
	}
	mended = tolerate("compact", at.compact()) && mended
	if mended {
		at.mustBeSound(t)
		if n := len(expect.Must(at.entries())); n != len(good) {
			t.Fatalf("%d snapshots are left of %d", n, len(good))
		}
	}
	if after := sp.readable(t, at, good); len(after) < len(good) {
		t.Fatal("upkeep spread the damage")
	}
	if listed && !mended {
		t.Fatal("the store cannot be mended")
	}
	if !listed && !bytes.Equal(at.bytes(), file) {
		t.Fatal("a store that cannot be listed was written to")
	}
	if files := at.files(); len(files) != 1 {
		t.Fatalf("debris: %q", files)
	}
	return mended
}

// sameIdentity checks that a dataset keeps its ID, and within a generation its numbers.
func sameIdentity(t *testing.T, before, after reading) {
	t.Helper()
	if before.ID != 0 && before.ID != after.ID {
		t.Fatalf("dataset %d has become %d", before.ID, after.ID)
	}
	if before.Generation != after.Generation {
		return
	}
	taken := map[uint64]bool{}
	for _, number := range before.Numbers {
		taken[number] = true
	}
	for key, number := range after.Numbers {
		if old, ok := before.Numbers[key]; ok && old != number || !ok && taken[number] {
			t.Fatalf("key %s has number %d, and had %d", key, number, old)
		}
	}
}

func TestBitFlips(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	sp, at, random := newSpecimen(t), newSite(t), rand.New(rand.NewPCG(1, 2))
	spans, branches := sp.structure(t)
	if len(branches) < 4 {
		t.Fatalf("the specimen has only %d branch pages", len(branches))
	}
	var bits []int
	for _, s := range spans {
		if *everyBit {
			for bit := range 8 * s.size {
				bits = append(bits, 8*s.start+bit)
			}
		} else {
			bits = append(bits, 8*s.start+random.IntN(8*s.size))
		}
	}
	used, others := len(bytes.TrimRight(sp.file, "\x00")), 100
	if *everyBit {
		others = used / 16
	}
	for range others {
		bits = append(bits, random.IntN(8*used))
	}
	random.Shuffle(len(bits), func(i, j int) { bits[i], bits[j] = bits[j], bits[i] })
	if !*everyBit {
		bits = bits[:expect.Cases(len(bits)/3, len(bits))]
	}
	mended := 0
	for _, bit := range bits {
		t.Run(fmt.Sprintf("%d.%d", bit/8, bit%8), func(t *testing.T) {
			file := bytes.Clone(sp.file)
			file[bit/8] ^= 1 << (bit % 8)
			if slices.ContainsFunc(spans, func(s span) bool { return sp.strays(s, bit, file) }) {
				sp.glance(t, at, file)
			} else if sp.endure(t, at, file) {
				mended++
			}
		})
	}
	t.Logf("%d of %d damaged stores were shown to be mended", mended, len(bits))
}

func TestLostPages(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	sp, at, size := newSpecimen(t), newSite(t), os.Getpagesize()
	for start := 0; start < len(bytes.TrimRight(sp.file, "\x00")); start += size {
		t.Run(fmt.Sprint(start/size), func(t *testing.T) {
			file := bytes.Clone(sp.file)
			clear(file[start:min(start+size, len(file))])
			sp.endure(t, at, file)
		})
	}
}

func TestTruncation(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	sp, at := newSpecimen(t), newSite(t)
	lengths := []int{0, 1, 15, 16, 80, 1024, 4095, 4097, 8191, 8193}
	for n := 2048; n < len(sp.file); n += 2048 {
		lengths = append(lengths, n)
	}
	for _, n := range lengths {
		t.Run(fmt.Sprint(n), func(t *testing.T) { sp.endure(t, at, sp.file[:n]) })
	}
}

func TestPageCycle(t *testing.T) {
	expect.SkipIfShort(t)
	t.Parallel()
	sp, at := newSpecimen(t), newSite(t)
	_, branches := sp.structure(t)
	for _, start := range branches {
		for child := range 2 {
			file := bytes.Clone(sp.file)
			copy(file[start+pages.HeaderSize+child*pages.ElementSize+8:], file[start:start+8])
			check(t, os.WriteFile(at.Path, file, 0o600))
			if v, err := at.verify(); err != nil || v.Sound() {
				t.Fatalf("verify: %+v, %v", v, err)
			}
			sp.endure(t, at, file)
		}
	}
}

func TestDamagedMetaPage(t *testing.T) {
	t.Parallel()
	sp, at := newSpecimen(t), newSite(t)
	file := bytes.Clone(sp.file)
	for n := range 2 {
		one := bytes.Clone(sp.file)
		one[n*os.Getpagesize()+40] ^= 1
		file[n*os.Getpagesize()+40] ^= 1
		check(t, os.WriteFile(at.Path, one, 0o600))
		// The last commit was a pin.
		if !slices.Equal(expect.Must(at.entries()), sp.entries) || !reflect.DeepEqual(at.answers(), sp.want) {
			t.Fatalf("a commit was lost with meta page %d", n)
		}
		if v := expect.Must(at.verify()); !v.Sound() || len(v.Warnings) != 1 || !strings.Contains(v.Warnings[0], fmt.Sprint("meta page ", n)) {
			t.Fatalf("verify: %+v", v)
		}
		check(t, at.capture("new", sp.next...))
		if v := expect.Must(at.verify()); !v.Sound() || len(v.Warnings) > 0 {
			t.Fatalf("verify after a write: %+v", v)
		}
	}
	check(t, os.WriteFile(at.Path, file, 0o600))
	wantError(t, at.capture("new"), ErrCorrupt)
}

// FuzzPages overwrites some bytes of a store, and checks its pages.
func FuzzPages(f *testing.F) {
	start := newSite(f)
	for n := range 12 {
		check(f, start.capture(fmt.Sprint("d", n), orders(day(n))))
	}
	file, at := start.bytes(), newSite(f)
	for offset := 0; offset < len(file); offset += os.Getpagesize() {
		f.Add(uint32(offset+8), []byte{pages.Branch, 0, 0xFF, 0xFF})
		f.Add(uint32(offset+12), []byte{0xFF, 0xFF, 0xFF, 0xFF})
	}
	f.Fuzz(func(t *testing.T, offset uint32, patch []byte) {
		damaged := bytes.Clone(file)
		copy(damaged[int(offset%uint32(len(file))):], patch)
		check(t, os.WriteFile(at.Path, damaged, 0o600))
		err := at.use(Read, func(s *Store, _ *run.Scratch) error {
			return s.checkPages(func(file pages.File) error {
				_, err := file.CheckBucket(file.Root, pages.ForReading)
				return errors.Join(err, file.CheckAll(), file.CheckFreePages())
			})
		})
		if err != nil && !isDamage(err) {
			t.Fatal(err)
		}
	})
}
