package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"time"

	"github.com/pileup-sim/pileup/scenarios/study"
)

// manageMemory spares a short command all garbage collection: the first waits for a
// heap of 32 MB, and only then is memory guarded. A GOGC of the user's is left alone.
func manageMemory(stop func(error)) {
	const firstPercent = 800 // of the runtime's least heap, 4 MB
	restore := func() {}
	if os.Getenv("GOGC") == "" {
		usual := debug.SetGCPercent(firstPercent)
		restore = func() { debug.SetGCPercent(usual) }
	}
	// The first collection frees this. With a pointer in it, it shares its block with no other value.
	runtime.SetFinalizer(new(*int), func(**int) {
		restore()
		go guardMemory(stop)
	})
}

// guardMemory has garbage collected before it takes what the machine does not have,
// and calls stop if what is in use comes close to that. Runs count their own records,
// but results, figures and inputs do not, and the runtime would end in a stack dump.
// A GOMEMLIMIT of the user's takes its place.
func guardMemory(stop func(error)) {
	if os.Getenv("GOMEMLIMIT") != "" {
		return
	}
	limit := study.MemoryForRuns() / 2 * 3
	debug.SetMemoryLimit(limit)
	// Each run leaves megabytes of garbage, and runs slow down while it is collected. This block is
	// never touched, so it takes no memory itself, but it lets as much again gather between collections.
	defer runtime.KeepAlive(make([]byte, min(96<<20, limit/32)))
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	for range time.Tick(50 * time.Millisecond) {
		if metrics.Read(live); live[0].Value.Uint64() > uint64(limit)/10*9 {
			stop(&statusError{exitStopped, fmt.Errorf(
				"stopped: this needs more than the %d MiB of memory that can be spared; ask for fewer --jobs, runs or variants, or a longer interval", limit>>20)})
		}
	}
}
