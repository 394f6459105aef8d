package record

import (
	"bytes"
	"errors"
	"fmt"
	"strings"
	"time"
)

// compileLayout returns the canonical spelling of a layout: strftime's, with only
// the directives %Y %y %m %b %d %a %H %M %S %f %p and %z.
func compileLayout(layout string, tag Tag) (canonical string, err error) {
	if strings.Contains(layout, "%") {
		canonical, err = fromStrftime(layout)
	} else {
		canonical, err = fromPattern(layout)
	}
	if err != nil {
		return "", err
	}
	// Seconds take a fraction anyway, and exports leave out one that is zero.
	canonical = strings.Replace(canonical, "%S.%f", "%S", 1)
	if strings.Contains(canonical, "%I") && !strings.Contains(canonical, "%p") {
		return "", errors.New("a 12-hour clock needs AM or %p")
	}
	canonical = strings.ReplaceAll(canonical, "%I", "%H")
	return canonical, checkLayout(canonical, tag)
}

func fromStrftime(layout string) (string, error) {
	var b strings.Builder
	for {
		literal, rest, found := strings.Cut(layout, "%")
		b.WriteString(literal)
		if !found {
			return b.String(), nil
		}
		// Padding is never demanded, so its flags mean nothing.
		rest = strings.TrimLeft(rest, "-_0:#")
		if rest == "" {
			return "", errors.New("the layout ends within a directive")
		}
		switch c := rest[0]; c {
		case 'Y', 'y', 'm', 'b', 'd', 'a', 'H', 'I', 'M', 'S', 'f', 'p', 'z':
			b.WriteString("%" + string(c))
		case 'B', 'h':
			b.WriteString("%b")
		case 'e':
			b.WriteString("%d")
		case 'A':
			b.WriteString("%a")
		case 'Z':
			b.WriteString("%z")
		case 'F':
			b.WriteString("%Y-%m-%d")
		case 'T':
			b.WriteString("%H:%M:%S")
		default:
			return "", fmt.Errorf("the directive %q is not supported", "%"+rest[:1])
		}
		layout = rest[1:]
	}
}

// fromPattern translates the letters that SQL, Java and spreadsheets use. They
// disagree on case, so a letter's meaning comes from what precedes it.
func fromPattern(layout string) (string, error) {
	var b strings.Builder
	previous := ""
	for layout != "" {
		switch c := lowerASCII(layout[0]); {
		case c == '\'' || c == '"':
			literal, rest, closed := strings.Cut(layout[1:], layout[:1])
			if !closed {
				return "", errors.New("a quote in the layout is not closed")
			}
			b.WriteString(literal)
			layout = rest
		case c < 'a' || c > 'z' || c == 't' && !hasWord(layout, "tt") && !hasWord(layout, "tz"):
			b.WriteByte(layout[0])
			layout = layout[1:]
		default:
			directive, n := patternField(layout, previous)
			if directive == "" {
				return "", fmt.Errorf("%q means nothing in a layout: write one like DD/MM/YYYY HH:mm:ss or %%d/%%m/%%Y", layout[:n])
			}
			b.WriteString(directive)
			previous, layout = directive, layout[n:]
		}
	}
	return b.String(), nil
}

func hasWord(s, word string) bool { return len(s) >= len(word) && isWord([]byte(s[:len(word)]), word) }

// patternField returns the directive for the letters that start layout, if they
// have one, and their number.
func patternField(layout, previous string) (string, int) {
	for _, named := range [...][2]string{
		{"month", "%b"}, {"mon", "%b"}, {"mi", "%M"}, {"day", "%a"}, {"dy", "%a"}, {"hh24", "%H"}, {"hh12", "%I"},
		{"am/pm", "%p"}, {"am", "%p"}, {"pm", "%p"}, {"tt", "%p"}, {"tz", "%z"}, {"of", "%z"},
	} {
		// In MDYYYY, DY is a day and the start of a year.
		if hasWord(layout, named[0]) && !hasWord(layout, "dyy") {
			return named[1], len(named[0])
		}
	}
	c, n := lowerASCII(layout[0]), 1
	for n < len(layout) && lowerASCII(layout[n]) == c {
		n++
	}
	switch {
	case c == 'y' && n == 4:
		return "%Y", n
	case c == 'y' && n == 2:
		return "%y", n
	case c == 'm' && n > 2:
		return "%b", n
	case c == 'm' && (previous == "%H" || previous == "%I"):
		return "%M", n
	case c == 'm':
		return "%m", n
	case c == 'd' && n <= 2:
		return "%d", n
	case c == 'e':
		return "%a", n
	case c == 'h' && n <= 2:
		return "%H", n
	case c == 'f', c == 's' && previous == "%S":
		return "%f", n
	case c == 's' && n <= 2:
		return "%S", n
	case c == 'a':
		return "%p", n
	case c == 'z', c == 'x':
		return "%z", n
	}
	return "", n
}

