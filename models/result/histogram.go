package result

import (
	"iter"
	"math"
	"math/bits"
	"slices"

	"github.com/pileup-sim/pileup/sim"
)

// Each power of two is cut into 2^precision buckets, so any two times in a
// bucket are within 0.8% of each other.
const (
	precision = 7
	octave    = 1 << precision
)

// Histogram counts times in logarithmic buckets. Its mean, minimum and maximum
// are exact. The zero value is empty, and it grows to the range that it sees.
type Histogram struct {
	counts          []uint64
	first           int // the bucket of counts[0]
	count           int64
	sumLow, sumHigh uint64   // an integer sum does not depend on the order of merging
	low, end        sim.Time // the lowest time, and one more than the highest
}

// bucketOf uses a float's exponent and leading bits. Zero shares the bucket of 1 ns.
func bucketOf(t sim.Time) int { return int(math.Float64bits(float64(t|1)) >> (52 - precision)) }

func bucketFloor(bucket int) float64 { return math.Float64frombits(uint64(bucket) << (52 - precision)) }

// Add counts times, which are not negative.
func (h *Histogram) Add(times ...sim.Time) {
	if len(times) == 0 {
		return
	}
	low, high, sumLow, sumHigh := times[0], times[0], h.sumLow, h.sumHigh
	for _, t := range times {
		var carry uint64
		sumLow, carry = bits.Add64(sumLow, uint64(t), 0)
		sumHigh, _ = bits.Add64(sumHigh, 0, carry)
		low, high = min(low, t), max(high, t)
	}
	h.widen(low, high)
	h.count, h.sumLow, h.sumHigh = h.count+int64(len(times)), sumLow, sumHigh
	counts, first := h.counts, h.first
	for _, t := range times {
		counts[bucketOf(t)-first]++
	}
}

// AddZeros counts so many times of 0.
func (h *Histogram) AddZeros(count int64) {
	if count > 0 {
		h.widen(0, 0)
		h.counts[bucketOf(0)-h.first] += uint64(count)
		h.count += count
	}
}

func (h *Histogram) high() sim.Time { return h.end - 1 }

// widen makes room for times from low to high.
func (h *Histogram) widen(low, high sim.Time) {
	if h.count > 0 {
		low, high = min(low, h.low), max(high, h.high())
	}
	h.low, h.end = low, high+1
	first, end := bucketOf(low), bucketOf(high)+1
	if first >= h.first && end <= h.first+len(h.counts) {
		return
	}
	// Room to spare keeps the copying short. Many histograms are filled once, or hold nothing but zeros.
	spare := 3 * octave
	if high == 0 || h.counts == nil {
		spare = 0
	}
	first, end = max(first-spare, bucketOf(0)), end+spare
	if h.counts == nil {
		h.first = first
	}
	first, end = min(first, h.first), max(end, h.first+len(h.counts))
	// Repeat writes the zeros. Fresh memory that is first read takes two page faults, and the second stops every core.
	counts := slices.Repeat([]uint64{0}, end-first)
	copy(counts[h.first-first:], h.counts)
	h.counts, h.first = counts, first
}

// used returns the counts from the lowest time's bucket to the highest's.
func (h *Histogram) used() (first int, counts []uint64) {
	if h.count == 0 {
		return 0, nil
	}
	first = bucketOf(h.low)
	return first, h.counts[first-h.first : bucketOf(h.high())-h.first+1]
}

// Merge adds everything that other has counted.
func (h *Histogram) Merge(other *Histogram) {
	if other.count == 0 {
		return
	}
	h.widen(other.low, other.high())
	first, counts := other.used()
	into := h.counts[first-h.first:][:len(counts)]
	for i, n := range counts {
		into[i] += n
	}
	h.count += other.count
	var carry uint64
	h.sumLow, carry = bits.Add64(h.sumLow, other.sumLow, 0)
	h.sumHigh += other.sumHigh + carry
}

// Absorb is Merge that leaves other empty, and may take its memory.
func (h *Histogram) Absorb(other *Histogram) {
	if h.count == 0 {
		*h, *other = *other, *h
		return
	}
	h.Merge(other)
	other.Reset()
}

// Clone returns a copy that shares no memory, and has none to spare.
func (h *Histogram) Clone() Histogram {
	clone := *h
	clone.first, clone.counts = h.used()
	clone.counts = slices.Clone(clone.counts)
	return clone
}

// Reset empties the histogram and keeps its memory.
func (h *Histogram) Reset() {
	_, counts := h.used()
	clear(counts)
	*h = Histogram{counts: h.counts, first: h.first}
}

// Count returns how many times were added.
func (h *Histogram) Count() int64 { return h.count }

// Mean returns the mean in seconds, or NaN.
func (h *Histogram) Mean() float64 {
	return (math.Ldexp(float64(h.sumHigh), 64) + float64(h.sumLow)) / float64(h.count) / 1e9
}

// Quantile returns, in seconds, the least time that a share q of all are at or
// below, or NaN. 0 and 1 give the exact minimum and maximum.
func (h *Histogram) Quantile(q float64) float64 { return h.QuantileAmong(q, h.count) }

// QuantileAmong is Quantile over a population in which everything that was not
// added is endless. It is NaN where the quantile falls among those.
func (h *Histogram) QuantileAmong(q float64, population int64) float64 {
	// The nudge keeps 0.99 * 100 from rounding up to rank 100.
	rank := max(1, int64(math.Ceil(q*float64(population)*(1-1e-12))))
	switch {
	case rank > h.count:
		return math.NaN()
	case rank == h.count:
		return h.high().Seconds()
	case rank == 1:
		return h.low.Seconds()
	}
	// Latencies have many thin buckets below the median and few above it.
	first, counts := h.used()
	for i, below := len(counts)-1, h.count; i >= 0; i-- {
		below -= int64(counts[i])
		if below < rank {
			return h.middle(first + i)
		}
	}
	panic("histogram: counts do not add up")
}

// middle is the time that stands for a bucket. The outer two give the exact extremes,
// since that is where a timeout or a constant piles its times up.
func (h *Histogram) middle(bucket int) float64 {
	switch bucket {
	case bucketOf(h.high()):
		return h.high().Seconds()
	case bucketOf(h.low):
		return h.low.Seconds()
	}
	return sim.Time((bucketFloor(bucket) + bucketFloor(bucket+1)) / 2).Seconds()
}

// Buckets yields the middle, in seconds, and the count of each bucket in use, lowest first.
func (h *Histogram) Buckets() iter.Seq2[float64, int64] {
	return func(yield func(float64, int64) bool) {
		first, counts := h.used()
		for i, n := range counts {
			if n > 0 && !yield(h.middle(first+i), int64(n)) {
				return
			}
		}
	}
}
