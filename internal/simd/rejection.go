package simd

import (
	"math"
	"math/bits"

	"github.com/poise/poise/vi"
)

// Gamma draws with scale 1 and a shape for each entry. A shape that is not positive and finite
// gives NaN. The blocks may be the same.
func (s *Streams) Gamma(dst, shape vi.Block) { s.byRejection(gammaTrial, dst, shape) }

// Poisson draws with a mean for each entry. A mean that is negative or not finite gives NaN.
// The blocks may be the same.
func (s *Streams) Poisson(dst, mean vi.Block) { s.byRejection(poissonTrial, dst, mean) }

// trialRows is how many rows are tried before their failures are tried again. It orders each
// lane's draws, so it must not depend on the number of lanes.
const trialRows = 8

// trials is the scratch memory of rejection sampling.
type trials struct {
	uniforms [maxOperands - 1][]float64
	// A failed entry's place in the result, its lane, and its parameter or next outcome.
	places, lanes []int32
	outcomes      []float64
}

// byRejection repeats a trial, which maps a parameter and uniform draws to a result or, when it
// fails, to the parameter negated. All entries get a first trial together. The few failures are
// packed side by side for the next, which advances the generators of their own lanes alone.
func (s *Streams) byRejection(trial Op, dst, parameter vi.Block) {
	if s.trials == nil {
		n := trialRows * s.lanes
		s.trials = &trials{[...][]float64{Alloc(n), Alloc(n), Alloc(n)}, make([]int32, n), make([]int32, n), Alloc(n)}
	}
	t := s.trials
	uniforms := t.uniforms[:trial.arity()-1]
	try := func(dst, parameter vi.Block) {
		operands := [maxOperands]Operand{Full(parameter)}
		for i, u := range uniforms {
			operands[i+1] = Strided(u, dst.Lanes)
		}
		Apply(trial, dst, operands[:1+len(uniforms)]...)
	}
	for first, rows := 0, dst.Rows(); first < rows; first += trialRows {
		end := min(first+trialRows, rows)
		part := dst.Slice(first, end)
		for _, u := range uniforms {
			s.Uniform(vi.Block{Lanes: s.lanes, Data: u[:len(part.Data)]})
		}
		try(part, parameter.Slice(first, end))
		for failed := t.findFailures(part); failed > 0; failed = t.keepFailures(part, failed) {
			for i := range failed {
				t.outcomes[i] = -part.Data[t.places[i]]
				for _, u := range uniforms {
					u[i] = s.uniform(int(t.lanes[i]))
				}
			}
			padded := (failed + vi.LaneMultiple - 1) / vi.LaneMultiple * vi.LaneMultiple
			packed := vi.Block{Lanes: vi.LaneMultiple, Data: t.outcomes[:padded]}
			for i := failed; i < padded; i++ {
				packed.Data[i] = packed.Data[0]
			}
			try(packed, packed)
		}
	}
}

// findFailures marks outcomes in a word before it lists them. A store whose place depends on the
// outcome before would hold up the loads that follow it.
func (t *trials) findFailures(b vi.Block) (failed int) {
	for first := 0; first < len(b.Data); first += 64 {
		var marks uint64
		outcomes := b.Data[first:min(first+64, len(b.Data))]
		for i := len(outcomes) - 1; i >= 0; i-- {
			marks = 2*marks + uint64(failures(outcomes[i]))
		}
		for ; marks != 0; marks &= marks - 1 {
			place := uint32(first + bits.TrailingZeros64(marks))
			t.places[failed], t.lanes[failed] = int32(place), int32(place%uint32(b.Lanes))
			failed++
		}
	}
	return failed
}

// keepFailures stores n packed outcomes in their places, and keeps the places that failed again.
func (t *trials) keepFailures(b vi.Block, n int) (failed int) {
	for i, outcome := range t.outcomes[:n] {
		b.Data[t.places[i]] = outcome
		t.places[failed], t.lanes[failed] = t.places[i], t.lanes[i]
		failed += failures(outcome)
	}
	return failed
}

// failures is 1 for a failed trial and otherwise 0. Adding it avoids a branch that nothing predicts.
func failures(outcome float64) (n int) {
	if outcome < 0 {
		n = 1
	}
	return n
}

// tryGamma is a trial of Marsaglia and Tsang (2000). A shape below 1 is drawn as shape + 1, times
// a uniform to the power 1/shape; e^slack serves, being uniform once the trial has succeeded.
func tryGamma(shape, u, v, w float64) float64 {
	if !(shape > 0 && shape <= math.MaxFloat64) {
		return math.NaN()
	}
	z := radius(u) * math.Sin(math.Pi*(v-0.5))
	d := shape + indicator(shape < 1) - 1.0/3
	t := 1 + z/(3*math.Sqrt(d))
	cube := t * t * t
	slack := math.Log(w) - (z*z/2 + d*(math.Log(cube)-(cube-1)))
	if !(slack < 0) {
		return -shape
	}
	if shape < 1 {
		return d * cube * math.Exp(slack/shape)
	}
	return d * cube
}

// tryPoisson inverts the distribution function for a small mean. For a large one it is a trial of
// Hörmann's transformed rejection (1993).
func tryPoisson(mean, u, v float64) float64 {
	const largeMean, countLimit = 10, 100
	if !(mean >= 0 && mean <= math.MaxFloat64) {
		return math.NaN()
	}
	if mean < largeMean {
		// The limit ends the search if rounding leaves the chances' sum below u.
		count := 0.0
		for p := math.Exp(-mean); u > p && count < countLimit; p *= mean / count {
			u, count = u-p, count+1
		}
		return count
	}
	b := 0.931 + 2.53*math.Sqrt(mean)
	a := 0.02483*b - 0.059
	edge := 0.5 - math.Abs(u-0.5)
	count := math.Floor((2*a/edge+b)*(u-0.5) + (mean + 0.43))
	height := v * (1.1239 + 1.1328/(b-3.4)) / (a/(edge*edge) + b)
	// Compare with the chance of count by way of that of m, where Stirling's series is accurate.
	// Written in the excess over the mean, it does not cancel however large the mean is.
	m := count + 4
	for j := 1.0; j <= 4; j++ {
		height *= mean / (count + j)
	}
	r := 1 / (m * m)
	stirling := (1.0/12 + r*(-1.0/360+r*(1.0/1260+r*(-1.0/1680+r/1188)))) / m
	excess := m - mean
	if count >= 0 && math.Log(height*math.Sqrt(m)*math.Sqrt2*math.SqrtPi) <= excess-m*math.Log1p(excess/mean)-stirling {
		return count
	}
	return -mean
}
