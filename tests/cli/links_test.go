package cli

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/pipewhy/pwhist/tests/expect"
)

var (
	fencedBlock  = regexp.MustCompile("(?ms)^ *```.*?^ *```$")
	markdownLink = regexp.MustCompile(`\]\(([^)\s]+)\)`)
	// A comment, a message or a script names a page by its path from the root.
	namedPage = regexp.MustCompile(`\bdocs/[\w/-]+\.md(#[\w-]+)?`)
)

// anchors returns those that GitHub makes of a page's headings.
func anchors(page string) (names []string) {
	dropped := regexp.MustCompile(`[^\pL\pN_ -]`)
	prose := fencedBlock.ReplaceAllString(page, "")
	for _, found := range regexp.MustCompile(`(?m)^#+ (.*)$`).FindAllStringSubmatch(prose, -1) {
		words := dropped.ReplaceAllString(strings.ToLower(found[1]), "")
		names = append(names, strings.ReplaceAll(words, " ", "-"))
	}
	return names
}

// linksOf returns what a file points at, as paths from the root.
func linksOf(file, text string) (targets []string) {
	if path.Ext(file) != ".md" {
		return namedPage.FindAllString(text, -1)
	}
	for _, found := range markdownLink.FindAllStringSubmatch(fencedBlock.ReplaceAllString(text, ""), -1) {
		switch link := found[1]; {
		case strings.Contains(link, "://"):
		case strings.HasPrefix(link, "#"):
			targets = append(targets, file+link)
		default:
			targets = append(targets, path.Join(path.Dir(file), link))
		}
	}
	return targets
}

func TestLinksLeadToPagesAndHeadings(t *testing.T) {
	t.Parallel()
	root := os.DirFS(repository)
	read := func(file string) string { return string(expect.Must(fs.ReadFile(root, file))) }
	var files []string
	expect.NoError(t, fs.WalkDir(root, ".", func(file string, d fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case d.IsDir() && slices.Contains([]string{".git", "dist", "testdata", "fixtures"}, d.Name()):
			return fs.SkipDir
		case slices.Contains([]string{".md", ".go", ".sh", ".py", ".yml", ".yaml"}, path.Ext(file)):
			files = append(files, file)
		}
		return nil
	}))
	linked := map[string]bool{}
	for _, file := range files {
		for _, link := range linksOf(file, read(file)) {
			target, anchor, _ := strings.Cut(link, "#")
			if path.Ext(file) == ".md" && target != file {
				linked[target] = true
			}
			if _, err := fs.Stat(root, target); err != nil {
				t.Errorf("%s points at %s, which is not there", file, target)
			} else if anchor != "" && !slices.Contains(anchors(read(target)), anchor) {
				t.Errorf("%s points at %s, which is no heading", file, link)
			}
		}
	}
	for _, file := range files {
		if strings.HasPrefix(file, "docs/") && path.Ext(file) == ".md" && !linked[file] {
			t.Errorf("no page leads to %s", file)
		}
	}
}
