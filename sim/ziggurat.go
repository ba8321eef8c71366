package sim

import "math"

// A layer of Marsaglia and Tsang's ziggurat takes the 32-bit numbers below inside at once, as so many steps.
type layer struct {
	inside uint64
	step   float64
}

// exponentialLayers follows their paper's recurrence, with the single precision of the standard library's table.
var exponentialLayers = func() (layers [256]layer) {
	const tailStart, area, numbers = 7.69711747013104972, 3.949659822581572e-3, 1 << 32
	width, narrower := area/math.Exp(-tailStart), float64(tailStart)
	for i := len(layers); i > 0; i-- {
		layers[i%len(layers)] = layer{uint64(narrower / width * numbers), float64(float32(width / numbers))}
		width, narrower = narrower, max(0, -math.Log(area/narrower+math.Exp(-narrower)))
	}
	return layers
}()

// Exponentials fills a batch with just what ExpFloat64 would give, at less than half
// the cost: the 98 draws in 100 that fall inside a layer need no call.
func (s *Stream) Exponentials(batch *[Batch]float64) {
	for draws := batch[:]; len(draws) > 0; {
		draws = draws[s.drawInside(draws):]
		if len(draws) > 0 {
			draws[0], draws = s.ExpFloat64(), draws[1:]
		}
	}
}

// drawInside stops before the first draw that is not inside its layer, and returns how many it made.
//
//go:noinline
func (s *Stream) drawInside(draws []float64) int {
	source := s.source
	for i := range draws {
		before := source
		bits := source.Uint64()
		number, layer := uint64(uint32(bits)), &exponentialLayers[uint8(bits>>32)]
		if number >= layer.inside {
			s.source = before
			return i
		}
		draws[i] = float64(int64(number)) * layer.step
	}
	s.source = source
	return len(draws)
}
