// Command release packs what "make release" has built. The same files give the
// same archives, whatever their times, owners and modes.
//
//	release BUILT OUT PATH...
//
// Each folder in BUILT holds one platform's programs. It becomes an archive of the
// same name in OUT, together with the PATHs, and gets a line in OUT/SHA256SUMS.
package main

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	if len(os.Args) < 3 {
		log.Fatal("usage: release BUILT OUT PATH...")
	}
	if err := release(os.Args[1], os.Args[2], os.DirFS("."), os.Args[3:]); err != nil {
		log.Fatal(err)
	}
}

type file struct {
	name string
	mode fs.FileMode
	data []byte
}

func release(built, out string, tree fs.FS, paths []string) error {
	manual, err := collect(tree, 0o644, paths...)
	if err != nil {
		return err
	}
	platforms, err := os.ReadDir(built)
	if err != nil {
		return err
	}
	var sums []byte
	for _, platform := range platforms {
		folder := platform.Name()
		programs, err := collect(os.DirFS(filepath.Join(built, folder)), 0o755, ".")
		if err != nil {
			return err
		}
		name, pack := folder+".tar.gz", packTar
		if strings.Contains(folder, "_windows_") {
			name, pack = folder+".zip", packZip
		}
		var archive bytes.Buffer
		if err := pack(&archive, folder, slices.Concat(programs, manual)); err != nil {
			return err
		}
		if err := os.WriteFile(filepath.Join(out, name), archive.Bytes(), 0o644); err != nil {
			return err
		}
		sums = fmt.Appendf(sums, "%x  %s\n", sha256.Sum256(archive.Bytes()), name)
	}
	return os.WriteFile(filepath.Join(out, "SHA256SUMS"), sums, 0o644)
}

// collect reads the files under the roots, in order of name. Scripts are made executable.
func collect(tree fs.FS, mode fs.FileMode, roots ...string) (files []file, err error) {
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() {
			return err
		}
		f := file{name: name, mode: mode}
		f.data, err = fs.ReadFile(tree, name)
		if bytes.HasPrefix(f.data, []byte("#!")) {
			f.mode = 0o755
		}
		files = append(files, f)
		return err
	}
	for _, root := range roots {
		if err := fs.WalkDir(tree, root, visit); err != nil {
			return nil, err
		}
	}
	return files, nil
}

// modified is the time of every file in an archive. Zip has none before 1980.
func modified() time.Time { return time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC) }

func packTar(w io.Writer, folder string, files []file) error {
	compressor := gzip.NewWriter(w)
	archive := tar.NewWriter(compressor)
	for _, f := range files {
		header := tar.Header{Name: path.Join(folder, f.name), Mode: int64(f.mode), Size: int64(len(f.data)), ModTime: modified()}
		if err := archive.WriteHeader(&header); err != nil {
			return err
		}
		if _, err := archive.Write(f.data); err != nil {
			return err
		}
	}
	return errors.Join(archive.Close(), compressor.Close())
}

func packZip(w io.Writer, folder string, files []file) error {
	archive := zip.NewWriter(w)
	for _, f := range files {
		header := zip.FileHeader{Name: path.Join(folder, f.name), Method: zip.Deflate, Modified: modified()}
		header.SetMode(f.mode)
		body, err := archive.CreateHeader(&header)
		if err != nil {
			return err
		}
		if _, err := body.Write(f.data); err != nil {
			return err
		}
	}
	return archive.Close()
}
