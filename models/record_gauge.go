package models

import (
	"math"
	"math/bits"

	"github.com/pileup-sim/pileup/sim"
)

// gauge is a level, its peak and its integral over time.
type gauge struct {
	level, peak int64
	// moment sums the times of the falls less those of the rises. With level times now, that is the integral.
	moment wide
	// rose is when rise last lifted it from 0.
	rose sim.Time
}

// wide is a 128-bit integer, since levels times nanoseconds outgrow 64 bits.
type wide struct{ low, high uint64 }

func product(a, b int64) (p wide) {
	p.high, p.low = bits.Mul64(uint64(a), uint64(b))
	return p
}

func (w wide) plus(other wide) wide {
	low, carry := bits.Add64(w.low, other.low, 0)
	high, _ := bits.Add64(w.high, other.high, carry)
	return wide{low, high}
}

func (w wide) minus(other wide) wide {
	low, borrow := bits.Sub64(w.low, other.low, 0)
	high, _ := bits.Sub64(w.high, other.high, borrow)
	return wide{low, high}
}

func (w wide) float() float64 { return float64(w.high)*(math.MaxUint64+1.0) + float64(w.low) }

// up adds one.
func (g *gauge) up(now sim.Time) {
	g.moment = g.moment.minus(wide{low: uint64(now)})
	g.tally()
}

// tally adds one to a gauge whose integral nobody reads.
func (g *gauge) tally() {
	g.level++
	g.peak = max(g.peak, g.level) // in a storm, a branch would often be mispredicted
}

// rise is up for a gauge that the timeline watches.
func (g *gauge) rise(now sim.Time) {
	if g.level == 0 {
		g.rose = now
	}
	g.up(now)
}

// down takes one away.
func (g *gauge) down(now sim.Time) {
	g.moment = g.moment.plus(wide{low: uint64(now)})
	g.level--
}

func (g *gauge) set(now sim.Time, level int64) {
	g.moment = g.integral(now).minus(product(level, int64(now)))
	g.level, g.peak = level, max(g.peak, level)
}

// integral returns the area from time 0, in level nanoseconds.
func (g *gauge) integral(now sim.Time) wide { return g.moment.plus(product(g.level, int64(now))) }
