package models

import (
	"github.com/pileup-sim/pileup/models/result"
	"github.com/pileup-sim/pileup/sim"
)

// timeCounter fills a histogram a batch at a time. In a large system its buckets
// are seldom in the processor's cache, which can then wait for many at once.
type timeCounter struct {
	// batch[:held] are not counted yet.
	held  uint
	batch [sim.Batch]sim.Time
	// unwanted is set in a run that keeps no timings.
	unwanted bool
	counted  result.Histogram
}

func (c *timeCounter) add(length sim.Time) {
	held := c.held
	c.batch[held%sim.Batch], c.held = length, held+1
	if held == sim.Batch-1 {
		c.histogram()
	}
}

// histogram returns all that has been added.
//
//go:noinline
func (c *timeCounter) histogram() *result.Histogram {
	if !c.unwanted {
		c.counted.Add(c.batch[:c.held]...)
	}
	c.held = 0
	return &c.counted
}
