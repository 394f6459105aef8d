package accel

import (
	"context"
	"errors"
	"time"
)

// Report is what [Survey] found out about one back end.
type Report struct {
	Name   string
	Detail string // the instructions or the device in use
	Err    error  // why the back end cannot be used; the figures are then zero

	NsPerRecord    float64 // for a two-block record, on one goroutine
	BytesPerSecond float64 // of those records' blocks
}

// Survey opens every back end that this build knows, compares it with the
// reference path over many lengths and batch sizes, and times it for about
// perBackend. Once ctx is done, the reports that remain carry its error.
func Survey(ctx context.Context, perBackend time.Duration) []Report {
	var reports []Report
	for _, c := range candidates() {
		reports = append(reports, c.survey(ctx, perBackend))
	}
	return reports
}

func (c candidate) survey(ctx context.Context, limit time.Duration) Report {
	report := Report{Name: c.name, Err: ctx.Err()}
	if report.Err != nil {
		return report
	}
	b, err := c.open()
	if err != nil {
		report.Err = err
		return report
	}
	report.Detail = b.detail()
	var rate float64
	err = errors.Join(checkManyLengths(ctx, b), checkCSV(b))
	if err == nil {
		rate, err = recordsPerSecond(ctx, b, twoBlockBatch(b.BatchBytes()), limit)
	}
	report.Err = errors.Join(err, b.Close())
	if report.Err == nil {
		report.NsPerRecord = 1e9 / rate
		report.BytesPerSecond = rate * 2 * blockSize
	}
	return report
}

// checkCSV opens the kernels for CSV, if b has any, which tests them.
func checkCSV(b Backend) error {
	gpu, ok := b.(CSVBackend)
	if !ok {
		return nil
	}
	_, release, err := gpu.OpenCSV(0)
	if err != nil {
		return err
	}
	return release()
}

// twoBlockBatch returns size bytes of records like those of a narrow table.
func twoBlockBatch(size int) *Batch {
	var batch Batch
	batch.Reset(NewPrefix("accel timing", make([]byte, 183)))
	for record := make([]byte, 160); batch.Size() < size; record[0]++ {
		batch.Add(record)
	}
	return &batch
}

// recordsPerSecond hashes batch over and over for about limit.
func recordsPerSecond(ctx context.Context, b Backend, batch *Batch, limit time.Duration) (rate float64, err error) {
	h, err := b.NewHasher()
	if err != nil {
		return 0, err
	}
	defer func() { err = errors.Join(err, h.Close()) }()

	out := make([]Digest, batch.Len())
	if err := h.Digests(batch, out); err != nil { // untimed: it touches fresh memory
		return 0, err
	}
	start := time.Now()
	for records := batch.Len(); ctx.Err() == nil; records += batch.Len() {
		if err := h.Digests(batch, out); err != nil {
			return 0, err
		}
		if elapsed := time.Since(start); elapsed > max(limit, 0) {
			return float64(records) / elapsed.Seconds(), nil
		}
	}
	return 0, ctx.Err()
}
