package affine

import (
	"bytes"
	"math"
	"slices"
	"sync"

	"gonum.org/v1/gonum/floats"
)

// A Map is the linear part J of an operator near a point. It is safe for concurrent use.
type Map struct {
	Region *Region
	Origin []float64
	// Scale is a typical move of each coordinate, and Slope a typical size D of its row of J per
	// such move. They make all else free of units. Both are positive, and equal within a bundle.
	Scale, Slope []float64
	// Columns is J. If nil, J is known only through Product. Either may have further rows, which
	// the solver leaves alone.
	Columns [][]float64
	Product func(direction []float64) []float64

	mu      sync.Mutex
	factors []*factor
}

// Apply returns J·direction.
func (m *Map) Apply(direction []float64) []float64 {
	if m.Columns == nil {
		return m.Product(direction)
	}
	out := make([]float64, len(m.Columns[0]))
	for j, weight := range direction {
		if weight != 0 {
			floats.AddScaled(out, weight, m.Columns[j])
		}
	}
	return out
}

// A Task is the inequality for the operator Value + J(x − Origin) + Damping·D(x − Centre).
// The last term leaves out hidden coordinates.
type Task struct {
	Value   []float64
	Damping float64
	// Centre defaults to the origin.
	Centre []float64
	// Warm, if not nil, is the Z of a similar task.
	Warm []float64
	// Tolerance is the share of the first residual that an iterative solution may leave.
	Tolerance float64
}

// A Point solves a task: X = Π(Z), where Z = X − D⁻¹·(the operator at X).
type Point struct{ X, Z []float64 }

const (
	mostFaces     = 40
	mostProximal  = 300
	roundingLevel = 4e-15
)

// Try is the primal-dual active-set method, which is Newton's method on the normal map. It ends in
// a few steps near a solution or under enough damping. Otherwise it may cycle, and reports false.
func (m *Map) Try(t Task) (Point, bool) {
	if t.Centre == nil {
		t.Centre = m.Origin
	}
	n, z := len(m.Origin), t.Warm
	if z == nil {
		// A short move keeps the centre's face, but for the bounds that push the wrong way.
		z = make([]float64, n)
		for i := range z {
			z[i] = t.Centre[i] - 1e-4/(1+t.Damping)*t.Value[i]/m.Slope[i]
		}
	}
	x := m.Region.Project(z)
	face := m.Region.FaceAt(z, x)
	exact := m.Columns != nil && !m.Region.curved
	var seen [][]byte
	var allowed float64
	for visit := range mostFaces {
		force := m.force(t, x)
		if visit == 0 && !exact {
			allowed = t.Tolerance*m.residual(x, force) + roundingLevel*(1+m.magnitude(x))
		}
		target := slices.Clone(force)
		if m.Region.curved {
			floats.Add(target, floats.SubTo(force, z, x))
		}
		face.Apply(target)
		move := m.solveOnFace(face, t.Damping, target, allowed/2)
		reached := floats.SubTo(move, x, move)
		// Forces outside the set mislead, so bounds are released only from a point inside it
		// (Kunisch and Rendl, 2003).
		if inside := m.Region.Project(reached); !m.Region.curved && m.distance(inside, reached) > allowed+roundingLevel*m.magnitude(inside) {
			for i, state := range face.key {
				if state != isFree {
					inside[i] = x[i]
				}
			}
			// If no bound was met, what moved the point was the rounding of a long simplex's sum.
			if smaller := m.Region.FaceAt(reached, inside); len(smaller.Free) < len(face.Free) {
				x, face = inside, smaller
				continue
			}
		}
		z = m.force(t, reached)
		floats.SubTo(z, reached, z)
		if sum := floats.Sum(z); math.IsNaN(sum - sum) {
			return Point{}, false
		}
		x = m.Region.Project(z)
		next := m.Region.FaceAt(z, x)
		same := bytes.Equal(next.key, face.key)
		if same && exact || m.distance(x, reached) <= allowed+m.rounding(x, z) {
			return Point{x, z}, true
		}
		if exact && slices.ContainsFunc(seen, func(key []byte) bool { return bytes.Equal(key, next.key) }) {
			break
		}
		seen, face = append(seen, face.key), next
	}
	return Point{}, false
}

