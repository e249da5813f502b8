package affine

import (
	"math"
	"slices"

	"gonum.org/v1/gonum/floats"

	"github.com/poise/poise/vi"
)

// A Face is the derivative P of the projection at a point z. It is symmetric, and on a polyhedron
// it is the projection onto the directions that keep the same bounds active.
type Face struct {
	region *Region
	z      []float64
	// Free lists the coordinates that can move.
	Free []int
	// key has a byte for each coordinate: whether it is free, or else which bound holds it.
	key []byte
}

const (
	isFree = iota
	atLow
	atHigh
)

// FaceAt returns the face on which x = Π(z) lies.
func (r *Region) FaceAt(z, x []float64) *Face {
	f := &Face{region: r, z: z, key: make([]byte, len(x)), Free: make([]int, 0, len(x))}
	for i, value := range x {
		if value <= r.Low[i] {
			f.key[i] = atLow
		} else if value >= r.High[i] {
			f.key[i] = atHigh
		}
	}
	for _, b := range r.Bundles {
		for i := b.First; i < b.End; i++ {
			if b.Set != nil || x[i] > 0 {
				f.key[i] = isFree
			}
		}
	}
	for i, state := range f.key {
		if state == isFree {
			f.Free = append(f.Free, i)
		}
	}
	return f
}

// runs returns the bundles that have free coordinates, as positions in Free.
func (f *Face) runs() (runs []Bundle) {
	for _, b := range f.region.Bundles {
		b.First, _ = slices.BinarySearch(f.Free, b.First)
		if b.End, _ = slices.BinarySearch(f.Free, b.End); b.First < b.End {
			runs = append(runs, b)
		}
	}
	return runs
}

// Apply replaces v by Pv.
func (f *Face) Apply(v []float64) {
	for i, state := range f.key {
		if state != isFree {
			v[i] = 0
		}
	}
	for _, b := range f.region.Bundles {
		if b.Set != nil {
			differenceOfProjections(b.Set, f.z[b.First:b.End], v[b.First:b.End])
			continue
		}
		// The mean may be far larger than what is left, and the second pass takes out its rounding.
		f.centre(b, v)
		f.centre(b, v)
	}
}

// centre subtracts their mean from the free coordinates of a simplex.
func (f *Face) centre(b Bundle, v []float64) {
	sum, count := 0.0, 0.0
	for i := b.First; i < b.End; i++ {
		if f.key[i] == isFree {
			sum, count = sum+v[i], count+1
		}
	}
	mean := sum / count
	for i := b.First; i < b.End; i++ {
		if f.key[i] == isFree {
			v[i] -= mean
		}
	}
}

// differenceOfProjections replaces v by the derivative along it of the projection at z.
func differenceOfProjections(s vi.Set, z, v []float64) {
	length := floats.Norm(v, math.Inf(1))
	if length == 0 {
		return
	}
	h := max(1e-6*floats.Norm(z, math.Inf(1)), 1e-100) / length
	block := vi.NewBlock(len(z), vi.LaneMultiple)
	block.Fill(z)
	for i := range z {
		block.Row(i)[0] += h * v[i]
		block.Row(i)[1] -= h * v[i]
	}
	s.Project(block)
	// Well inside the set P is the identity, which needs no rounding.
	inside := true
	for i := range z {
		inside = inside && block.Row(i)[0] == z[i]+float64(h*v[i]) && block.Row(i)[1] == z[i]-float64(h*v[i])
	}
	for i := 0; i < len(z) && !inside; i++ {
		v[i] = (block.Row(i)[0] - block.Row(i)[1]) / (2 * h)
	}
}
