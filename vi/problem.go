package vi

import (
	"strconv"
	"strings"
)

// A Problem is a stochastic variational inequality. Solvers do not modify it.
type Problem struct {
	Oracle Oracle
	Traits Traits
	// Variables lay out the coordinates of x, one after the other.
	Variables []Variable
	Reports   []Report
	// Players are those who optimize. Coordinates that no player owns have V stated directly.
	Players []Player
	// Start is a point of the set.
	Start []float64
	// DrawStart, if not nil, overwrites a copy of Start with a random start in the set.
	DrawStart func(seed uint64, start []float64)
	// Unbiased, if not nil, returns the problem without the noise that was added to V, whose mean
	// may not be zero.
	Unbiased func() (*Problem, error)
	// Tails, if not nil, returns for each row of V and the reports the least index of a power-law
	// tail that it is known to have at x, which is infinite if none is known. Growth that stays within
	// a row's ordinary range is no tail. It may return nil, and is safe for concurrent use.
	Tails func(x, ranges []float64) []float64
	// Notes are facts about the problem that belong beside any result, such as rows dropped.
	Notes  []string
	Source Source
}

// Source says where a problem came from.
type Source struct {
	Path   string            `json:"path,omitempty"`
	Text   string            `json:"text,omitempty"`
	Params map[string]string `json:"params,omitempty"`
	// Fingerprint, if not nil, digests the text, the parameters and the data.
	Fingerprint func() string `json:"-"`
}

// An Array names a run of entries, in row-major order. A scalar has no shape.
type Array struct {
	Name  string
	Shape []int
	// Labels, if not nil, has for each axis either nil or a label for each index.
	Labels [][]string
}

// Len is the number of entries.
func (a Array) Len() int {
	n := 1
	for _, size := range a.Shape {
		n *= size
	}
	return n
}

// EntryName names entry i as results do: x, q[1] or q[Dune Bay,noon].
func (a Array) EntryName(i int) string {
	if len(a.Shape) == 0 {
		return a.Name
	}
	indices := make([]string, len(a.Shape))
	for axis := len(a.Shape) - 1; axis >= 0; axis-- {
		index := i % a.Shape[axis]
		i /= a.Shape[axis]
		if a.Labels != nil && a.Labels[axis] != nil {
			indices[axis] = a.Labels[axis][index]
		} else {
			indices[axis] = strconv.Itoa(index + 1)
		}
	}
	return a.Name + "[" + strings.Join(indices, ",") + "]"
}

// Role is what a variable stands for.
type Role uint8

const (
	// Decision is a variable that the user declared.
	Decision Role = iota
	// Multiplier prices a constraint g ≤ 0 or g = 0. Its V is −g.
	Multiplier
	// Hidden tracks an expectation inside an expression, and is left out of results. It is free,
	// and its V is m − g, where g depends on other hidden variables without a cycle.
	Hidden
)

// A Variable is an array of coordinates and the set that it lives in.
type Variable struct {
	Array
	Role Role
	// Set is nil if the variable is free.
	Set Set
}

// A Report is an array of quantities whose expectations are estimated.
type Report struct {
	Array
	// Random is set unless the report is known not to depend on the noise.
	Random bool
	// Indicator is set if each entry is known to be 0 or 1.
	Indicator bool
}

// A Player minimizes a cost over some coordinates, where V is that cost's gradient.
type Player struct {
	Name        string
	Coordinates []int
}

// Dim is the number of coordinates.
func (p *Problem) Dim() int {
	n := 0
	for _, v := range p.Variables {
		n += v.Len()
	}
	return n
}

// Rows is the number of rows that a sampler of these outputs fills.
func (p *Problem) Rows(outputs Outputs) int {
	n := 0
	if outputs&Operator != 0 {
		n += p.Dim()
	}
	if outputs&Reports != 0 {
		for _, r := range p.Reports {
			n += r.Len()
		}
	}
	if outputs&Costs != 0 {
		n += len(p.Players)
	}
	if outputs&JumpArguments != 0 {
		n += p.Traits.Jumps
	}
	if outputs&States != 0 {
		n += p.Traits.States
	}
	return n
}

// Project moves each lane of x to the nearest point of the problem's set.
func (p *Problem) Project(x Block) {
	first := 0
	for _, v := range p.Variables {
		end := first + v.Len()
		if v.Set != nil {
			v.Set.Project(x.Slice(first, end))
		}
		first = end
	}
}

// A Set is closed and convex. It is safe for concurrent use.
type Set interface {
	// Project moves each lane of x to the nearest point of the set.
	Project(x Block)
}
