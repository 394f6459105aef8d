//go:build unix

package distributed

import (
	"bytes"
	"context"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"
	"go.temporal.io/api/enums/v1"
	"go.temporal.io/sdk/client"
	sdklog "go.temporal.io/sdk/log"

	"github.com/pipewhy/pwhist/history"
	"github.com/pipewhy/pwhist/history/source/s3"
	"github.com/pipewhy/pwhist/history/temporal"
	"github.com/pipewhy/pwhist/tests/expect"
	"github.com/pipewhy/pwhist/tests/servers"
)

var (
	temporalServer = servers.Shared[*servers.Temporal]{Start: servers.StartTemporal}
	minioServer    = servers.Shared[*servers.S3]{Start: servers.StartMinIO}
	postgresServer = servers.Shared[*servers.Postgres]{Start: servers.StartPostgres}
	program        = servers.Shared[binary]{Start: build}
)

func TestMain(m *testing.M) {
	defer temporalServer.Stop()
	defer minioServer.Stop()
	defer postgresServer.Stop()
	defer program.Stop()
	m.Run()
}

// A binary is the path of pwhist-worker, alone in a folder.
type binary string

func (b binary) Stop() { _ = os.RemoveAll(filepath.Dir(string(b))) }

func build() (binary, error) {
	dir, err := os.MkdirTemp("", "pwhist-worker-")
	if err != nil {
		return "", err
	}
	b := binary(filepath.Join(dir, "pwhist-worker"))
	if out, err := exec.Command("go", "build", "-ldflags=-s -w", "-o", string(b), "../../cmd/pwhist-worker").CombinedOutput(); err != nil {
		b.Stop()
		return "", fmt.Errorf("%w\n%s", err, out)
	}
	return b, nil
}

// Whatever the tests put in a key or a cell has one of the first two in it.
const (
	keyMark    = "KEYMARK"
	cellMark   = "CELLMARK"
	maskSecret = "mask-secret-0123456789"
	// patience only ends a test that would hang.
	patience = 2 * time.Minute
)

// A fleet is three workers on a queue of their own. The first has the store.
type fleet struct {
	t                  *testing.T
	dir, queue, bucket string
	minio              *servers.S3
	client             client.Client
	store              *history.Store
	env                []string
	workers            []*process
	// intercept sees each request of a worker to S3, and can delay or deny it.
	intercept atomic.Pointer[func(*http.Request) (allow bool)]
}

// newFleet starts the workers. BUCKET in the configuration stands for the fleet's own.
func newFleet(t *testing.T, config string, env ...string) *fleet {
	t.Helper()
	server := temporalServer.Get(t)
	f := &fleet{t: t, dir: t.TempDir(), queue: "fleet-" + rand.Text()[:8], minio: minioServer.Get(t)}
	f.bucket = f.minio.Bucket(t)
	expect.NoError(t, os.WriteFile(filepath.Join(f.dir, "pwhist.yaml"), []byte(strings.ReplaceAll(config, "BUCKET", f.bucket)), 0o600))

	target, err := url.Parse(f.minio.Endpoint)
	expect.NoError(t, err)
	forward := httputil.NewSingleHostReverseProxy(target)
	forward.ErrorLog = slog.NewLogLogger(slog.DiscardHandler, slog.LevelError)
	proxy := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if allow := f.intercept.Load(); allow != nil && !(*allow)(r) {
			w.WriteHeader(http.StatusForbidden)
			return
		}
		forward.ServeHTTP(w, r)
	}))
	t.Cleanup(proxy.Close)
	f.env = slices.Concat(server.Env(), f.minio.Env(), env, []string{
		"AWS_ENDPOINT_URL_S3=" + proxy.URL, "PWHIST_MASK_SECRET=" + maskSecret, "HOME=" + f.dir,
	})

	f.client, err = client.Dial(client.Options{HostPort: server.Address, Logger: sdklog.NewStructuredLogger(slog.New(slog.DiscardHandler))})
	expect.NoError(t, err)
	t.Cleanup(f.client.Close)
	f.store = openStore(t, filepath.Join(f.dir, "fleet.db"))
	f.workers = []*process{f.spawn("run", "--store", "fleet.db"), f.spawn("run"), f.spawn("run")}
	eventually(t, "three workers poll", func() bool {
		queue, err := f.client.DescribeTaskQueue(t.Context(), temporal.PartQueue(f.queue), enums.TASK_QUEUE_TYPE_ACTIVITY)
		return err == nil && len(queue.GetPollers()) == 3
	})
	return f
}

