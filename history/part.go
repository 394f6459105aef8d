package history

import (
	"bufio"
	"cmp"
	"context"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/pipewhy/pwhist/accel"
	"github.com/pipewhy/pwhist/compare"
	"github.com/pipewhy/pwhist/history/internal/partfile"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store"
	"github.com/pipewhy/pwhist/store/run"
)

// A Part is one of Count shares of a capture, numbered from 1.
type Part struct {
	Index int `json:"index"`
	Count int `json:"count"`
}

func (p Part) String() string { return fmt.Sprintf("%d/%d", p.Index, p.Count) }

// maxParts is far more than a plan can use.
const maxParts = 100_000

func (p Part) valid() bool { return 1 <= p.Index && p.Index <= p.Count && p.Count <= maxParts }

func (p Part) share() source.Share {
	if p.Count <= 1 {
		return source.Share{}
	}
	return source.Share{Index: p.Index - 1, Count: p.Count}
}

// PartSummary says what one part holds.
type PartSummary struct {
	Datasets int
	Rows     uint64
	Bytes    int64
	Failures []string
	Notes    []string
}

// A part file is partfile.Magic, the blocks of its runs, its trailer, and then the
// trailer's length and checksum. The trailer has the checksums of the blocks.
const (
	partFormat     = 1
	partFooterSize = 8
)

type partTrailer struct {
	Format  int      `json:"format"`
	Plan    plan     `json:"plan"`
	Part    Part     `json:"part"`
	Reading *reading `json:"reading"`
	// Bodies has one for each of the reading's tables.
	Bodies []partBody `json:"bodies"`
}

type partBody struct {
	Schema  *store.Schema `json:"schema,omitempty"`
	Index   []byte        `json:"index,omitempty"`
	Extents []run.Extent  `json:"extents,omitempty"`
}

// CapturePart reads and hashes one share of a request, without a store, and writes
// it to w for [Store.Commit]. All parts of a plan have the same request, with an ID.
func CapturePart(ctx context.Context, w io.Writer, q Request, part Part, resources Options) (summary *PartSummary, err error) {
	switch {
	case !part.valid():
		return nil, invalid("there is no part %s; write I/N, with I from 1 to N", part)
	case q.ID == "":
		return nil, invalid("the parts of a snapshot need its ID, to know that they belong together")
	}
	p, err := q.plan()
	if err != nil {
		return nil, err
	}
	backend, err := accel.Open(resources.Accel)
	if err != nil {
		return nil, err
	}
	scratch := resources.scratch(ctx, captureShare)
	defer func() { err = errors.Join(err, scratch.Close(), backend.Close()) }()
	found, err := read(ctx, &resources, backend, scratch, &q, part)
	if err != nil {
		return nil, err
	}
	summary = &PartSummary{Failures: found.allFailures(), Notes: found.Notes}
	if q.RequireComplete && len(summary.Failures) > 0 {
		return nil, &IncompleteError{summary.Failures}
	}
	for _, t := range found.Tables {
		summary.Datasets, summary.Rows = summary.Datasets+int(one(t.Mine)), summary.Rows+t.State.Count
		for _, note := range t.Notes {
			summary.Notes = append(summary.Notes, t.Label+": "+note)
		}
	}
	resources.report(Progress{Phase: Storing})
	summary.Bytes, err = writePart(w, &partTrailer{Format: partFormat, Plan: *p, Part: part, Reading: found})
	if errors.Is(err, run.ErrCrowdedKey) {
		err = crowded(err)
	}
	return summary, err
}

func writePart(w io.Writer, trailer *partTrailer) (size int64, err error) {
	out := bufio.NewWriterSize(w, 1<<20)
	put := func(data []byte) error {
		size += int64(len(data))
		_, err := out.Write(data)
		return err
	}
	if err := put([]byte(partfile.Magic)); err != nil {
		return 0, err
	}
	for _, t := range trailer.Reading.Tables {
		body := partBody{Schema: t.Schema}
		if t.rows != nil {
			err = body.write(t.rows, func(_ int, block []byte) error {
				body.Extents = append(body.Extents, run.Extent{Offset: size, Size: len(block), CRC: run.Checksum(0, block)})
				return put(block)
			})
		}
		if err != nil {
			return 0, err
		}
		trailer.Bodies = append(trailer.Bodies, body)
	}
	text, err := json.Marshal(trailer)
	if err != nil {
		return 0, err
	}
	packed := run.AppendBytes(nil, text, run.Compressed)
	footer := binary.LittleEndian.AppendUint32(binary.LittleEndian.AppendUint32(nil, uint32(len(packed))), run.Checksum(0, packed))
	err = cmp.Or(put(packed), put(footer), out.Flush())
	return size, err
}

