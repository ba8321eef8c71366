package main

import (
	"fmt"
	"math"
	"os"
	"regexp"
	"runtime"
	"slices"
	"strconv"
	"strings"

	"github.com/pileup-sim/pileup/internal/output"
)

// A table is Markdown, with its heading.
type table struct{ strings.Builder }

func newTable(columns ...string) *table {
	t := new(table)
	t.row(columns...)
	t.WriteString(strings.Repeat("|---", len(columns)) + "|\n")
	return t
}

func (t *table) row(cells ...string) { t.WriteString("| " + strings.Join(cells, " | ") + " |\n") }

type goal struct {
	wanted, found string
	met           bool
}

// withGoals returns the table followed by one of its goals.
func (t *table) withGoals(goals ...goal) string {
	judged := newTable("goal", "found", "met")
	for _, g := range goals {
		met := "**no**"
		if g.met {
			met = "yes"
		}
		judged.row(g.wanted, g.found, met)
	}
	return t.String() + "\n" + judged.String()
}

// figure gives three digits, or all of a larger whole number.
func figure(x float64) string {
	decimals := 0
	if x > 0 && x < 100 {
		decimals = 2 - int(math.Floor(math.Log10(x)))
	}
	return strconv.FormatFloat(x, 'f', decimals, 64)
}

func seconds(s float64) string     { return figure(s) + " s" }
func nanoseconds(s float64) string { return figure(s*1e9) + " ns" }
func megabytes(mb float64) string  { return figure(mb) + " MB" }
func times(ratio float64) string   { return figure(ratio) + "×" }

var cpuModel = regexp.MustCompile(`(?m)^model name\s*: (.+)$`)

// conditions says how a group was measured. Each has its own line, as groups are measured apart.
func conditions(group string, rounds int) string {
	model := "unnamed CPU"
	info, _ := os.ReadFile("/proc/cpuinfo") // only Linux has it
	if found := cpuModel.FindSubmatch(info); found != nil {
		model = string(found[1])
	}
	return fmt.Sprintf("`-groups %s -rounds %d` on %s, %d cores, %s/%s, %s.\n",
		group, rounds, model, runtime.NumCPU(), runtime.GOOS, runtime.GOARCH, runtime.Version())
}

func marks(group string) (begin, end string) {
	return "<!-- bench: " + group + " -->", "<!-- end of " + group + " -->"
}

func lacksMarks(group string) error {
	begin, end := marks(group)
	return fmt.Errorf("the page needs the lines %s and %s", begin, end)
}

// splice puts the text between a group's marks.
func splice(page, group, text string) (string, error) {
	begin, end := marks(group)
	before, rest, begun := strings.Cut(page, begin)
	_, after, ended := strings.Cut(rest, end)
	if !begun || !ended {
		return "", lacksMarks(group)
	}
	return before + begin + "\n\n" + text + "\n" + end + after, nil
}

const defaultPages = "docs/performance.md,docs/benchmarks.md"

// findPages gives, by a group's name, the first of some comma-separated files that has its marks.
func findPages(paths string, groups []group) (map[string]string, error) {
	pages := map[string]string{}
	if paths == "" {
		return pages, nil
	}
	for _, path := range slices.Backward(strings.Split(paths, ",")) {
		page, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		for _, g := range groups {
			if _, err := splice(string(page), g.name, ""); err == nil {
				pages[g.name] = path
			}
		}
	}
	for _, g := range groups {
		if pages[g.name] == "" {
			return nil, fmt.Errorf("%s: %w", paths, lacksMarks(g.name))
		}
	}
	return pages, nil
}

func rewrite(path, group, text string) error {
	old, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	page, err := splice(string(old), group, text)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	return output.WriteWhole(path, output.Text(page))
}
