package job

import (
	"regexp"
	"slices"
	"strings"
)

var passwordParameter = regexp.MustCompile(`(?i)[?&][a-z_]*(?:password|passwd|pwd|secret|token|signature)=([^&]*)`)

// A span is a range of bytes in a location.
type span struct{ start, end int }

// passwords finds what could be a password, in order and without overlap. In a
// malformed URL it takes too much rather than too little.
func passwords(location string) []span {
	scheme, rest, isURL := strings.Cut(location, "://")
	switch bucket, _, _ := strings.Cut(rest, "/"); {
	case !isURL && connectionString.MatchString(location):
		return []span{{0, len(location)}}
	case !isURL, strings.EqualFold(scheme, "file"), strings.EqualFold(scheme, "sqlite"),
		strings.EqualFold(scheme, "s3") && !strings.Contains(bucket, ":"):
		return nil
	}
	var found []span
	start := len(location) - len(rest)
	if colon, at := strings.IndexByte(rest, ':'), strings.LastIndexByte(rest, '@'); colon >= 0 && colon < at {
		found = append(found, span{start + colon + 1, start + at})
	}
	for _, m := range passwordParameter.FindAllStringSubmatchIndex(location, -1) {
		found = append(found, span{m[2], m[3]})
	}
	slices.SortFunc(found, func(a, b span) int { return a.start - b.start })
	var merged []span
	for _, s := range found {
		if last := len(merged) - 1; last >= 0 && s.start <= merged[last].end {
			merged[last].end = max(merged[last].end, s.end)
		} else if s.start < s.end {
			merged = append(merged, s)
		}
	}
	return merged
}

// hasPassword reports whether location spells any part of a password.
func hasPassword(location string, expand bool) bool {
	return slices.ContainsFunc(passwords(location), func(s span) bool {
		return !expand || variablePattern.ReplaceAllString(location[s.start:s.end], "") != ""
	})
}

// replacePasswords puts what with returns in the place of each password.
func replacePasswords(location string, with func() string) string {
	var b strings.Builder
	done := 0
	for _, s := range passwords(location) {
		b.WriteString(location[done:s.start] + with())
		done = s.end
	}
	return b.String() + location[done:]
}

func redact(location string) string {
	return replacePasswords(location, func() string { return "xxxxx" })
}

// Redacted returns the location with xxxxx for any password, and its variables unexpanded.
func (s Source) Redacted() string { return redact(s.Location) }
