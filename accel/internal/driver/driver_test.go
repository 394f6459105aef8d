//go:build cuda && linux

package driver

import (
	"path/filepath"
	"strings"
	"testing"
)

// The accel package's tests inject an error into each call.

func TestMissingDriverIsExplained(t *testing.T) {
	_, err := load(filepath.Join(t.TempDir(), library))
	if err == nil || !strings.Contains(err.Error(), "no NVIDIA driver") {
		t.Errorf("error = %v", err)
	}
}
