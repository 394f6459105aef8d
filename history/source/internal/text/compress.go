package text

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/pipewhy/pwhist/history/internal/inflight"
	"github.com/pipewhy/pwhist/history/source"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// pzstd starts a file with a frame that decoders skip.
	zstdSkipMagic = "\x50\x2a\x4d\x18"

	maxLayers = 3
	// maxWindow is what the zstd program too decodes without being asked.
	maxWindow = 128 << 20
	sniffSize = 1024
)

// sniff returns the first bytes of r, and a reader that starts with them again.
func sniff(r io.Reader) (string, io.Reader, error) {
	head := make([]byte, sniffSize)
	n, err := readFull(r, head)
	if n < sniffSize {
		return string(head[:n]), bytes.NewReader(head[:n]), err
	}
	return string(head), io.MultiReader(bytes.NewReader(head), r), err
}

// decompress goes by content, as downloads often lose or gain a layer and keep their name.
func (in *Input) decompress(ctx context.Context, r io.Reader) (io.Reader, error) {
	for range maxLayers + 1 {
		head, again, err := sniff(r)
		if err != nil {
			return nil, err
		}
		if head == "" {
			return nil, ErrEmpty
		}
		starts := func(magic string) bool {
			return strings.HasPrefix(head, magic) || strings.HasPrefix(magic, head)
		}
		var a archive
		switch {
		case starts(gzipMagic):
			a.kind = "gzip"
			a.r, err = gzip.NewReader(bufio.NewReaderSize(again, 64<<10))
		case starts(zstdMagic), strings.HasPrefix(head, zstdSkipMagic):
			if err := inflight.Reserve(ctx, 2*windowOf(head)); err != nil {
				return nil, err
			}
			// Without concurrency the decoder starts no goroutine and needs no closing.
			a.kind = "zstd"
			a.r, err = zstd.NewReader(bufio.NewReaderSize(again, 64<<10),
				zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxWindow), zstd.WithDecoderLowmem(false))
		default:
			return again, refuseForeign(head)
		}
		if err != nil {
			return nil, a.explain(err)
		}
		r = a
		in.file = nil
	}
	return nil, source.Refuse("the file is compressed more than %d times over", maxLayers)
}

// windowOf returns the window of the zstd frame that head starts, or the largest if it does not tell.
func windowOf(head string) uint64 {
	var h zstd.Header
	if h.Decode([]byte(head)) != nil || h.Skippable {
		return maxWindow
	}
	if h.SingleSegment {
		return min(h.FrameContentSize, maxWindow)
	}
	return h.WindowSize
}

// An archive names its format in errors.
type archive struct {
	kind string
	r    io.Reader
}

func (a archive) Read(p []byte) (int, error) {
	n, err := a.r.Read(p)
	if err != nil && err != io.EOF { //nolint:errorlint // A wrapped EOF is a failure.
		err = a.explain(err)
	}
	return n, err
}

func (a archive) explain(err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("the %s data is cut short: %w", a.kind, io.ErrUnexpectedEOF)
	}
	return fmt.Errorf("reading %s data: %w", a.kind, err)
}

// refuseForeign names the formats that people mistake for text tables.
func refuseForeign(head string) error {
	const unpack, export = "unpack it, or compress it with gzip or zstd", "export the table as CSV"
	for _, f := range []struct {
		at                 int
		magic, what, could string
	}{
		{0, "PK\x03\x04", "a zip archive or a workbook (xlsx, ods)", "unpack it, or give --input-format xlsx"},
		{0, "\xd0\xcf\x11\xe0", "an Excel workbook (xls)", "save it as xlsx or CSV"},
		{0, "PAR1\x15", "a Parquet file", "give it the extension .parquet, uncompressed"},
		{0, "SQLite format 3\x00", "a SQLite database", "read it by a sqlite: URL"},
		{0, "Obj\x01", "an Avro file", export},
		{0, "ARROW1\x00", "an Arrow file", export},
		{0, "%PDF-", "a PDF document", export},
		{0, "\x89PNG", "a PNG image", export},
		{0, "\xff\xd8\xff", "a JPEG image", export},
		{4, "1AY&SY", "a bzip2 archive", unpack},
		{0, "\xfd7zXZ\x00", "an xz archive", unpack},
		{0, "7z\xbc\xaf", "a 7z archive", unpack},
		{0, "\x04\x22\x4d\x18", "an lz4 archive", unpack},
		{257, "ustar\x00", "a tar archive", "unpack it"},
		{257, "ustar  \x00", "a tar archive", "unpack it"},
		{0, "version https://git-lfs", "a Git LFS pointer", "fetch its contents with git lfs pull"},
	} {
		if strings.HasPrefix(head[min(f.at, len(head)):], f.magic) {
			return source.Refuse("this is %s, not a text table: %s", f.what, f.could)
		}
	}
	// After a checksum, DuckDB's mark is followed by a small number in 64 bits.
	if len(head) >= 20 && head[8:12] == "DUCK" && head[14:20] == strings.Repeat("\x00", 6) {
		return source.Refuse("this is a DuckDB database, which is not read: export its tables with EXPORT DATABASE 'folder' (FORMAT parquet)")
	}
	markup := strings.ToLower(strings.TrimLeft(head, "\ufeff \t\r\n"))
	for _, start := range []string{"<!doctype html", "<html>", "<html ", "<?xml "} {
		if strings.HasPrefix(markup, start) {
			return source.Refuse("this is an HTML or XML document, not a text table: did a download fail?")
		}
	}
	return nil
}
