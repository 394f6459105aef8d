package files

import (
	"context"
	"path"
	"slices"
	"strings"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/pipewhy/pwhist/history/source"
)

const globSyntax = "*?[{"

// splitGlob cuts target before its first name that has glob syntax and does not
// exist as it is written. With an error, it takes that name for a glob.
func splitGlob(ctx context.Context, fsys FS, target string) (base, glob string, err error) {
	start := 0
	for name := range strings.SplitSeq(target, "/") {
		literal := !strings.ContainsAny(name, globSyntax)
		if !literal {
			_, literal, err = lookFor(ctx, fsys, target[:start+len(name)])
		}
		switch {
		case literal:
			start += len(name) + 1
		case start == 0:
			return ".", target, err
		default:
			return target[:start], strings.TrimRight(target[start:], "/"), err
		}
	}
	return target, "", nil
}

// A filter selects among the paths below a directory. Each pattern is matched
// against a whole relative path, and selects all that is below a match too.
type filter struct {
	glob             string
	include, exclude []string
}

func newFilter(glob string, o *Options) (filter, error) {
	for _, p := range slices.Concat([]string{glob}, o.Include, o.Exclude) {
		if !doublestar.ValidatePattern(p) {
			return filter{}, source.Refuse("%q is not a valid pattern: a bracket or brace is not closed", p)
		}
	}
	return filter{glob: glob, include: anchor(o.Include), exclude: anchor(o.Exclude)}, nil
}

// anchor rewrites patterns so that one without a slash matches at any depth.
func anchor(patterns []string) []string {
	anchored := make([]string, len(patterns))
	for i, p := range patterns {
		p = strings.TrimRight(p, "/")
		if !strings.Contains(p, "/") {
			p = "**/" + p
		}
		anchored[i] = strings.TrimPrefix(strings.TrimPrefix(p, "./"), "/")
	}
	return anchored
}

// selects reports whether the file at rel is asked for.
func (f filter) selects(rel string) bool { return f.admits(rel, covers) }

// enters reports whether the folder at rel could hold a file that is asked for.
func (f filter) enters(rel string) bool { return f.admits(rel, leadsInto) }

func (f filter) admits(rel string, match func(pattern, rel string) bool) bool {
	return (f.glob == "" || match(f.glob, rel)) &&
		(len(f.include) == 0 || slices.ContainsFunc(f.include, func(p string) bool { return match(p, rel) })) &&
		!slices.ContainsFunc(f.exclude, func(p string) bool { return covers(p, rel) })
}

// deep reports whether the glob reaches every depth below the folder at rel.
func (f filter) deep(rel string) bool {
	return f.glob == "" || strings.HasPrefix(f.glob, "**") || covers(f.glob, rel)
}

// asksFor reports whether a pattern spells out the dot of a hidden name.
func (f filter) asksFor(hidden string) bool {
	for _, p := range append([]string{f.glob}, f.include...) {
		for part := range strings.SplitSeq(p, "/") {
			if strings.HasPrefix(part, ".") && doublestar.MatchUnvalidated(part, hidden) {
				return true
			}
		}
	}
	return false
}

// covers reports whether pattern matches rel or a folder above it.
func covers(pattern, rel string) bool {
	for ; rel != "." && rel != "/"; rel = path.Dir(rel) {
		if doublestar.MatchUnvalidated(pattern, rel) {
			return true
		}
	}
	return false
}

// leadsInto reports whether pattern could cover something below dir.
func leadsInto(pattern, dir string) bool {
	parts := strings.Split(pattern, "/")
	for i, name := range strings.Split(dir, "/") {
		// A part is not valid alone where braces span a slash.
		if i == len(parts) || strings.Contains(parts[i], "**") || !doublestar.ValidatePattern(parts[i]) {
			return true
		}
		if !doublestar.MatchUnvalidated(parts[i], name) {
			return false
		}
	}
	return true
}
