// Library does the work of a row of the features benchmark as a program that imports
// pileup would: with Go's own settings for the collector, and no compiler's profile.
//
//	library WORK FILE [OLD]
package main

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"github.com/pileup-sim/pileup/internal/live"
	"github.com/pileup-sim/pileup/internal/tool"
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/plots/report"
	"github.com/pileup-sim/pileup/scenarios"
	"github.com/pileup-sim/pileup/scenarios/importers"
	"github.com/pileup-sim/pileup/scenarios/importers/traffic"
	"github.com/pileup-sim/pileup/scenarios/review"
	"github.com/pileup-sim/pileup/scenarios/study"
	"github.com/pileup-sim/pileup/scenarios/traces"
)

var works = map[string]func(ctx context.Context, files []string) error{
	"review": reviewChange, "run": runChange, "import": importFile, "log": fitLog, "traces": fitTraces, "page": answerPage,
}

func main() {
	tool.Main("library", func(ctx context.Context) error {
		if len(os.Args) < 3 || works[os.Args[1]] == nil {
			return errors.New("usage: library WORK FILE [OLD]")
		}
		return works[os.Args[1]](ctx, os.Args[2:])
	})
}

// loadChange gives no old scenario unless a second is named.
func loadChange(files []string) (file, old *scenarios.File, err error) {
	file, err = scenarios.Load(files[0], scenarios.Options{})
	if err == nil && len(files) > 1 {
		old, err = scenarios.Load(files[1], scenarios.Options{})
	}
	return file, old, err
}

func reviewChange(_ context.Context, files []string) error {
	file, old, err := loadChange(files)
	if err != nil {
		return err
	}
	reviewed, err := review.Against(file, old)
	if err != nil {
		return err
	}
	return result.WriteJSON(os.Stdout, reviewed)
}

func runChange(ctx context.Context, files []string) error {
	file, old, err := loadChange(files)
	if err != nil {
		return err
	}
	if old != nil {
		file = file.Against(old)
	}
	outcome, err := study.Run(ctx, file, study.Options{Trace: true})
	if err != nil {
		return err
	}
	return report.Write(os.Stdout, outcome)
}

func importFile(_ context.Context, files []string) error {
	fragment, err := importers.Import([]importers.Source{{Path: files[0]}}, importers.Options{})
	if err != nil {
		return err
	}
	_, err = io.WriteString(os.Stdout, fragment.TOML())
	return err
}

func fitLog(ctx context.Context, files []string) error {
	input, err := os.Open(files[0])
	if err != nil {
		return err
	}
	defer input.Close()
	fit, err := traffic.Read(ctx, files[0], input, traffic.Options{})
	if err != nil {
		return err
	}
	return result.WriteJSON(os.Stdout, fit)
}

func fitTraces(ctx context.Context, files []string) error {
	input, err := os.Open(files[0])
	if err != nil {
		return err
	}
	defer input.Close()
	fitter, err := traces.NewFitter(traces.Options{})
	if err != nil {
		return err
	}
	if err := fitter.Read(ctx, files[0], input); err != nil {
		return err
	}
	text, _, err := fitter.Fit(ctx)
	fmt.Print(text)
	return err
}

// answerPage takes the requests that the live page would send, each from a file named METHOD or METHOD.ANYTHING.
func answerPage(ctx context.Context, files []string) error {
	service, err := live.New(live.Options{First: live.Source{Kind: live.Lesson, Name: live.DefaultLesson}})
	if err != nil {
		return err
	}
	for _, name := range files {
		request, err := os.ReadFile(name)
		if err != nil {
			return err
		}
		method, _, _ := strings.Cut(name, ".")
		answer, err := service.Answer(ctx, method, request)
		if err != nil {
			return err
		}
		fmt.Printf("%s\n", answer)
	}
	return nil
}
