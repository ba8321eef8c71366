// Package testfiles is for tests: it writes and reads files, and fails the test if it cannot.
package testfiles

import (
	"errors"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// Contents is the text of each file of a folder, by its name.
type Contents map[string]string

// Write writes a file, and makes its folder.
func Write(t testing.TB, path, text string) {
	t.Helper()
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path, []byte(text), 0o666)); err != nil {
		t.Fatal(err)
	}
}

// ContentsOf reads a folder's files, but for the list that pileup keeps there.
func ContentsOf(t testing.TB, dir string) Contents {
	t.Helper()
	entries, err := os.ReadDir(dir)
	if err != nil {
		t.Fatal(err)
	}
	found := Contents{}
	for _, entry := range entries {
		data, _ := os.ReadFile(filepath.Join(dir, entry.Name()))
		found[entry.Name()] = string(data)
	}
	delete(found, ".pileup-files")
	return found
}

// Want fails unless a folder holds just these files.
func Want(t testing.TB, dir string, want Contents) {
	t.Helper()
	if found := ContentsOf(t, dir); !maps.Equal(found, want) {
		t.Errorf("the folder holds %v, want %v", found, want)
	}
}

// Read reads a file.
func Read(t testing.TB, path string) string {
	t.Helper()
	data, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	return strings.ReplaceAll(string(data), "\r\n", "\n")
}

// Shop is a small scenario. One worker at 100 ms carries 10 requests a second: 5 are healthy, and 20 are not.
const Shop = `duration = "20s"
runs = 2
slo.latency = "1s"

[client.web]
rate = 5 # from the dashboard
arrivals = "even"

[client.web.to.api]
timeout.attempt = "2s"

[service.api]
workers = 1
work = "100ms"

[variant.patient]
client.web.to.api.timeout.attempt = "10s"
`