func openStore(t testing.TB, path string) *history.Store {
	t.Helper()
	store, err := history.Open(path, history.Options{})
	expect.NoError(t, err)
	t.Cleanup(func() { expect.NoError(t, store.Close()) })
	return store
}

func (f *fleet) onS3(allow func(*http.Request) bool) { f.intercept.Store(&allow) }

func readsSource(r *http.Request) bool {
	return r.Method == http.MethodGet && strings.Contains(r.URL.Path, "/data/")
}

func (f *fleet) put(name, text string) { f.minio.Put(f.t, f.bucket, "data/"+name, []byte(text)) }

func (f *fleet) partsAt() string { return "s3://" + f.bucket + "/parts/" }

// direct reaches MinIO without the proxy.
func (f *fleet) direct() s3.Config {
	return s3.Config{
		Endpoint: f.minio.Endpoint, Region: f.minio.Region,
		Credentials: s3.Credentials{AccessKeyID: f.minio.AccessKeyID, SecretAccessKey: f.minio.SecretKey},
	}
}

type process struct {
	*exec.Cmd
	stdout, stderr output
	// exit waits for the exit code.
	exit func() int
}

type output struct {
	mu   sync.Mutex
	text bytes.Buffer
}

func (o *output) Write(p []byte) (int, error) {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.Write(p)
}

func (o *output) String() string {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.text.String()
}

// spawn runs pwhist-worker with none of the test's own environment.
func (f *fleet) spawn(args ...string) *process {
	f.t.Helper()
	path := string(program.Get(f.t))
	ctx, kill := context.WithTimeout(context.Background(), patience)
	p := &process{Cmd: exec.CommandContext(ctx, path, append(args, "--task-queue", f.queue)...)}
	p.Dir, p.Env, p.Stdout, p.Stderr = f.dir, f.env, &p.stdout, &p.stderr
	p.exit = sync.OnceValue(func() int {
		_ = p.Wait() // the code says it all
		return p.ProcessState.ExitCode()
	})
	expect.NoError(f.t, p.Start())
	f.t.Cleanup(func() {
		kill()
		p.exit()
		if f.t.Failed() {
			f.t.Logf("%d %v:\n%s%s", p.Process.Pid, args, &p.stdout, &p.stderr)
		}
	})
	return p
}

func (f *fleet) begin(args ...string) *process {
	return f.spawn(append([]string{"start", "--parts-at", f.partsAt(), "--format", "json", "--heartbeat", "5s"}, args...)...)
}

// verdict waits for a run that is to end with one.
func (f *fleet) verdict(p *process, exit int) (v temporal.Verdict) {
	f.t.Helper()
	if got := p.exit(); got != exit {
		f.t.Fatalf("exit code %d, want %d", got, exit)
	}
	expect.NoError(f.t, json.Unmarshal([]byte(p.stdout.String()), &v))
	schema := expect.Must(jsonschema.NewCompiler().Compile("../../docs/schema/pwhist.schema.json#/$defs/verdict"))
	document := expect.Must(jsonschema.UnmarshalJSON(strings.NewReader(p.stdout.String())))
	expect.NoError(f.t, schema.Validate(document))
	return v
}

// refusal waits for a run that is to store nothing under id.
func (f *fleet) refusal(id, want string, args ...string) {
	f.t.Helper()
	p := f.begin(append(args, "--id", id)...)
	if p.exit() != 2 || !strings.Contains(p.stderr.String(), want) {
		f.t.Fatalf("%s: exit code %d, want 2 and %q", id, p.exit(), want)
	}
	f.lacks(id)
}

func (f *fleet) lacks(id string) {
	f.t.Helper()
	_, err := f.store.Show(f.t.Context(), history.Scope{}, history.Ref(id))
	if !errors.Is(err, history.ErrNotFound) && !errors.Is(err, history.ErrNoStore) {
		f.t.Fatalf("%s should not be stored; got %v", id, err)
	}
}

// logged counts a text in the workers' logs.
func (f *fleet) logged(text string) (n int) {
	for _, w := range f.workers {
		n += strings.Count(w.stderr.String(), text)
	}
	return n
}

func eventually(t *testing.T, what string, done func() bool) {
	t.Helper()
	for deadline := time.Now().Add(patience / 2); !done(); time.Sleep(50 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatalf("gave up waiting until %s", what)
		}
	}
}