// Solve is like Try, but when that fails it follows proximal steps, whose extra damping falls as
// they succeed. That converges whenever J is monotone and a solution exists.
func (m *Map) Solve(t Task) (Point, bool) {
	if t.Centre == nil {
		t.Centre = m.Origin
	}
	if point, ok := m.Try(t); ok {
		return point, true
	}
	at := Point{X: m.Region.Project(t.Centre), Z: t.Warm}
	if t.Warm != nil {
		at.X = m.Region.Project(t.Warm)
	}
	extra, allowed := max(t.Damping, 1.0/64), 0.0
	if m.Columns == nil {
		allowed = t.Tolerance * m.residual(at.X, m.force(t, at.X))
	}
	for range mostProximal {
		// Damping toward two centres is damping toward their weighted mean.
		step := t
		step.Damping, step.Warm, step.Centre = t.Damping+extra, at.Z, slices.Clone(at.X)
		for i, centre := range t.Centre {
			step.Centre[i] += t.Damping / step.Damping * (centre - at.X[i])
		}
		next, ok := m.Try(step)
		if !ok {
			if extra *= 4; extra > 1e6*(1+t.Damping) {
				break
			}
			continue
		}
		if m.distance(next.X, at.X)*extra <= allowed+roundingLevel*m.magnitude(at.X) || extra <= 1e-3*t.Damping {
			return next, true
		}
		at, extra = next, extra/8
	}
	return Point{}, false
}

// Respond returns the move of a solution per change of the task's value, if the same bounds stay
// active.
func (m *Map) Respond(at Point, damping float64, change []float64) []float64 {
	face := m.Region.FaceAt(at.Z, at.X)
	target := make([]float64, len(at.X))
	for i := range target {
		target[i] = -change[i] / m.Slope[i]
	}
	face.Apply(target)
	return m.solveOnFace(face, damping, target, 1e-3*m.magnitude(target))
}

// force is D⁻¹ times the task's operator at x.
func (m *Map) force(t Task, x []float64) []float64 {
	force := m.Apply(floats.SubTo(make([]float64, len(x)), x, m.Origin))[:len(x)]
	for i := range force {
		force[i] = (force[i]+t.Value[i])/m.Slope[i] + m.Region.damped(i, t.Damping)*(x[i]-t.Centre[i])
	}
	return force
}

// residual is how far a step along the force moves x, which is zero only at a solution.
func (m *Map) residual(x, force []float64) float64 {
	return m.distance(m.Region.Project(floats.SubTo(make([]float64, len(x)), x, force)), x)
}

// distance is Euclidean, in units of the scale.
func (m *Map) distance(a, b []float64) float64 {
	sum := 0.0
	for i, scale := range m.Scale {
		d := (a[i] - b[i]) / scale
		sum += d * d
	}
	return math.Sqrt(sum)
}

// magnitude is the size of x that its rounding errors go with.
func (m *Map) magnitude(x []float64) float64 {
	sum := 0.0
	for i, scale := range m.Scale {
		sum += (x[i] / scale) * (x[i] / scale)
	}
	return math.Sqrt(sum)
}

// rounding is the error of x = Π(z). A simplex's shares are what is left of z after a common shift,
// so they have only its digits.
func (m *Map) rounding(x, z []float64) float64 {
	sum := 0.0
	for _, b := range m.Region.Bundles {
		for i := b.First; i < b.End && b.Set == nil; i++ {
			if x[i] > 0 {
				sum += (z[i] / m.Scale[i]) * (z[i] / m.Scale[i])
			}
		}
	}
	return roundingLevel * (m.magnitude(x) + math.Sqrt(sum)/8)
}
