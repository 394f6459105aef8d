// Package text is what the text formats share: it turns a stream of bytes into
// UTF-8, cuts that into chunks of whole rows, and finds bytes in them quickly.
package text

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"hash/crc32"
	"io"

	"golang.org/x/text/transform"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/internal/inflight"
)

// spare is the capacity kept after a chunk's data, for wide loads.
const spare = 64

// ErrEmpty is the failure for a file with nothing in it, as a broken export leaves.
var ErrEmpty = errors.New("the file is empty")

// An Input is the text of a file as UTF-8, without a byte-order mark or a final
// Ctrl-Z. What the file's encoding does not allow becomes invalid UTF-8.
type Input struct {
	// Notes says what was detected.
	Notes []string

	raw       *summer
	unchanged func() error
	r         io.Reader
	pending   []byte // read and not yet handed out
	held      []byte // the memory behind pending
	eof       bool
	ctrlZ     bool
	line      int64 // of pending[0]
	started   bool
	longRows  bool
	err       error
	refused   []byte

	// file is set if the text is the very bytes of a file, and offset is then that of pending[0].
	file   *byterange.File
	offset int64
	jumped bool
	share  *share
	// relay is set while workers read ranges, and window is for guessing where those end.
	relay  *relay
	window []byte
	// pause is how many pieces to read in turn before the next guess.
	pause, nextPause int
}

// Open detects the compression and encoding of r. An empty encoding means UTF-8,
// UTF-16 or, with a byte-order mark, UTF-32. The end of r counts only if
// unchanged then returns nil.
func Open(ctx context.Context, r io.Reader, unchanged func() error, encoding string) (*Input, error) {
	in := &Input{
		raw:       &summer{r: r, crc: crc32.New(crc32.MakeTable(crc32.Castagnoli))},
		unchanged: unchanged, line: 1, file: byterange.Of(r),
	}
	err := interruptibly(ctx, in.file, func() (err error) {
		if in.r, err = in.decompress(ctx, in.raw); err != nil {
			return err
		}
		in.r, err = in.decode(in.r, encoding)
		return err
	})
	if err != nil {
		return nil, err
	}
	return in, nil
}

// Start returns what it can of the text of a file that starts with head. Any
// damage is for a reading of the whole file to report.
func Start(head []byte, encoding string) []byte {
	in, err := Open(context.Background(), bytes.NewReader(head), nil, encoding)
	if err != nil {
		return nil
	}
	start, _ := io.ReadAll(io.LimitReader(in.r, 256<<10))
	return start
}

// Version returns the size and CRC-32C of the bytes read, as they were stored. Where
// those were not read in turn, it has samples of the file or its stamp instead.
func (in *Input) Version() string {
	if in.share != nil {
		return fmt.Sprintf("%d:sampled-%08x", in.file.Data.Size(), in.share.samples)
	}
	if in.jumped {
		return in.file.Stamp
	}
	version := fmt.Sprintf("%d:%08x", in.raw.size, in.raw.crc.Sum32())
	if in.longRows {
		// The first release cut elsewhere after a long row, so its shares do not fit with these.
		version += ":long-rows"
	}
	return version
}

// Close gives up the input's memory, and with it all that Peek has returned.
func (in *Input) Close() {
	recycle(in.held)
	in.held = nil
	in.pending = nil
}

// Line returns the number of the next line to be read, from 1.
func (in *Input) Line() int64 { return in.line }

// Peek returns the next n bytes, or all that remain, and whether the text ends
// with them. They are valid until the next call of a method.
func (in *Input) Peek(ctx context.Context, n int) (data []byte, final bool, err error) {
	if len(in.pending) < n && !in.eof {
		if err := inflight.Reserve(ctx, uint64(n)); err != nil {
			return nil, false, err
		}
		buf, err := in.fill(ctx, append(borrow(n), in.pending...), n)
		if err != nil {
			return nil, false, err
		}
		in.pending = buf
		in.held = buf
	}
	return in.pending[:min(n, len(in.pending))], in.eof && len(in.pending) <= n, nil
}

// Discard passes over n bytes that Peek has returned.
func (in *Input) Discard(n int) {
	in.line += int64(bytes.Count(in.pending[:n], []byte{'\n'}))
	in.pending = in.pending[n:]
	in.offset += int64(n)
}

// seekable reports whether the text can be read from any offset.
func (in *Input) seekable() bool { return in.file != nil }

// jump goes on from an offset of a seekable input.
func (in *Input) jump(offset int64) {
	in.r = io.NewSectionReader(in.file.Data, offset, in.file.Data.Size()-offset)
	in.offset = offset
	in.pending = nil
	in.eof = false
	in.ctrlZ = false
	in.jumped = true
}

