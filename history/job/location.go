package job

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/bmatcuk/doublestar/v4"
)

// A place is a location that has been understood.
type place struct {
	kind kind
	// address is a local path for files and SQLite, and otherwise a URL.
	address string
}

func (p place) isFiles() bool  { return !p.kind.row().database }
func (p place) isStored() bool { return p.kind.row().stored }

var (
	// SQLAlchemy's postgresql+psycopg2:// and Java's jdbc:mysql:// are schemes too.
	schemePattern = regexp.MustCompile(`^([A-Za-z][A-Za-z0-9+.:_-]+)://`)
	// Read as paths, these would be printed with their passwords.
	connectionString = regexp.MustCompile(`(?i)^(postgres|postgresql|mysql|mariadb|s3):|^[^/\\:]{2,}:[^/\\]*@|(^|[\s;])(password|pwd)\s*=`)
)

// locate reads a location. Its errors quote nothing of it but an unknown scheme.
func locate(location, format string) (place, error) {
	scheme, rest := "", location
	if m := schemePattern.FindStringSubmatch(location); m != nil {
		scheme, rest = strings.ToLower(m[1]), location[len(m[0]):]
	} else if head, tail, ok := strings.Cut(location, ":"); ok && strings.EqualFold(head, "sqlite") {
		scheme, rest = "sqlite", tail
	}
	switch {
	case scheme != "":
		return locateURL(scheme, rest, format)
	case location == "-":
		return place{kind: kindStdin}, nil
	case connectionString.MatchString(location):
		return place{}, errors.New("this looks like a connection string: write a URL such as postgres://USER@HOST/DATABASE, or ./ before a file's name")
	}
	return newPlace(kindLocal, location, format)
}

func locateURL(scheme, rest, format string) (place, error) {
	k, known := kindOf(scheme)
	if !known {
		return place{}, fmt.Errorf("unknown scheme %s://; a source is a path, or a postgres://, mysql://, mariadb://, sqlite:, s3://, iceberg:// or file:// URL",
			scheme[strings.LastIndexByte(scheme, ':')+1:])
	}
	address, err := k.row().address(scheme, rest)
	if err != nil {
		return place{}, err
	}
	return newPlace(k, address, format)
}

// newPlace takes a path for a SQLite database if its name says so.
func newPlace(k kind, address, format string) (place, error) {
	if address == "" {
		return place{}, errors.New("the path is empty")
	}
	if k == kindLocal && isSQLiteName(address) && !strings.ContainsAny(address, "*?{") && !strings.EqualFold(format, "file") {
		k = kindSQLite
	}
	return place{k, address}, nil
}

func fileAddress(_, rest string) (string, error) {
	name, err := url.PathUnescape(strings.TrimPrefix(rest, "localhost"))
	if err != nil || !strings.HasPrefix(name, "/") {
		return "", errors.New("a file URL is file:///ABSOLUTE/PATH, with % written as %25")
	}
	return withoutDriveSlash(name), nil
}

func isSQLiteName(name string) bool {
	return slices.Contains([]string{".db", ".sqlite", ".sqlite3"}, strings.ToLower(filepath.Ext(name)))
}

// withoutDriveSlash turns a URL's /C:/data into C:/data on Windows.
func withoutDriveSlash(name string) string {
	if rest, ok := strings.CutPrefix(name, "/"); ok && filepath.VolumeName(rest) != "" {
		return rest
	}
	return name
}

// under returns where a path leads from dir. It cleans nothing, since a .. after a
// symbolic link and a slash at the end both have a meaning.
func under(dir, name string, env Env) string {
	if rest, ok := strings.CutPrefix(filepath.ToSlash(name), "~/"); ok {
		home, _ := env.lookup("HOME")
		profile, _ := env.lookup("USERPROFILE")
		home = cmp.Or(home, profile)
		if home != "" {
			dir, name = home, rest
		}
	}
	if dir == "" || dir == "." || filepath.VolumeName(name) != "" || strings.HasPrefix(filepath.ToSlash(name), "/") {
		return name
	}
	const separator = string(filepath.Separator)
	return strings.TrimSuffix(dir, separator) + separator + strings.TrimPrefix(name, "./")
}

