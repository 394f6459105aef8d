package database

import (
	"errors"
	"strings"
)

// A Dialect is a database's way to write names, strings and comments.
type Dialect uint8

// The dialects, with standard_conforming_strings on and an empty sql_mode.
const (
	Postgres Dialect = iota
	MySQL
	SQLite
)

// Quote returns the names as quoted identifiers, joined by commas.
func (d Dialect) Quote(names ...string) string {
	mark := `"`
	if d == MySQL {
		mark = "`"
	}
	quoted := make([]string, len(names))
	for i, name := range names {
		quoted[i] = mark + strings.ReplaceAll(name, mark, mark+mark) + mark
	}
	return strings.Join(quoted, ", ")
}

// Enclose puts SQL in parentheses, out of reach of a comment that ends it.
func Enclose(sql string) string { return "(" + sql + "\n)" }

var (
	errStatements  = errors.New("must be one statement, but more follows a semicolon")
	errParentheses = errors.New("has unbalanced parentheses")
	errUnclosed    = errors.New("has a quote or a comment that is not closed")
)

// check makes sure that sql cannot break out of parentheses. It returns it
// without a final semicolon, and whether it has an ORDER BY of its own.
func (d Dialect) check(sql string) (body string, sorted bool, err error) {
	if strings.ContainsRune(sql, 0) {
		return "", false, errors.New("contains a NUL character")
	}
	body = sql
	depth, ended, previous := 0, false, ""
	for rest := sql; rest != ""; {
		n, blank, err := d.token(rest)
		if err != nil {
			return "", false, err
		}
		token := rest[:n]
		switch {
		case blank:
		case token == ";":
			if !ended {
				body, ended = sql[:len(sql)-len(rest)], true
			}
		case ended:
			return "", false, errStatements
		default:
			switch token {
			case "(":
				depth++
			case ")":
				depth--
			}
			if depth < 0 {
				return "", false, errParentheses
			}
			sorted = sorted || depth == 0 && strings.EqualFold(previous, "order") && strings.EqualFold(token, "by")
			previous = token
		}
		rest = rest[n:]
	}
	switch {
	case depth != 0:
		return "", false, errParentheses
	case previous == "":
		return "", false, errors.New("is empty")
	}
	return body, sorted, nil
}

// token returns the length of the token that starts s, and whether it is space
// or a comment.
func (d Dialect) token(s string) (n int, blank bool, err error) {
	switch c := s[0]; {
	case c <= ' ':
		return 1, true, nil
	case d.startsLineComment(s):
		ends := "\n"
		if d == Postgres {
			ends = "\r\n"
		}
		return strings.IndexAny(s+"\n", ends), true, nil
	case strings.HasPrefix(s, "/*"):
		n, err = d.blockComment(s)
		return n, true, err
	case c == '\'' || c == '"':
		n, err = quoted(s, 0, d == MySQL)
	case c == '`' && d != Postgres:
		n, err = quoted(s, 0, false)
	case c == '[' && d == SQLite:
		n, err = through(s, 1, "]")
	case d == Postgres && (strings.HasPrefix(s, "e'") || strings.HasPrefix(s, "E'")):
		n, err = quoted(s, 1, true)
	case d == Postgres && c == '$':
		n, err = dollarQuoted(s)
	case d == SQLite && strings.IndexByte("$@:#", c) >= 0:
		// Within a parameter's name, SQLite gives quotes and parentheses no meaning.
		err = errors.New("cannot have parameters")
	default:
		n = max(1, wordLength(s))
	}
	return n, false, err
}

func (d Dialect) startsLineComment(s string) bool {
	if d == MySQL {
		return s[0] == '#' || strings.HasPrefix(s, "--") && (len(s) == 2 || s[2] <= ' ' || s[2] == 0x7f)
	}
	return strings.HasPrefix(s, "--")
}

func (d Dialect) blockComment(s string) (int, error) {
	if d == MySQL && (strings.HasPrefix(s, "/*!") || strings.HasPrefix(s, "/*M!")) {
		return 0, errors.New("cannot have a comment that the server executes")
	}
	if d != Postgres {
		return through(s, 2, "*/")
	}
	for i, depth := 2, 1; i+2 <= len(s); i++ {
		switch s[i : i+2] {
		case "/*":
			i, depth = i+1, depth+1
		case "*/":
			i, depth = i+1, depth-1
			if depth == 0 {
				return i + 1, nil
			}
		}
	}
	return 0, errUnclosed
}

// quoted returns the end of the string or name whose opening quote is s[open].
func quoted(s string, open int, backslashes bool) (int, error) {
	for i := open + 1; i < len(s); i++ {
		switch {
		case s[i] == '\\' && backslashes:
			i++
		case s[i] != s[open]:
		case i+1 < len(s) && s[i+1] == s[open]:
			i++
		default:
			return i + 1, nil
		}
	}
	return 0, errUnclosed
}

func dollarQuoted(s string) (int, error) {
	tag, _, closed := strings.Cut(s[1:], "$")
	if !closed || wordLength(tag) != len(tag) || tag != "" && tag[0]-'0' < 10 {
		return 1, nil
	}
	return through(s, len(tag)+2, "$"+tag+"$")
}

// through returns the end of the first closing mark in s from start on.
func through(s string, start int, mark string) (int, error) {
	i := strings.Index(s[start:], mark)
	if i < 0 {
		return 0, errUnclosed
	}
	return start + i + len(mark), nil
}

func wordLength(s string) int {
	for i := range len(s) {
		if c := s[i]; c < 0x80 && c|0x20-'a' >= 26 && c-'0' >= 10 && c != '_' && c != '$' {
			return i
		}
	}
	return len(s)
}

// Sorted reports whether a query in any of the dialects has its own ORDER BY.
func Sorted(query string) bool {
	for _, d := range []Dialect{Postgres, MySQL, SQLite} {
		if _, sorted, err := d.check(query); err == nil {
			return sorted
		}
	}
	return false
}
