package sim

import "math"

// Batch is how many draws are made at once. The processor overlaps them, and they are ready when an event needs one.
const Batch = 32

// Sampler draws from one distribution, with a stream that nothing else uses.
type Sampler struct {
	// ahead[used:] are not yet used.
	used   uint
	ahead  [Batch]Time
	of     Distribution
	stream *Stream
}

// NewSampler returns a sampler that gives the times that Draw would.
func NewSampler(of Distribution, stream *Stream) *Sampler {
	return &Sampler{used: Batch, of: of, stream: stream}
}

// Next returns a draw.
func (s *Sampler) Next() Time {
	if s.used == Batch {
		s.drawAhead()
	}
	s.used++
	return s.ahead[(s.used-1)%Batch]
}

//go:noinline
func (s *Sampler) drawAhead() {
	s.used = 0
	var unit [Batch]float64
	switch d := s.of.(type) {
	case Exponential:
		s.stream.Exponentials(&unit)
		s.scale(&unit, d.Mean)
	case LogNormal:
		for i := range unit {
			unit[i] = d.Sigma * s.stream.NormFloat64()
		}
		for i := range unit {
			unit[i] = math.Exp(unit[i])
		}
		s.scale(&unit, d.Median)
	default:
		for i := range s.ahead {
			s.ahead[i] = d.Draw(s.stream)
		}
	}
}

func (s *Sampler) scale(factors *[Batch]float64, unit Time) {
	for i := range factors {
		s.ahead[i] = unit.Scale(factors[i])
	}
}
