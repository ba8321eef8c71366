package main

import (
	"fmt"
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
	"sync"
	"time"

	"github.com/pileup-sim/pileup/scenarios/study"
)

// manageMemory makes garbage collections rare, since runs slow down during one. The first waits for a heap
// of 32 MB, which a short command never has, and only then is memory guarded. A GOGC of the user's is left alone.
func manageMemory(stop func(error)) {
	const (
		leastHeap = 4 << 20 // the runtime's, which the percentage also scales
		firstRoom = 32 << 20
		laterRoom = 128 << 20
	)
	allow := func(garbage, live uint64) {
		if os.Getenv("GOGC") == "" {
			debug.SetGCPercent(int(max(100, 100*garbage/max(live, leastHeap))))
		}
	}
	allow(firstRoom, 0)
	guard := sync.OnceFunc(func() { go guardMemory(stop) })
	afterEachCollection(func() {
		guard()
		allow(laterRoom, liveBytes())
	})
}

func afterEachCollection(do func()) {
	// The next collection frees this. With a pointer in it, it shares its block with no other value.
	runtime.SetFinalizer(new(*int), func(**int) {
		do()
		afterEachCollection(do)
	})
}

func liveBytes() uint64 {
	live := []metrics.Sample{{Name: "/gc/heap/live:bytes"}}
	metrics.Read(live)
	return live[0].Value.Uint64()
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
	for range time.Tick(50 * time.Millisecond) {
		if liveBytes() > uint64(limit)/10*9 {
			stop(&statusError{exitStopped, fmt.Errorf(
				"stopped: this needs more than the %d MiB of memory that can be spared; ask for fewer --jobs, runs or variants, or a longer interval", limit>>20)})
		}
	}
}
