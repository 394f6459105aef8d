package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"
)

const (
	// stallTimeout is how long a body may give nothing before it counts as broken.
	stallTimeout = time.Minute
	maxRange     = 64 << 20
)

// A stream reads one version of an object: every request names its ETag.
type stream struct {
	ctx        context.Context
	bucket     *bucket
	ownsBucket bool
	key        string
	info       minio.ObjectInfo
	forward    body

	mu     sync.Mutex
	random body
	run    int64 // the bytes that ReadAt has given in a row
}

func (b *bucket) open(ctx context.Context, key string) (*stream, error) {
	info, err := b.head(ctx, key)
	if err != nil {
		return nil, err
	}
	return &stream{ctx: ctx, bucket: b, key: key, info: info}, nil
}

// A body is a position in the object, and perhaps a response that goes on from it.
type body struct {
	pos, end int64
	r        io.ReadCloser
	cancel   context.CancelFunc
}

func (b *body) drop() {
	if b.r != nil {
		_ = b.r.Close() // it was only read
		b.cancel()
		b.r = nil
	}
}

func (s *stream) Read(p []byte) (int, error) { return s.read(&s.forward, p, s.info.Size) }

// ReadAt asks for just the bytes of a lone read, and for ever more while each
// read follows the last.
func (s *stream) ReadAt(p []byte, off int64) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if off != s.random.pos {
		s.random.drop()
		s.random.pos, s.run = off, 0
	}
	for n < len(p) && err == nil {
		var got int
		got, err = s.read(&s.random, p[n:], int64(len(p)-n)+min(s.run, maxRange))
		n += got
	}
	s.run += int64(n)
	return n, err
}

// read takes from b's response, or from a new one for length bytes if that has
// ended or broken.
func (s *stream) read(b *body, p []byte, length int64) (int, error) {
	if b.pos >= s.info.Size {
		return 0, io.EOF
	}
	for attempt := 1; len(p) > 0; attempt++ {
		if b.r == nil {
			if err := s.request(b, min(b.pos+length, s.info.Size)); err != nil {
				return 0, err
			}
		}
		stall := time.AfterFunc(stallTimeout, b.cancel)
		n, err := b.r.Read(p[:min(int64(len(p)), b.end-b.pos)])
		stall.Stop()
		if b.pos += int64(n); err != nil || b.pos == b.end {
			b.drop()
		}
		switch {
		case n > 0 || err == nil:
			return n, nil
		case s.ctx.Err() != nil:
			return 0, s.ctx.Err()
		case attempt >= s.bucket.config.attempts():
			return 0, fmt.Errorf("the download broke off at byte %d of %d: %s", b.pos, s.info.Size, err.Error())
		}
		select {
		case <-time.After(time.Duration(attempt-1) * 200 * time.Millisecond):
		case <-s.ctx.Done():
		}
	}
	return 0, nil
}

func (s *stream) request(b *body, end int64) error {
	client, err := s.bucket.connect(s.ctx)
	if err != nil {
		return err
	}
	var opts minio.GetObjectOptions
	if s.info.ETag != "" {
		err = opts.SetMatchETag(s.info.ETag)
	}
	whole := b.pos == 0 && end == s.info.Size
	if !whole {
		opts.Set("Range", fmt.Sprintf("bytes=%d-%d", b.pos, end-1))
	}
	if err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(s.ctx)
	r, info, header, err := client.GetObject(ctx, s.bucket.name, s.key, opts)
	if err != nil {
		cancel()
		return replacedIfGone(s.bucket.explain(err))
	}
	b.r, b.cancel, b.end = r, cancel, end
	// Not every store, or proxy before one, honours these headers.
	switch {
	case info.ETag != s.info.ETag:
		err = errReplaced
	case b.pos > 0 && !strings.HasPrefix(header.Get("Content-Range"), fmt.Sprintf("bytes %d-", b.pos)):
		err = errors.New("the server did not send the range of bytes that was asked for")
	}
	if err != nil {
		b.drop()
	}
	return err
}

func replacedIfGone(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return errReplaced
	}
	return err
}

func (s *stream) Random(string) (*io.SectionReader, error) {
	return io.NewSectionReader(s, 0, s.info.Size), nil
}

// Stamp is that of the object's entry in a listing.
func (s *stream) Stamp() string { return stamp(s.info) }

func (s *stream) Unchanged() error {
	now, err := s.bucket.head(s.ctx, s.key)
	if err == nil && stamp(now) != s.Stamp() {
		return errReplaced
	}
	return replacedIfGone(err)
}

func (s *stream) Close() error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.forward.drop()
	s.random.drop()
	if s.ownsBucket {
		s.bucket.close()
	}
	return nil
}