// checkLayout checks that a canonical layout has each part that tag needs, once.
func checkLayout(layout string, tag Tag) error {
	has := func(directive string) bool { return strings.Contains(layout, directive) }
	dated := tag != Time
	for _, part := range [...]struct {
		name, directives string
		needed, allowed  bool
	}{
		{"year", "Yy", dated, dated},
		{"month", "mb", dated, dated},
		{"day", "d", dated, dated},
		{"hour", "H", !dated || has("%M") || has("%p"), true},
		{"minute", "M", has("%S"), true},
		{"second", "S", has("%f"), true},
		{"fraction", "f", false, true},
		{"time zone", "z", tag == Instant, tag == Instant},
	} {
		n := 0
		for _, c := range part.directives {
			n += strings.Count(layout, "%"+string(c))
		}
		switch {
		case n > 1:
			return fmt.Errorf("the layout has the %s twice", part.name)
		case n == 0 && part.needed:
			return fmt.Errorf("the layout has no %s", part.name)
		case n == 1 && !part.allowed:
			return fmt.Errorf("a %v has no %s", tag, part.name)
		}
	}
	return nil
}

// layout reads a moment in a canonical layout.
func (s *momentScanner) layout(layout string) {
	var am, pm bool
	for i := 0; i < len(layout); i++ {
		switch c := layout[i]; {
		case c == ' ':
			s.require(s.accept(' '))
			s.rest = bytes.TrimLeft(s.rest, " ")
			i += len(layout[i+1:]) - len(strings.TrimLeft(layout[i+1:], " "))
		case c != '%':
			s.require(s.accept(lowerASCII(c)))
		case layout[i+1] == 'p':
			am = s.acceptWord("am")
			pm = !am && s.acceptWord("pm")
			s.require(am || pm)
			i++
		default:
			// Between numbers that touch, a short one could be read two ways.
			least := 1
			if isNumberDirective(layout[max(i-2, 0):i]) || isNumberDirective(layout[i+2:]) {
				least = 2
			}
			s.directive(layout[i+1], least, layout[i+2:])
			i++
		}
	}
	if am || pm {
		s.require(s.hour >= 1 && s.hour <= 12)
		s.hour %= 12
		if pm {
			s.hour += 12
		}
	}
}

func isNumberDirective(layout string) bool {
	return len(layout) >= 2 && layout[0] == '%' && strings.IndexByte("YymdHMSf", layout[1]) >= 0
}

func (s *momentScanner) directive(c byte, least int, next string) {
	switch c {
	case 'Y':
		s.year = s.digits(4, 4)
	case 'y':
		s.year = 1969 + (s.digits(2, 2)+31)%100 // as POSIX has it
	case 'm':
		s.month = s.digits(least, 2)
	case 'b':
		s.month = 1 + s.name(12, func(i int) string { return time.Month(i + 1).String() })
	case 'd':
		s.day = s.digits(least, 2)
	case 'a':
		s.name(7, func(i int) string { return time.Weekday(i).String() })
	case 'H':
		s.hour = s.digits(least, 2)
	case 'M':
		s.minute = s.digits(2, 2)
	case 'S':
		s.second = s.digits(2, 2)
		if !strings.HasPrefix(next, ".") && !strings.Contains(next, "%f") && s.accept('.') {
			s.fraction()
		}
	case 'f':
		s.fraction()
	case 'z':
		s.zone()
		s.require(s.zoned)
	}
}

// name reads one of n English names, whole or in three letters, and returns which.
func (s *momentScanner) name(n int, nth func(int) string) int {
	for i := range n {
		name := nth(i)
		if len(s.rest) >= 3 && lowerASCII(s.rest[0]) == lowerASCII(name[0]) && isWord(s.rest[1:3], name[1:3]) {
			s.rest = s.rest[3:]
			s.acceptWord(name[3:])
			return i
		}
	}
	s.failed = true
	return 0
}
