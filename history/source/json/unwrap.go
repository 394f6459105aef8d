package json

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pipewhy/pwhist/fingerprint/record"
	"github.com/pipewhy/pwhist/history/source"
)

// keyColumn is the column for the keys of rows that an object holds by key.
const keyColumn = "_key"

// An unwrapper rewrites the rows at a path as one array of objects, on the lines
// where they stand. The rest of the package then reads that.
type unwrapper struct {
	scanner
	rowsAt string
	shape  *shape
	// learning is set to find the shape, and to stop with errLearned once it is known.
	learning bool
	rows     int
	row      []byte
	object   []byte
}

var errLearned = errors.New("the shape of the rows is known")

func newUnwrapper(ctx context.Context, in io.Reader, out io.Writer, rowsAt string, s *shape) *unwrapper {
	const buffer = 64 << 10
	return &unwrapper{
		scanner: scanner{ctx: ctx, in: in, out: bufio.NewWriterSize(out, buffer), buf: make([]byte, buffer), line: 1},
		rowsAt:  rowsAt, shape: s,
	}
}

var indexStep = regexp.MustCompile(`\[(\d+)\]`)

// plainPath also takes a path as jq and JSONPath write it. The whole document is "".
func plainPath(path string) string {
	path = strings.NewReplacer("[]", "", "[*]", "").Replace(path)
	path = indexStep.ReplaceAllString(path, ".$1")
	if path == "$" || strings.HasPrefix(path, "$.") {
		path = path[1:]
	}
	return strings.TrimPrefix(path, ".")
}

// run reads every document. Several may follow one another, as the pages of an API do.
func (u *unwrapper) run() error {
	u.write([]byte{'['})
	for _, more := u.peek(); more; _, more = u.peek() {
		u.follow(plainPath(u.rowsAt), 0)
	}
	u.write([]byte{']'})
	if u.err != nil {
		return u.err
	}
	return u.out.Flush()
}

func (u *unwrapper) write(text []byte) {
	if _, err := u.out.Write(text); err != nil && u.err == nil {
		u.err = err
	}
}

// follow reads the rows at a path within the next value. A value without them is
// a failure, since an API's error must not read as a table that is empty.
func (u *unwrapper) follow(path string, depth int) {
	c, ok := u.peek()
	line, found := u.line, true
	switch {
	case !ok:
		u.fail(errCutShort)
	case c != '[' && c != '{' && depth == 0:
		u.fail(errors.New("invalid JSON: a document must start with { or [, and cannot have comments or other text around it"))
	case c != '[' && c != '{', depth > record.MaxDepth:
		found = false
	case path == "" && c == '[':
		u.each(u.element)
	case path == "":
		u.each(u.member)
	case c == '[':
		found = u.followElements(path, depth)
	default:
		found = u.followMembers(path, depth)
	}
	if !found && u.err == nil {
		u.err = fmt.Errorf("line %d: there is no array or object at --rows-at %s", line, u.rowsAt)
		if u.learning {
			u.err = &source.RefusedError{Err: u.err}
		}
	}
}

// followElements goes into every element of an array, or the one that a number names.
func (u *unwrapper) followElements(path string, depth int) (found bool) {
	step, rest, _ := strings.Cut(path, ".")
	index, err := strconv.ParseUint(step, 10, 31)
	n := uint64(0)
	u.each(func() {
		switch {
		case err != nil:
			u.follow(path, depth+1)
		case n == index:
			u.follow(rest, depth+1)
		default:
			u.skip(0)
		}
		n++
	})
	return err != nil || n > index
}

func (u *unwrapper) followMembers(path string, depth int) (found bool) {
	var quoted []byte
	lists := map[string][]string{}
	u.each(func() {
		quoted = u.key(quoted[:0])
		if u.err != nil {
			return
		}
		name, _ := appendUnescaped(nil, quoted[1:len(quoted)-1]) // a malformed key leads nowhere
		key := string(name)
		rest, onPath := strings.CutPrefix(path+".", key+".")
		switch {
		case onPath:
			found = true
			u.follow(strings.TrimSuffix(rest, "."), depth+1)
		case slices.Contains(listKeys(), key):
			lists[key] = parseList(u.skip(maxListBytes))
		default:
			u.skip(0)
		}
	})
	if err := u.shape.beside(lists, u.learning); err != nil {
		u.fail(err)
	}
	return found
}

// element reads a row of an array.
func (u *unwrapper) element() {
	u.row = u.take(u.row[:0])
	if u.err != nil {
		return
	}
	if u.learning {
		u.err = u.shape.learn(u.row)
		return
	}
	object, ok := u.row, u.row[0] == '{'
	if u.row[0] == '[' {
		u.object, ok = u.shape.appendObject(u.object[:0], u.row)
		object = u.object
	}
	u.emit(object, ok)
}

// member reads a row that an object holds by key.
func (u *unwrapper) member() {
	if u.learning {
		u.shape.keyed = true
		u.err = errLearned
		return
	}
	u.object = u.key(append(u.object[:0], `{"`+keyColumn+`":`...))
	u.row = u.take(u.row[:0])
	if u.err != nil {
		return
	}
	if !bytes.HasPrefix(bytes.TrimLeft(u.row[1:], space), []byte{'}'}) {
		u.object = append(u.object, ',')
	}
	u.object = append(u.object, u.row[1:]...)
	u.emit(u.object, u.row[0] == '{')
}

// emit writes the object for u.row or, if there is none, what will be a lost row.
func (u *unwrapper) emit(object []byte, ok bool) {
	if u.rows > 0 {
		u.write([]byte{','})
	}
	u.rows++
	if ok {
		u.write(object)
		return
	}
	u.write([]byte("[]"))
	u.writeBreaks(u.row)
}
