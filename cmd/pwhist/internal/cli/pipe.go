package cli

import (
	"context"
	"io"
	"os"
	"time"
)

// interruptible returns a writer that stops waiting for a stalled pipe soon after
// ctx is done. A write cannot be cancelled, so it is left to end with the process.
func interruptible(ctx context.Context, f *os.File) io.Writer {
	if info, err := f.Stat(); err == nil && info.Mode().IsRegular() {
		return f
	}
	return &pipe{ctx: ctx, file: f}
}

type pipe struct {
	ctx  context.Context
	file *os.File
	// buf is a copy, since a write that is given up on still reads it.
	buf []byte
	err error
}

func (p *pipe) Write(data []byte) (int, error) {
	if p.err != nil {
		return 0, p.err
	}
	p.buf = append(p.buf[:0], data...)
	done := make(chan error, 1)
	go func() {
		_, err := p.file.Write(p.buf)
		done <- err
	}()
	select {
	case p.err = <-done:
	case <-p.ctx.Done():
		select {
		case p.err = <-done:
		case <-time.After(time.Second):
			p.err = p.ctx.Err()
		}
	}
	if p.err != nil {
		return 0, p.err
	}
	return len(data), nil
}
