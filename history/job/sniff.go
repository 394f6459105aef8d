package job

import (
	"bytes"
	"context"
	"errors"
	"io"
	"regexp"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/files"
)

// headSize has room for a whole zstd block, since part of one decodes to nothing.
const headSize = 256 << 10

// A sniffer is the format of a file whose first bytes must tell what it is.
type sniffer struct {
	choose  func(format) source.Format
	reopens bool
}

func (s sniffer) Dataset(obj source.Object) source.Dataset {
	return source.Dataset{Open: func(ctx context.Context, opts source.ReadOptions) (source.Reader, error) {
		stream, err := obj.Open(ctx)
		if err != nil {
			return nil, err
		}
		head, err := io.ReadAll(io.LimitReader(stream, headSize))
		if err != nil {
			return nil, errors.Join(err, stream.Close())
		}
		chosen := s.choose(sniff(head))
		if s.reopens {
			if err := stream.Close(); err != nil {
				return nil, err
			}
			return chosen.Dataset(obj).Open(ctx, opts)
		}
		var rest io.Reader = unchanged{stream}
		if len(head) < headSize { // a terminal says only once that it has ended
			rest = unchanged{ended{stream}}
		}
		inv, err := files.FromReader(obj.Name(), io.MultiReader(bytes.NewReader(head), rest), chosen).Discover(ctx)
		if err != nil {
			return nil, errors.Join(err, stream.Close())
		}
		r, err := inv.Datasets[0].Open(ctx, opts)
		if err != nil {
			return nil, errors.Join(err, stream.Close())
		}
		return streamOwner{r, stream}, nil
	}}
}

// unchanged ends in an error if its stream was modified while it was read.
type unchanged struct{ source.Stream }

func (u unchanged) Read(p []byte) (int, error) {
	n, err := u.Stream.Read(p)
	if errors.Is(err, io.EOF) {
		if changed := u.Unchanged(); changed != nil {
			return n, changed
		}
	}
	return n, err
}

type ended struct{ source.Stream }

func (ended) Read([]byte) (int, error) { return 0, io.EOF }

type streamOwner struct {
	source.Reader
	stream io.Closer
}

func (s streamOwner) Close() error { return errors.Join(s.Reader.Close(), s.stream.Close()) }

var (
	// A CSV header may start with PAR1, [id] or {id}.
	parquetStart = regexp.MustCompile(`^PAR[1E][^\t\r\n -~]`)
	jsonStart    = regexp.MustCompile(`^\s*(\{\s*["}]|\[\s*([]{["]|$))`)
)

func sniff(head []byte) format {
	if parquetStart.Match(head) {
		return formatParquet
	}
	for range 3 {
		head = inflate(head)
	}
	// Without its zeros and its mark, ASCII in UTF-16 or UTF-32 is ASCII.
	head = bytes.ReplaceAll(head, []byte{0}, nil)
	for _, mark := range []string{"\ufeff", "\xff\xfe", "\xfe\xff"} {
		head = bytes.TrimPrefix(head, []byte(mark))
	}
	if jsonStart.Match(head) {
		return formatJSON
	}
	return formatCSV
}

// inflate returns the start of what head holds if it is compressed, or else head.
func inflate(head []byte) []byte {
	var r io.Reader
	if z, err := gzip.NewReader(bytes.NewReader(head)); err == nil {
		r = z
	} else if z, err := zstd.NewReader(bytes.NewReader(head), zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(128<<20)); err == nil {
		defer z.Close()
		r = z
	} else {
		return head
	}
	// The head is cut short, and real damage is for the format to report.
	if plain, _ := io.ReadAll(io.LimitReader(r, headSize)); len(plain) > 0 {
		return plain
	}
	return head
}
