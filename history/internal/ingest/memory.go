package ingest

import (
	"context"
	"runtime"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/inflight"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/store/run"
)

const (
	// The chunks under way may take one part in flowParts of the budget.
	flowParts = 5
	// chunkFactor is about what an ordinary chunk takes while it is worked on, for each of its bytes.
	chunkFactor = 12
	// announcedFactor is the same for each byte of a long row that a reader announces.
	announcedFactor = 4
	// rowFactor is the budget that it takes to read and hash a row, for each of its bytes.
	rowFactor = 8
	// maxWorkers is as many as one reader can keep busy.
	maxWorkers = 32
)

// flowLimit returns the bytes that the chunks under way may take.
func flowLimit(budget run.Budget) int { return int(budget.Bytes() / flowParts) }

// workerCount returns how many cores can each work on a chunk within the budget.
func workerCount(budget run.Budget, chunkBytes int) int {
	fitting := flowLimit(budget) / (chunkFactor * chunkBytes)
	return min(runtime.GOMAXPROCS(0), maxWorkers, max(fitting, 2))
}

const (
	cellBytes   = 12
	lineBytes   = 16 // with its position
	digestBytes = 32
	entryBytes  = digestBytes + 24 // with a short key, and bounds
)

// footprint estimates what the decoded rows take while they are hashed, and what
// their entries take until the sorter has them.
func (w *worker) footprint() (working, kept int) {
	rows := len(w.rows.Lines)
	cells := len(w.rows.Cells)
	data := len(w.rows.Data)
	// The data is there twice: as it was read, and as messages.
	working = cap(w.rows.Data) + data + cellBytes*cells + lineBytes*rows
	if w.entries == nil {
		return working, 0
	}
	kept = entryBytes*rows + data // keys may be as long as the rows
	working += digestBytes * rows
	switch w.cells {
	case run.CellDigests:
		kept += digestBytes * cells
		working += digestBytes * cells
	case run.CellValues:
		kept += 2 * cells
	}
	return working + kept, kept
}

// shed lets go of the buffers that a large chunk has stretched. Otherwise every
// worker would in time hold room for the largest.
func (w *worker) shed() {
	*w = worker{layout: w.layout, hasher: w.hasher, batchBytes: w.batchBytes}
}

// checkRows refuses a row that is too long to be hashed, or stored, within the budget.
func (w *worker) checkRows(budget run.Budget) error {
	b := &w.rows
	if budget.Allows(run.EntryNeeds(len(b.Data))) {
		return nil
	}
	before, err := w.firstLine()
	if err != nil {
		return err
	}
	for i, line := range b.Lines {
		line += before
		row := b.Row(i)
		whole := 0
		for _, c := range row {
			whole += int(c.End - c.Start)
		}
		stored := sizeOf(row, w.key)
		what := "key"
		if w.cells == run.CellValues {
			stored += sizeOf(row, w.kept)
			what = "key and kept values"
		}
		if needs := run.EntryNeeds(stored); !budget.Allows(needs) {
			return budget.Require(max(needs, rowFactor*int64(whole)), "%s: a row with %d MiB of %s", where(b, line), stored>>20, what)
		}
		if needs := rowFactor * int64(min(whole, record.MaxRowBytes)); !budget.Allows(needs) {
			return budget.Require(needs, "%s: a row of %d MiB", where(b, line), whole>>20)
		}
	}
	return nil
}

func sizeOf(row []record.Cell, columns []int) (bytes int) {
	for _, column := range columns {
		bytes += int(row[column].End - row[column].Start)
	}
	return bytes
}

// Limit returns a context for opening a dataset, in which a reader that looks
// ahead refuses a row that is too long.
func (p *Pool) Limit(ctx context.Context) context.Context {
	return inflight.With(ctx, func(bytes int) error {
		if err := checkUnfinishedRow(p.budget, bytes); err != nil {
			return source.Refuse("%w", err)
		}
		return nil
	})
}

// checkUnfinishedRow refuses a row of which too much has been read already. It
// names the budget that any row fits in.
func checkUnfinishedRow(budget run.Budget, bytes int) error {
	if budget.Allows(rowFactor*int64(bytes) + 1) {
		return nil
	}
	return budget.Require(rowFactor*record.MaxRowBytes, "a row of over %d MiB", bytes>>20)
}
