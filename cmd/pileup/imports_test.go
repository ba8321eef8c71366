package main

import (
	"go/parser"
	"go/token"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// mayImport is the architecture: what each package may use, beside what those may
// use. A folder that is not listed is part of the one above it, which may use it.
var mayImport = map[string][]string{
	"sim":                         {},
	"models/spec":                 {"sim"},
	"models/result":               {"models/spec"},
	"models/internal/policy":      {"models/spec"},
	"models/internal/resource":    {"models/spec"},
	"models":                      {"models/result", "models/internal/policy", "models/internal/resource"},
	"scenarios/internal/profiles": {"models/spec", "internal/lazy", "internal/words"},
	"internal/words":              {},
	"internal/stats":              {},
	"internal/testfiles":          {},
	"internal/tool":               {},
	"internal/lazy":               {},
	"internal/tabular":            {"models/spec", "internal/lazy", "internal/words"},
	"scenarios":                   {"scenarios/internal/profiles", "internal/terminal", "internal/tabular", "internal/stats", "models/result"},
	"scenarios/importers":         {"scenarios"},
	"scenarios/review":            {"scenarios"},
	"scenarios/study":             {"scenarios/review", "models", "internal/memory"},
	"internal/memory":             {},
	"internal/output":             {},
	"internal/terminal":           {"models/spec", "internal/lazy"},
	"scenarios/traces":            {"scenarios", "models"},
	"plots":                       {"models/result"},
	"internal/live":               {"scenarios/study", "scenarios/importers", "plots", "internal/terminal"},
	"internal/summary":            {"scenarios/review"},
	"internal/site":               {"internal/live", "internal/tool"},
	"cmd/site":                    {"internal/site", "internal/output"},
	"cmd/pileup":                  {"scenarios/traces", "internal/live", "internal/summary", "scenarios/study", "scenarios/importers", "plots", "internal/output", "internal/terminal"},
	"cmd/bench":                   {"internal/tool", "internal/output", "scenarios"},
	"cmd/bench/library":           {"internal/tool", "internal/live", "scenarios/traces"},
	"cmd/pgo":                     {},
	"cmd/release":                 {"internal/site"},
}

func layerOf(dir string) string {
	for ; dir != "."; dir = path.Dir(dir) {
		if _, listed := mayImport[dir]; listed {
			return dir
		}
	}
	return ""
}

func reaches(from, to string) bool {
	return from == to || slices.ContainsFunc(mayImport[from], func(next string) bool { return reaches(next, to) })
}

func TestImportsFlowOneWay(t *testing.T) {
	const module = "github.com/pileup-sim/pileup/"
	files := 0
	err := fs.WalkDir(os.DirFS(repository), ".", func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.IsDir() && name != "." && (entry.Name() == "testdata" || entry.Name()[0] == '.') {
			return fs.SkipDir
		}
		if err != nil || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			return err
		}
		files++
		layer := layerOf(path.Dir(name))
		if layer == "" {
			t.Errorf("%s is in a folder that the architecture does not have", name)
		}
		source, err := parser.ParseFile(token.NewFileSet(), filepath.Join(repository, name), nil, parser.ImportsOnly)
		if err != nil {
			return err
		}
		for _, imported := range source.Imports {
			if dir, ours := strings.CutPrefix(strings.Trim(imported.Path.Value, `"`), module); ours && !reaches(layer, layerOf(dir)) {
				t.Errorf("%s imports %s, which %s may not use", name, dir, layer)
			}
		}
		return nil
	})
	if err != nil || files == 0 {
		t.Fatalf("read %d files: %v", files, err)
	}
}