func (b *partBody) write(rows *run.Sorter, put func(int, []byte) error) error {
	defer rows.Release()
	stream, err := rows.Stream()
	if err != nil {
		return err
	}
	w := run.NewWriter(rows.Layout(), run.Compressed, put)
	defer w.Abandon()
	if err := w.Drain(stream); err != nil {
		return err
	}
	index, err := w.Close()
	b.Index = index.Append(nil)
	return err
}

// A PartFile is a part to be committed. It should be local, since it is read
// while the store is locked.
type PartFile struct {
	Name string
	Data io.ReaderAt
	Size int64
}

// openPart reads and checks a part's trailer, and returns the runs of its tables.
func openPart(f PartFile) (*partTrailer, []*run.Run, error) {
	read := func(at, n int64) []byte {
		if at < 0 {
			return nil
		}
		buf := make([]byte, n)
		if got, _ := f.Data.ReadAt(buf, at); got < len(buf) { // being short is the error
			return nil
		}
		return buf
	}
	if string(read(0, int64(len(partfile.Magic)))) != partfile.Magic {
		return nil, nil, invalid("%s is not a part file", f.Name)
	}
	var packed []byte
	footer := read(f.Size-partFooterSize, partFooterSize)
	if footer != nil {
		size := int64(binary.LittleEndian.Uint32(footer))
		packed = read(f.Size-partFooterSize-size, size)
	}
	damaged := fmt.Errorf("%w: part %s is cut short or fails its checksum", ErrCorrupt, f.Name)
	if len(packed) == 0 || run.Checksum(0, packed) != binary.LittleEndian.Uint32(footer[4:]) {
		return nil, nil, damaged
	}
	t := new(partTrailer)
	err := json.Unmarshal(run.NewDecoder(packed).Bytes(), t)
	if t.Format > partFormat {
		return nil, nil, fmt.Errorf("%w: part %s has format %d, and this pwhist knows only up to %d", ErrFormat, f.Name, t.Format, partFormat)
	}
	if err != nil || !t.Part.valid() || t.Reading == nil || len(t.Bodies) != len(t.Reading.Tables) {
		return nil, nil, damaged
	}
	runs := make([]*run.Run, len(t.Bodies))
	for i, body := range t.Bodies {
		table := t.Reading.Tables[i]
		if table == nil || table.Dataset == nil {
			return nil, nil, damaged
		}
		if table.Schema = body.Schema; !table.coherent(t.Part, body.Index != nil) {
			return nil, nil, damaged
		}
		if body.Index == nil {
			continue
		}
		if runs[i] = body.open(f, table.Dataset); runs[i] == nil {
			return nil, nil, damaged
		}
	}
	return t, runs, nil
}

// coherent reports whether a capture could have described a table so.
func (t *table) coherent(part Part, hasRows bool) bool {
	switch {
	case t.Shares != 1 && t.Shares != part.Count, t.Retained < compare.Dataset, !t.Retained.Valid():
		return false
	case t.Version != 0 || t.Generation != 0 || t.SchemaObject != 0 || t.Keys.Count+t.Keys.Repeated != 0:
		return false // only a store fills these in
	case t.Schema == nil:
		return !hasRows && t.State.Count == 0
	}
	outside := func(field int) bool { return field < 0 || field >= len(t.Schema.Fields) }
	return hasRows == (t.Retained >= compare.Record) && !slices.ContainsFunc(t.Schema.Key, outside)
}

// open returns nil if the body contradicts itself.
func (b *partBody) open(f PartFile, d *store.Dataset) *run.Run {
	decoder := run.NewDecoder(b.Index)
	index := decoder.Index()
	if decoder.Close() != nil || d.Schema == nil || index.Blocks() != len(b.Extents) || index.Layout != d.Layout() {
		return nil
	}
	for _, e := range b.Extents {
		if e.Offset < 0 || e.Size < 0 || int64(e.Size) > f.Size-e.Offset {
			return nil
		}
	}
	return run.InFile(index, f.Data, b.Extents)
}
