package job

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/maphash"
	"io"
	"slices"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/capture"
	"github.com/pipewhy/pwhist/history/source"
)

// limits bound the work on one dataset.
type limits struct {
	rows int
	// cells is how many hashes, of 8 bytes each, are kept in search of a key.
	cells  int
	memory int64
}

func defaultLimits(env Env) limits {
	return limits{rows: 10_000_000, cells: 16_000_000, memory: env.Memory}
}

// look lists t's datasets, and tells of any long wait for them or for their rows.
func (t *target) look(ctx context.Context, env Env) (*source.Inventory, error) {
	return capture.Look(ctx, capture.Source{Name: t.Name, Source: t.source(env, selection{})}, env.Waiting)
}

// A survey is what one reading of a dataset shows.
type survey struct {
	header  source.Header
	columns []columnSurvey
	// rows were read, and the first keyRows of them were hashed.
	rows, keyRows int
	cut           bool // there are more rows
	lost          int
	firstLoss     error
	// advice has the first that was given for each option.
	advice []source.Advice
}

type columnSurvey struct {
	record.Column
	guesser record.Guesser
	// hashes is dropped once the column is unfit for a key.
	hashes []uint64
	unfit  bool
	// fraction marks those, which may well be unique but identify nothing. text marks
	// anything that is not a number.
	fraction, text bool
}

// surveyDataset reads ds, unless its header says all. Types are guessed only if
// guessTypes is set, and only for columns of text or of mixed types.
func surveyDataset(ctx context.Context, ds source.Dataset, guessTypes bool, most limits) (s *survey, err error) {
	r, err := ds.Open(ctx, source.ReadOptions{Memory: most.memory})
	if err != nil {
		return nil, err
	}
	defer func() { err = errors.Join(err, r.Close()) }()
	s = &survey{header: r.Header()}
	s.heed(s.header.Advice...)
	if s.header.Opaque || len(s.header.Key) > 0 && !guessTypes {
		return s, nil
	}
	for _, c := range s.header.Columns {
		s.columns = append(s.columns, columnSurvey{Column: c, unfit: c.Name == "*" || c.Name == ""})
	}
	keyRows := most.cells / max(len(s.columns), 1)
	if !guessTypes {
		most.rows = min(most.rows, keyRows)
	}
	seed := maphash.MakeSeed()
	var b source.Batch
	for !s.cut {
		chunk, err := r.Next(ctx)
		if err == io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
			break
		} else if err != nil {
			return nil, err
		}
		b.Reset(len(s.columns))
		chunk.Decode(&b)
		s.lost += len(b.Lost)
		if s.firstLoss == nil && len(b.Lost) > 0 {
			s.firstLoss = fmt.Errorf("%s %d: %w", b.Unit, b.Lost[0].Line, b.Lost[0].Err)
		}
		for _, loss := range b.Lost {
			s.heed(adviceIn(loss.Err)...)
		}
		for _, note := range b.Notes {
			s.heed(note.Advice)
		}
		n := min(b.Len(), most.rows-s.rows)
		for row := range n {
			for i, cell := range b.Row(row) {
				c, v := &s.columns[i], b.Value(cell)
				if guessTypes && (c.Tag == record.Text || c.Tag == record.Dynamic) {
					c.guesser.Observe(v)
				}
				c.observe(v, seed, s.rows+row < keyRows)
			}
		}
		s.rows, s.cut = s.rows+n, n < b.Len()
	}
	s.keyRows = min(s.rows, keyRows)
	return s, nil
}

func (s *survey) heed(advice ...source.Advice) {
	for _, a := range advice {
		if a.Option != "" && !slices.ContainsFunc(s.advice, func(given source.Advice) bool { return given.Option == a.Option }) {
			s.advice = append(s.advice, a)
		}
	}
}

func (c *columnSurvey) observe(v record.Value, seed maphash.Seed, hash bool) {
	data := bytes.TrimSpace(v.Data)
	switch {
	case c.unfit:
	case len(data) == 0 || v.Tag == record.Nested:
		c.unfit, c.hashes = true, nil
	case hash:
		// A collision can only make a unique column look as if it were not.
		c.hashes = append(c.hashes, maphash.Bytes(seed, data))
		c.fraction = c.fraction || isFraction(data)
		c.text = c.text || !isFraction(data) && bytes.ContainsFunc(bytes.TrimPrefix(data, []byte("-")), notOfNumber)
	}
}

func notOfNumber(r rune) bool { return (r < '0' || r > '9') && r != '.' && r != ',' }

func isFraction(text []byte) bool {
	mark := bytes.TrimLeft(text, "-0123456789")
	return len(mark) > 1 && (mark[0] == '.' || mark[0] == ',') && len(bytes.TrimLeft(mark[1:], "0123456789eE+-")) == 0 &&
		len(bytes.Trim(mark[1:], "0")) > 0
}
