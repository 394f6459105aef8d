package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"sync"
	"time"

	"github.com/minio/minio-go/v7"

	"github.com/pipewhy/pwhist/history/internal/byterange"
)

const maxRange = 64 << 20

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
	s := &stream{ctx: ctx, bucket: b, key: key, info: info}
	// Some proxies leave the size out of their answer to HEAD, and some make it zero.
	if info.Size <= 0 {
		if s.info.Size, err = s.measure(); err != nil {
			return nil, err
		}
	}
	return s, nil
}

// measure finds the object's size from a download, by counting if need be. The
// download that follows must then have that very size.
func (s *stream) measure() (int64, error) {
	r, header, err := s.get("")
	if err != nil {
		return 0, err
	}
	defer func() { _ = r.Close() }() // it was only read
	if header.Get("Content-Range") != "" {
		return 0, errOtherRange
	}
	if size, known := contentLength(header); known {
		return size, nil
	}
	size, err := io.Copy(io.Discard, r)
	if err != nil {
		return 0, s.brokeOff(fmt.Sprint("byte ", size), err)
	}
	return size, nil
}

func contentLength(header http.Header) (size int64, known bool) {
	size, err := strconv.ParseInt(header.Get("Content-Length"), 10, 64)
	return size, err == nil
}

// A body is a position in the object, and perhaps a response that goes on from it.
type body struct {
	pos, end int64
	r        io.ReadCloser
}

func (b *body) drop() {
	if b.r != nil {
		_ = b.r.Close() // it was only read
		b.r = nil
	}
}

// hasMore reports whether the response goes on past its last byte.
func (b *body) hasMore() bool {
	n, _ := io.ReadFull(b.r, make([]byte, 1))
	return n > 0
}

func (s *stream) Read(p []byte) (int, error) { return s.read(&s.forward, p, s.info.Size) }

// ReadAt asks for just the bytes of a lone read, and for ever more while each
// read follows the last.
func (s *stream) ReadAt(p []byte, off int64) (n int, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if off != s.random.pos {
		s.random.drop()
		s.random.pos = off
		s.run = 0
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
	stalls := 0
	for attempt := 1; len(p) > 0; attempt++ {
		if b.r == nil {
			if err := s.request(b, min(b.pos+length, s.info.Size)); err != nil {
				return 0, err
			}
		}
		n, err := b.r.Read(p[:min(int64(len(p)), b.end-b.pos)])
		if b.pos+int64(n) == s.info.Size && err == nil && b.hasMore() {
			b.drop()
			return 0, errOtherSize
		}
		b.pos += int64(n)
		if err != nil || b.pos == b.end {
			b.drop()
		}
		if n > 0 || err == nil {
			return n, nil
		}
		if isTimeout(err) {
			stalls++
		}
		if s.ctx.Err() != nil || attempt >= s.bucket.config.attempts() || stalls == maxStalls {
			return 0, s.brokeOff(fmt.Sprintf("byte %d of %d", b.pos, s.info.Size), err)
		}
		select {
		case <-time.After(time.Duration(attempt-1) * 200 * time.Millisecond):
		case <-s.ctx.Done():
		}
	}
	return 0, nil
}

// brokeOff does not wrap err, which must not pass for the end of the data.
func (s *stream) brokeOff(where string, err error) error {
	if s.ctx.Err() != nil {
		return s.ctx.Err()
	}
	if isTimeout(err) {
		err = errors.New("the server stopped sending")
	}
	return fmt.Errorf("the download broke off at %s: %s", where, err.Error())
}

// request gives b a response with the bytes from its position up to end.
func (s *stream) request(b *body, end int64) error {
	byteRange := ""
	if b.pos > 0 || end < s.info.Size {
		byteRange = fmt.Sprintf("bytes=%d-%d", b.pos, end-1)
	}
	r, header, err := s.get(byteRange)
	if err != nil {
		return err
	}
	b.r = r
	b.end = end
	if err := s.checkExtent(header, b.pos); err != nil {
		b.drop()
		return err
	}
	return nil
}

// checkExtent requires a response that starts at pos in an object of the known
// size. Not every store, or proxy before one, honours a range.
func (s *stream) checkExtent(header http.Header, pos int64) error {
	var (
		start, last int64
		total       string
	)
	contentRange := header.Get("Content-Range")
	if contentRange == "" {
		total = header.Get("Content-Length")
	} else if _, err := fmt.Sscanf(contentRange, "bytes %d-%d/%s", &start, &last, &total); err != nil {
		return errOtherRange
	}
	switch {
	case start != pos:
		return errOtherRange
	case total != "" && total != "*" && total != strconv.FormatInt(s.info.Size, 10):
		return errOtherSize
	}
	return nil
}

// get starts a download of the version that was opened.
func (s *stream) get(byteRange string) (io.ReadCloser, http.Header, error) {
	client, err := s.bucket.connect(s.ctx)
	if err != nil {
		return nil, nil, err
	}
	var opts minio.GetObjectOptions
	if s.info.ETag != "" {
		if err := opts.SetMatchETag(s.info.ETag); err != nil {
			return nil, nil, err
		}
	}
	if byteRange != "" {
		opts.Set("Range", byteRange)
	}
	r, info, header, err := client.GetObject(s.ctx, s.bucket.name, s.key, opts)
	if err != nil {
		return nil, nil, replacedIfGone(s.bucket.explain(err))
	}
	if version(info) != version(s.info) { // not every store honours If-Match
		_ = r.Close() // it was only read
		return nil, nil, errReplaced
	}
	return r, header, nil
}

func (s *stream) Random(string) (*io.SectionReader, error) {
	return io.NewSectionReader(s, 0, s.info.Size), nil
}

// InPlace lets each part of a capture download its own bytes.
func (s *stream) InPlace() *byterange.File {
	return &byterange.File{Data: io.NewSectionReader(s, 0, s.info.Size), Stamp: s.Stamp()}
}

// Stamp is that of the object's entry in a listing.
func (s *stream) Stamp() string { return stamp(s.info) }

func (s *stream) Unchanged() error {
	now, err := s.bucket.head(s.ctx, s.key)
	if err != nil {
		return replacedIfGone(err)
	}
	if version(now) != version(s.info) || now.Size > 0 && now.Size != s.info.Size {
		return errReplaced
	}
	return nil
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
