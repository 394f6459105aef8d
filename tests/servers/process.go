package servers

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"
)

// ErrNotInstalled is wrapped by the error for a program that cannot be found.
var ErrNotInstalled = errors.New("not installed")

// Require ends the test unless err is nil: as skipped if a program is not
// installed, else as failed.
func Require(t testing.TB, err error) {
	t.Helper()
	if errors.Is(err, ErrNotInstalled) {
		t.Skip(err)
	}
	if err != nil {
		t.Fatal(err)
	}
}

// Shared is a server that is started by the first test to need it. TestMain
// calls Stop.
type Shared[S interface{ Stop() }] struct {
	Start func() (S, error)

	once    sync.Once
	server  S
	err     error
	running bool
}

// Get returns the server, or ends the test as [Require] does.
func (s *Shared[S]) Get(t testing.TB) S {
	t.Helper()
	s.once.Do(func() {
		s.server, s.err = s.Start()
		s.running = s.err == nil
	})
	Require(t, s.err)
	return s.server
}

// Stop stops the server if it was started.
func (s *Shared[S]) Stop() {
	if s.running {
		s.server.Stop()
	}
}

// find looks for a program in the folders that match the patterns, last match
// first, and then on PATH.
func find(name string, patterns ...string) (string, error) {
	for _, pattern := range patterns {
		if found, _ := filepath.Glob(filepath.Join(pattern, name)); len(found) > 0 {
			return found[len(found)-1], nil
		}
	}
	path, err := exec.LookPath(name)
	if err != nil {
		return "", fmt.Errorf("%s is %w", name, ErrNotInstalled)
	}
	return path, nil
}

// freePort returns a loopback port that nothing listens on just now.
func freePort() (int, error) {
	l, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return 0, err
	}
	return l.Addr().(*net.TCPAddr).Port, l.Close()
}

// nobody is the ID of the user and group that stand in for root.
const nobody = 65534

// An account says whom a server runs as.
type account int

const (
	// caller can reach programs in its own home folder.
	caller account = iota
	// notRoot is for servers that refuse root: the caller, or nobody in place of root.
	notRoot
)

// A process is a server's folder, and the server once it is started.
type process struct {
	dir  string
	port int
	// demoted is set if the server runs as nobody.
	demoted bool
	// quit is the signal that makes the server end at once, with its children.
	quit os.Signal

	cmd    *exec.Cmd
	exited chan struct{}
}

// newProcess makes a temporary folder and picks a port. The caller calls Stop.
func newProcess(name string, as account) (*process, error) {
	port, err := freePort()
	if err != nil {
		return nil, err
	}
	dir, err := os.MkdirTemp("", "pwhist-"+name+"-")
	if err != nil {
		return nil, err
	}
	p := &process{dir: dir, port: port, quit: os.Kill, demoted: as == notRoot && canDemote()}
	if p.demoted {
		if err := os.Chown(dir, nobody, nobody); err != nil {
			return nil, errors.Join(err, os.Remove(dir))
		}
	}
	return p, nil
}

// addr returns the host and port for the server to listen on.
func (p *process) addr() string { return fmt.Sprintf("127.0.0.1:%d", p.port) }

// command prepares a program to run in the folder, as its owner. Of the
// caller's environment it has only PATH, so that no setting leaks in.
func (p *process) command(path string, args ...string) *exec.Cmd {
	cmd := exec.Command(path, args...)
	cmd.Dir = p.dir
	cmd.Env = []string{"PATH=" + os.Getenv("PATH"), "HOME=" + p.dir, "TMPDIR=" + p.dir}
	cmd.SysProcAttr = attributes(p.demoted)
	return cmd
}

// run runs a program to its end.
func (p *process) run(path string, args ...string) error {
	out, err := p.command(path, args...).CombinedOutput()
	if p.demoted && errors.Is(err, fs.ErrPermission) {
		return fmt.Errorf("%s refuses root, and is %w where other users can run it in %s", path, ErrNotInstalled, p.dir)
	}
	if err != nil {
		return fmt.Errorf("%s: %w\n%s", path, err, out)
	}
	return nil
}

// start starts the server and waits until ready returns nil.
func (p *process) start(cmd *exec.Cmd, ready func(context.Context) error) error {
	log, err := os.Create(filepath.Join(p.dir, "server.log"))
	if err != nil {
		return err
	}
	cmd.Stdout, cmd.Stderr = log, log
	if err := errors.Join(cmd.Start(), log.Close()); err != nil {
		return err
	}
	p.cmd, p.exited = cmd, make(chan struct{})
	go func() {
		_ = cmd.Wait() // a server that is stopped by a signal reports it as an error
		close(p.exited)
	}()

	ctx, cancel := context.WithTimeout(context.Background(), 2*time.Minute)
	defer cancel()
	for err := ready(ctx); err != nil; err = ready(ctx) {
		select {
		case <-time.After(50 * time.Millisecond):
			continue
		case <-p.exited:
		case <-ctx.Done():
		}
		out, _ := os.ReadFile(log.Name())
		return fmt.Errorf("%s did not start: %w\n%s", cmd.Path, err, out)
	}
	return nil
}

// Stop ends the server and removes its files.
func (p *process) Stop() {
	if p.cmd != nil {
		_ = p.cmd.Process.Signal(p.quit) // it may have ended already
		select {
		case <-p.exited:
		case <-time.After(10 * time.Second):
			_ = p.cmd.Process.Kill()
			<-p.exited
		}
	}
	_ = os.RemoveAll(p.dir) // nothing depends on a temporary folder being gone
}
