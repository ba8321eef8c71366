package sim

import "math"

// Batch is how many times are worked out at once. The processor overlaps them, and they are ready when an event needs one.
const Batch = 32

// Sampler hands out times that are worked out in batches.
type Sampler struct {
	// ahead[used:] are still to come.
	used  uint
	ahead [Batch]Time
	fill  func(*[Batch]Time)
}

// SamplerOf returns a sampler of the times that a function works out.
func SamplerOf(fill func(*[Batch]Time)) *Sampler { return &Sampler{used: Batch, fill: fill} }

// NewSampler returns a sampler of the times that Draw would give, from a stream that nothing else uses.
func NewSampler(of Distribution, stream *Stream) *Sampler {
	return SamplerOf(func(times *[Batch]Time) { drawBatch(of, stream, times) })
}

// Next returns the next time.
func (s *Sampler) Next() Time {
	if s.used == Batch {
		s.refill()
	}
	s.used++
	return s.ahead[(s.used-1)%Batch]
}

//go:noinline
func (s *Sampler) refill() {
	s.used = 0
	s.fill(&s.ahead)
}

func drawBatch(of Distribution, stream *Stream, times *[Batch]Time) {
	var factors [Batch]float64
	var unit Time
	switch d := of.(type) {
	case Exponential:
		unit = d.Mean
		stream.Exponentials(&factors)
	case LogNormal:
		unit = d.Median
		for i := range factors {
			factors[i] = d.Sigma * stream.NormFloat64()
		}
		for i := range factors {
			factors[i] = math.Exp(factors[i])
		}
	default:
		for i := range times {
			times[i] = d.Draw(stream)
		}
		return
	}
	nanoseconds, scaled := float64(unit), times[:]
	for i := range factors {
		scaled[i] = FromNanoseconds(nanoseconds * factors[i])
	}
}