// Filter passes the rest of the text through t.
func (in *Input) Filter(t transform.Transformer) { in.Replace(transform.NewReader(in.Rest(), t)) }

// Rest returns the text that has not been handed out. Only Replace may follow it.
func (in *Input) Rest() io.Reader {
	if in.eof {
		return bytes.NewReader(in.pending)
	}
	return io.MultiReader(bytes.NewReader(in.pending), in.r)
}

// Replace goes on with r, which must read [Input.Rest] to its end, as the text.
func (in *Input) Replace(r io.Reader) {
	in.r = r
	in.pending = nil
	in.held = nil
	in.eof = false
	in.file = nil
}

// A Cut returns the length of the whole rows that data starts with, or 0 to see
// more. Given the final data, it returns 0 only with the reason.
type Cut func(data []byte, final bool) (int, error)

// Next returns about size bytes of whole rows, or io.EOF. The pieces depend only
// on the text, never on how the reads of it happened to fall.
func (in *Input) Next(ctx context.Context, size int, cut Cut) (Piece, error) {
	if in.err != nil {
		return Piece{}, in.err
	}
	p, err := in.next(ctx, size, cut)
	if err != nil && ctx.Err() == nil {
		// A change is also the likelier cause of whatever else went wrong.
		if changed := in.unchanged(); changed != nil {
			err = changed
		}
	}
	in.err = err
	return p, err
}

// Refused returns the start of the text in which Next found no whole row.
func (in *Input) Refused() []byte { return in.refused }

func (in *Input) next(ctx context.Context, size int, cut Cut) (Piece, error) {
	if err := ctx.Err(); err != nil {
		return Piece{}, err
	}
	if in.share != nil && in.offset >= in.share.stop {
		return Piece{}, io.EOF
	}
	if in.eof && len(in.pending) == 0 && !in.ctrlZ {
		return Piece{}, io.EOF
	}
	buf := borrow(size)
	for {
		buf = withRoom(buf, size)
		taken := min(size-len(buf), len(in.pending))
		buf, in.pending = append(buf, in.pending[:taken]...), in.pending[taken:]
		var err error
		if buf, err = in.fill(ctx, buf, size); err != nil {
			return Piece{}, err
		}
		final := in.eof && len(in.pending) == 0
		if final && len(buf) == 0 {
			if !in.ctrlZ {
				return Piece{}, io.EOF
			}
			return in.piece(buf, 0), nil
		}
		switch n, err := cut(buf, final); {
		case err != nil:
			in.refused = buf[:min(len(buf), sniffSize)]
			return Piece{}, in.atLine(ctx, err)
		case n > 0:
			return in.piece(buf, n), nil
		case size >= record.MaxRowBytes:
			in.refused = buf[:sniffSize]
			return Piece{}, in.atLine(ctx, ErrLongRow)
		}
		if err := inflight.Announce(ctx, size); err != nil {
			return Piece{}, err
		}
		in.longRows = in.longRows || size >= longRow
		size = widen(size)
	}
}

// atLine says that the next row is the cause of err.
func (in *Input) atLine(ctx context.Context, cause error) error {
	before, err := in.LinesBefore(ctx)
	if err != nil {
		return fmt.Errorf("%w; %w", cause, err)
	}
	return fmt.Errorf("line %d: %w", before+in.line, cause)
}

// piece hands out buf[:n], and keeps the rest for the next piece.
func (in *Input) piece(buf []byte, n int) Piece {
	if len(in.pending) == 0 {
		in.held = append(in.held[:0], buf[n:]...)
		in.pending = in.held
	} else {
		// Nothing was read, so the rest still lies just before pending.
		start := len(in.held) - len(in.pending) - len(buf[n:])
		in.pending = in.held[start:]
	}
	p := Piece{Data: buf[:n], Line: in.line, First: !in.started, Last: in.eof && len(in.pending) == 0}
	in.line += int64(bytes.Count(p.Data, []byte{'\n'}))
	in.offset += int64(n)
	in.started = true
	if in.ctrlZ && len(in.pending) == 0 {
		p.ctrlZLine, in.ctrlZ = in.line, false
	}
	return p
}

// fill reads until buf has n bytes or the text ends.
func (in *Input) fill(ctx context.Context, buf []byte, n int) ([]byte, error) {
	if in.eof || len(buf) >= n {
		return buf, nil
	}
	var got int
	if err := interruptibly(ctx, in.file, func() (err error) {
		got, err = readFull(in.r, buf[len(buf):n])
		return err
	}); err != nil {
		return nil, err
	}
	buf = buf[:len(buf)+got]
	in.eof = len(buf) < n
	if in.eof && !in.ctrlZ {
		buf, in.ctrlZ = bytes.CutSuffix(buf, []byte{0x1a})
	}
	return buf, nil
}
