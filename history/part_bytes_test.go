package history_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/internal/byterange"
	"github.com/pipewhy/pwhist/history/source"
	"github.com/pipewhy/pwhist/history/source/csv"
	"github.com/pipewhy/pwhist/history/source/files"
)

// largeCSV is large enough for its parts to read only their own bytes. Its quoted cells look like rows.
func largeCSV() string {
	var b strings.Builder
	b.WriteString("id,v\n")
	cell := strings.Repeat("7,"+strings.Repeat("x", 997)+"\n", 9)
	for i := range 1900 {
		fmt.Fprintf(&b, "%d,\"%s\"\n", i, cell)
	}
	return b.String()
}

func largeRequest(path string) history.Request {
	return withID("large", ask(files.New(path, files.Options{Format: csv.Format{}}), "id"))
}

func TestPartsOfALargeFileNameItsLines(t *testing.T) {
	dir := t.TempDir()
	writeFile(t, dir, "t.csv", largeCSV()+"\nshort\n1900,last\n")
	q := largeRequest(filepath.Join(dir, "t.csv"))
	want := newRig(t, history.Options{}).capture(q)
	got, err := newRig(t, history.Options{}).Commit(t.Context(), cutParts(t, q, 3), history.CommitOptions{})
	noError(t, err)
	described := fmt.Sprintf("%+v", got.Datasets)
	wantEqual(t, described, fmt.Sprintf("%+v", want.Datasets))
	wantEqual(t, strings.Contains(described, "line 19003: "), true)
}

// An ownDisk is a format that only looks where its file is.
type ownDisk bool

func (o *ownDisk) Dataset(obj source.Object) source.Dataset {
	stream, err := obj.Open(context.Background())
	if err != nil {
		panic(err)
	}
	defer func() { _ = stream.Close() }()
	*o = ownDisk(byterange.Of(stream).OnOwnDisk)
	return source.Dataset{}
}

func TestPartsOfALargeFileMustHaveReadTheSameOne(t *testing.T) {
	data := largeCSV()
	dir := t.TempDir()
	path := filepath.Join(dir, "t.csv")
	writeFile(t, dir, "t.csv", data)
	first := partFile(partBytes(t, largeRequest(path), 1, 2))
	commitWith := func(name, data string) (*history.Captured, error) {
		writeFile(t, dir, name, data)
		path := filepath.Join(dir, name)
		noError(t, os.Chtimes(path, time.Time{}, time.Unix(1e9, 0)))
		second := partFile(partBytes(t, largeRequest(path), 2, 2))
		return newRig(t, history.Options{}).Commit(t.Context(), []history.PartFile{first, second}, history.CommitOptions{})
	}
	for name, other := range map[string]string{
		"t.csv":       strings.Replace(data, "\n5,", "\n6,", 1),
		"longer.csv":  data + "1900,x\n",
		"sampled.csv": strings.Replace(data, "\n0,", "\n6,", 1),
	} {
		_, err := commitWith(name, other)
		if err == nil || !strings.Contains(err.Error(), "they read different data") {
			t.Errorf("%s: got %v", name, err)
		}
	}

	// Machines that share no disk have a copy each. Where they may share one, the times must agree.
	var seen ownDisk
	_, err := files.New(path, files.Options{Format: &seen}).Discover(t.Context())
	noError(t, err)
	snapshot, err := commitWith("copy.csv", data)
	wantEqual(t, err == nil, bool(seen))
	if err == nil {
		wantEqual(t, strings.Contains(fmt.Sprintf("%+v", snapshot.Datasets), "different copies of the file"), true)
	}
}