// ParseSource reads an argument of the form [NAME=]SOURCE. An = within a URL, or
// within a path that exists, such as dt=2026-01-01/x.csv, separates nothing.
// The source gets the options, whose Table is its default name in a database.
func ParseSource(arg string, o Options) (Source, error) {
	s := Source{Location: arg}
	name, location, ok := strings.Cut(arg, "=")
	if ok && !strings.ContainsAny(name, `/\:`) && !startsExistingPath(arg) {
		if err := checkName(name); err != nil {
			return Source{}, err
		}
		if connectionString.MatchString(name + "=") { // password=... is no name
			location = arg
		}
		s = Source{Name: name, Location: location}
	}
	p, err := locate(s.Location, "")
	if err != nil {
		return Source{}, err
	}
	s.Options = o
	if s.Name == "" {
		name = p.kind.row().name(p.address) + o.keptExtension(p.address)
		if !p.isFiles() && o.Table != "" {
			name = o.Table
		}
		if p.isStored() && o.AsTable {
			name = cmp.Or(p.tableAround(), name)
		}
		s.Name = strings.Map(func(r rune) rune {
			if notInName(r) {
				return '_'
			}
			return r
		}, cmp.Or(name, "data"))
	}
	return s, nil
}

// startsExistingPath reports whether the first name in a path or glob finds a file.
func startsExistingPath(arg string) bool {
	first, _, _ := strings.Cut(filepath.ToSlash(arg), "/")
	if _, err := os.Lstat(first); err == nil {
		return true
	}
	if !isGlob(first) {
		return false
	}
	found, _ := doublestar.Glob(os.DirFS("."), first) // a malformed glob finds nothing
	return len(found) > 0
}

func isGlob(name string) bool { return strings.ContainsAny(name, "*?[{") }

func notInName(r rune) bool { return r == '/' || r == ':' || unicode.IsControl(r) }

func checkName(name string) error {
	if name == "" || strings.ContainsFunc(name, notInName) {
		return errors.New("a source's name cannot be empty, or have a slash, a colon or a control character")
	}
	return nil
}

func bucketName(address string) string { return stemOf(globBase(strings.TrimPrefix(address, "s3://"))) }

// localName names a path or a glob.
func localName(address string) string {
	if _, err := os.Lstat(address); err != nil {
		address = globBase(filepath.ToSlash(address))
	}
	return pathName(address)
}

func pathName(address string) string {
	if dir := path.Dir(filepath.ToSlash(address)); dir == "/dev/fd" || dir == "/proc/self/fd" {
		return "pipe" // the shell picks the number
	}
	if abs, err := filepath.Abs(address); err == nil {
		address = abs
	}
	return stemOf(filepath.ToSlash(address))
}

// stemOf returns the last name in a path, without the extensions that tell its format.
func stemOf(name string) string {
	name = strings.Trim(path.Base(name), "/")
	stem := uncompressed(name)
	if ext := path.Ext(stem); formatOf(stem) != nil || isSQLiteName(stem) || strings.EqualFold(ext, ".txt") {
		stem = strings.TrimSuffix(stem, ext)
	}
	return cmp.Or(stem, name)
}

// globBase returns the folder in which a glob starts, or a plain path as it is.
func globBase(name string) string {
	if i := strings.IndexAny(name, "*?[{"); i >= 0 {
		return path.Dir(name[:i])
	}
	return name
}

// databaseName takes nothing from a URL so malformed that its path might be part
// of a password.
func databaseName(address string) string {
	scheme, rest, _ := strings.Cut(address, "://")
	rest, query, _ := strings.Cut(rest, "?")
	_, name, _ := strings.Cut(rest, "/")
	name, err := url.PathUnescape(name)
	if err != nil || strings.Contains(name+query, "@") {
		return scheme
	}
	parameters, _ := url.ParseQuery(query) // the source reports what is malformed
	return cmp.Or(parameters.Get("dbname"), name, scheme)
}
