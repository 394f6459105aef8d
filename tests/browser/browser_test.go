package browser

import (
	"context"
	"fmt"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/chromedp/cdproto/emulation"
	"github.com/chromedp/cdproto/log"
	"github.com/chromedp/cdproto/network"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/chromedp"
)

// width is that of the window, in pixels.
const width = 1240

// programs is the folder of pwhist and shop.
var programs string

func TestMain(m *testing.M) {
	dir, err := os.MkdirTemp("", "pwhist-browser")
	if err != nil {
		panic(err)
	}
	programs = dir
	code := m.Run()
	_ = os.RemoveAll(dir) // the results stand either way
	os.Exit(code)
}

var build = sync.OnceValues(func() ([]byte, error) {
	return exec.Command("go", "build", "-ldflags=-s -w", "-o", programs, "../../cmd/pwhist", "../../docs/examples/shop").CombinedOutput()
})

// A desk is a folder in which commands run.
type desk struct {
	*testing.T
	dir string
}

func newDesk(t *testing.T) desk {
	t.Helper()
	if out, err := build(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
	return desk{t, t.TempDir()}
}

// run runs a program that must exit with a code, and returns what it printed.
func (d desk) run(code int, program string, args ...string) string {
	d.Helper()
	cmd := exec.Command(filepath.Join(programs, program), args...)
	cmd.Dir, cmd.Env = d.dir, append(os.Environ(), "PWHIST_STORE=")
	out, err := cmd.CombinedOutput()
	if cmd.ProcessState.ExitCode() != code {
		d.Fatalf("%s %q: %v, want exit %d\n%s", program, args, err, code, out)
	}
	return string(out)
}

func (d desk) write(name, text string) {
	d.Helper()
	if err := os.WriteFile(filepath.Join(d.dir, name), []byte(text), 0o600); err != nil {
		d.Fatal(err)
	}
}

// A tab shows one report, and fails its test on any request or console message.
type tab struct {
	*testing.T
	ctx context.Context

	mu                 sync.Mutex
	requests, messages []string
}

func startBrowser(t *testing.T) context.Context {
	t.Helper()
	var path string
	for _, name := range []string{"chromium", "chromium-browser", "google-chrome"} {
		path, _ = exec.LookPath(name)
		if path != "" {
			break
		}
	}
	if path == "" {
		t.Skip("chromium is not installed")
	}
	opts := slices.Concat(chromedp.DefaultExecAllocatorOptions[:], []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.DisableGPU, chromedp.StartTimeout(time.Minute), chromedp.Flag("hide-scrollbars", true),
		chromedp.Flag("disable-lcd-text", true),
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0),
	})
	ctx, stop := context.WithTimeout(context.Background(), 3*time.Minute)
	ctx, release := chromedp.NewExecAllocator(ctx, opts...)
	ctx, cancel := chromedp.NewContext(ctx)
	t.Cleanup(func() { cancel(); release(); stop() })
	return ctx
}

// open writes a report and loads it.
func (d desk) open(args ...string) *tab {
	d.Helper()
	d.run(0, "pwhist", append([]string{"report", "--output", "report.html"}, args...)...)
	address := (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(d.dir), "/") + "/report.html"}).String()
	p := &tab{T: d.T, ctx: startBrowser(d.T)}
	p.must(chromedp.Listen(p.ctx, p.note))
	p.media("screen", "light")
	p.do(chromedp.EmulateViewport(width, 900), chromedp.Navigate(address))
	d.Cleanup(func() {
		requests, messages := p.noted()
		if !slices.Equal(slices.Compact(requests), []string{address}) || len(messages) > 0 {
			d.Errorf("requests %q and console messages %q, want only the file itself", requests, messages)
		}
	})
	return p
}

func (p *tab) note(event any) {
	p.mu.Lock()
	defer p.mu.Unlock()
	switch e := event.(type) {
	case *network.EventRequestWillBeSent:
		p.requests = append(p.requests, e.Request.URL)
	case *log.EventEntryAdded:
		p.messages = append(p.messages, e.Entry.Text)
	case *runtime.EventExceptionThrown:
		p.messages = append(p.messages, fmt.Sprintf("%+v", e.ExceptionDetails.Exception))
	case *runtime.EventConsoleAPICalled:
		p.messages = append(p.messages, "console."+string(e.Type))
	}
}

// noted returns what has been seen, and forgets the messages.
func (p *tab) noted() (requests, messages []string) {
	p.mu.Lock()
	defer p.mu.Unlock()
	messages, p.messages = p.messages, nil
	return slices.Clone(p.requests), messages
}

func (p *tab) must(err error) {
	p.Helper()
	if err != nil {
		p.Fatal(err)
	}
}

func (p *tab) do(steps ...chromedp.Action[chromedp.Void]) {
	p.Helper()
	p.must(chromedp.Do(p.ctx, steps...))
}

func (p *tab) media(kind, scheme string) {
	p.Helper()
	_, err := chromedp.Call(p.ctx, emulation.SetEmulatedMedia, emulation.SetEmulatedMediaParams{
		Media: kind, Features: []*emulation.MediaFeature{{Name: "prefers-color-scheme", Value: scheme}},
	})
	p.must(err)
}

func eval[T any](p *tab, script string) T {
	p.Helper()
	value, err := chromedp.Run(p.ctx, chromedp.Evaluate[T](script, chromedp.EvalAwaitPromise))
	p.must(err)
	return value
}

func expect[T any](p *tab, script string, want T) {
	p.Helper()
	if got := eval[T](p, script); !reflect.DeepEqual(got, want) {
		p.Errorf("%s\n got %#v\nwant %#v", script, got, want)
	}
}

// texts is a script for the text of each visible element that a selector finds.
func texts(selector string) string {
	return fmt.Sprintf(`[...document.querySelectorAll(%q)].filter(e => e.checkVisibility()).map(e => e.textContent.replace(/\s+/g, " ").trim())`, selector)
}

func (p *tab) shows(selector string, want ...string) {
	p.Helper()
	expect(p, texts(selector), append([]string{}, want...))
}

func (p *tab) mentions(selector string, wants ...string) {
	p.Helper()
	text := strings.Join(eval[[]string](p, texts(selector)), "\n")
	for _, want := range wants {
		if !strings.Contains(text, want) {
			p.Errorf("%s lacks %q:\n%s", selector, want, text)
		}
	}
}

// search types over what the search box holds.
func (p *tab) search(words string) {
	p.Helper()
	eval[bool](p, `document.getElementById("search").select(), true`)
	p.do(chromedp.SendKeys(chromedp.CSS("#search"), "\b"+words))
}
