package s3

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"iter"
	"net/http"
	"net/url"
	"path"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/files"
)

var (
	errReplaced = errors.New("the object was replaced or deleted while it was being read")
	errOddKey   = errors.New(`a key with an empty name, "." or ".." in it is not supported`)
)

// A bucket is a [files.FS] whose paths are keys.
type bucket struct {
	name      string
	config    Config
	transport *http.Transport

	mu        sync.Mutex
	client    *minio.Core
	anonymous bool
}

func newBucket(url string, c Config) (b *bucket, key string, err error) {
	b = &bucket{config: c}
	if b.name, key, err = parseURL(url); err != nil {
		return nil, "", err
	}
	b.transport, err = minio.DefaultTransport(true)
	return b, key, err
}

func (b *bucket) connect(ctx context.Context) (client *minio.Core, err error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	if b.client == nil {
		b.client, b.anonymous, err = b.config.dial(ctx, b.transport)
	}
	return b.client, err
}

func (b *bucket) close() { b.transport.CloseIdleConnections() }

func (b *bucket) Locate(key string) string {
	if key == "." {
		key = ""
	}
	return "s3://" + b.name + "/" + key
}

// prefixOf returns what the keys in a folder start with.
func prefixOf(dir string) string {
	if dir = path.Clean(dir); dir == "." {
		return ""
	}
	return dir + "/"
}

// plain reports whether a key means the same when it is taken as a path.
func plain(key string) bool { return key != "." && fs.ValidPath(key) }

func stamp(info minio.ObjectInfo) string { return fmt.Sprint(info.Size, " ", info.ETag) }

// Stat prefers an object to a prefix of the same name, unless the object is empty:
// some tools mark a folder that way.
func (b *bucket) Stat(ctx context.Context, key string) (files.Entry, error) {
	object, absent := files.Entry{}, fs.ErrNotExist
	if key != "." && !strings.HasSuffix(key, "/") {
		info, err := b.head(ctx, key)
		object, absent = files.Entry{Name: path.Base(key), Stamp: stamp(info)}, err
		if err == nil && info.Size > 0 || err != nil && !errors.Is(err, fs.ErrNotExist) {
			return object, err
		}
	}
	folder := files.Entry{Name: path.Base(key), Kind: files.Folder}
	for _, err := range b.keys(ctx, minio.ListObjectsOptions{Prefix: prefixOf(key), Recursive: true, MaxKeys: 1}) {
		if err != nil && absent == nil {
			break
		}
		return folder, err
	}
	if key == "." {
		return folder, nil
	}
	return object, absent
}

func (b *bucket) head(ctx context.Context, key string) (minio.ObjectInfo, error) {
	client, err := b.connect(ctx)
	if err != nil {
		return minio.ObjectInfo{}, err
	}
	info, err := client.StatObject(ctx, b.name, key, minio.StatObjectOptions{})
	return info, b.explain(err)
}

func (b *bucket) List(ctx context.Context, dir string, deep bool) ([]files.Entry, error) {
	var entries []files.Entry
	prefix := prefixOf(dir)
	for info, err := range b.keys(ctx, minio.ListObjectsOptions{Prefix: prefix, Recursive: deep}) {
		if err != nil {
			return entries, err
		}
		name, isFolder := strings.CutSuffix(strings.TrimPrefix(info.Key, prefix), "/")
		switch {
		case info.Key == prefix, deep && isFolder, info.Size == 0 && strings.HasSuffix(name, "_$folder$"):
			// It only marks a folder.
		case !plain(name):
			entries = append(entries, files.Entry{Name: name, Kind: files.Broken, Err: errOddKey})
		case isFolder:
			entries = append(entries, files.Entry{Name: name, Kind: files.Folder})
		default:
			entries = append(entries, files.Entry{Name: name, Stamp: stamp(info)})
		}
	}
	return entries, nil
}

// keys lists page by page, and ends with an error unless it reached the last.
func (b *bucket) keys(ctx context.Context, opts minio.ListObjectsOptions) iter.Seq2[minio.ObjectInfo, error] {
	return func(yield func(minio.ObjectInfo, error) bool) {
		client, err := b.connect(ctx)
		if err != nil {
			yield(minio.ObjectInfo{}, err)
			return
		}
		opts.FetchOwner = new(false)
		for info := range client.ListObjectsIter(ctx, b.name, opts) {
			if !yield(info, b.explain(info.Err)) || info.Err != nil {
				return
			}
		}
		if err := ctx.Err(); err != nil { // the client ends a cancelled listing in silence
			yield(minio.ObjectInfo{}, err)
		}
	}
}

func (b *bucket) Open(ctx context.Context, key string) (source.Stream, error) {
	s, err := b.open(ctx, key)
	if err != nil {
		return nil, err
	}
	return s, nil
}

// explain gives the cause of a failed request, without its URL.
func (b *bucket) explain(err error) error {
	if failed, ok := errors.AsType[*url.Error](err); ok {
		err = failed.Err
	}
	if errors.Is(err, io.EOF) {
		return errors.New("the server closed the connection") // which must not pass for the end of the data
	}
	reply, ok := errors.AsType[minio.ErrorResponse](err)
	switch {
	case !ok:
		return err
	case reply.Code == minio.NoSuchBucket:
		return missing("the bucket does not exist")
	case reply.Code == minio.NoSuchKey:
		return missing("the object does not exist")
	case reply.StatusCode == http.StatusPreconditionFailed:
		return errReplaced
	case reply.StatusCode == http.StatusForbidden && b.anonymous:
		return errors.New("access is denied, and no AWS credentials were found")
	}
	return fmt.Errorf("%s (HTTP %d): %w", reply.Code, reply.StatusCode, err)
}

type missing string

func (m missing) Error() string { return string(m) }
func (missing) Unwrap() error   { return fs.ErrNotExist }
