package s3

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"iter"
	"path"
	"strings"
	"sync"

	"github.com/minio/minio-go/v7"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/files"
)

// A bucket is a [files.FS] whose paths are keys.
type bucket struct {
	name      string
	config    Config
	transport *transport

	mu        sync.Mutex
	client    *minio.Core
	anonymous bool
}

func newBucket(url string, c Config) (b *bucket, key string, err error) {
	b = &bucket{config: c}
	if b.name, key, err = parseURL(url); err != nil {
		return nil, "", err
	}
	b.transport, err = newTransport()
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

func (b *bucket) close() { b.transport.inner.CloseIdleConnections() }

func (b *bucket) Locate(key string) string {
	if key == "." {
		key = ""
	}
	return "s3://" + b.name + "/" + key
}

// prefixOf returns what the keys in a folder start with.
func prefixOf(dir string) string {
	dir = path.Clean(dir)
	if dir == "." {
		return ""
	}
	return dir + "/"
}

// plain reports whether a key means the same when it is taken as a path.
func plain(key string) bool { return key != "." && fs.ValidPath(key) }

func stamp(info minio.ObjectInfo) string { return fmt.Sprint(info.Size, " ", version(info)) }

// version is the ETag or, where a store sends none, the time to the second.
func version(info minio.ObjectInfo) string {
	if info.ETag != "" {
		return info.ETag
	}
	return fmt.Sprint(info.LastModified.Unix())
}

// Stat prefers an object to a prefix of the same name, unless the object is empty:
// some tools mark a folder that way.
func (b *bucket) Stat(ctx context.Context, key string) (files.Entry, error) {
	isObject := false
	object := files.Entry{Name: path.Base(key)}
	absent := fs.ErrNotExist
	if key != "." && !strings.HasSuffix(key, "/") {
		info, err := b.head(ctx, key)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			absent = err
		case err != nil:
			return files.Entry{}, err
		default:
			isObject = true
			object.Stamp = stamp(info)
			object.Size = info.Size
		}
		if info.Size > 0 {
			return object, nil
		}
	}
	isFolder, err := b.hasKeys(ctx, prefixOf(key))
	switch {
	case isObject && errors.Is(err, fs.ErrPermission): // reading an object needs no right to list
		return object, nil
	case err != nil:
		return files.Entry{}, err
	case isFolder || key == ".":
		return files.Entry{Name: path.Base(key), Kind: files.Folder}, nil
	case isObject:
		return object, nil
	}
	return files.Entry{}, absent
}

func (b *bucket) hasKeys(ctx context.Context, prefix string) (bool, error) {
	for _, err := range b.keys(ctx, minio.ListObjectsOptions{Prefix: prefix, Recursive: true, MaxKeys: 1}) {
		return err == nil, err
	}
	return false, nil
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
			entries = append(entries, files.Entry{Name: name, Stamp: stamp(info), Size: info.Size})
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
		seen := map[string]bool{}
		for info := range client.ListObjectsIter(ctx, b.name, opts) {
			err := b.explain(info.Err)
			switch {
			case err != nil:
			case !strings.HasPrefix(info.Key, opts.Prefix):
				err = errOtherPrefix
			case seen[info.Key] && !strings.HasSuffix(info.Key, "/"):
				err = errRepeatedPage
			case seen[info.Key]:
				continue // a folder may span two pages
			}
			seen[info.Key] = true
			if !yield(info, err) || err != nil {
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
