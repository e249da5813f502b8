package solver

import (
	"math"
	"slices"

	"github.com/poise/poise/internal/measure"
	"github.com/poise/poise/vi"
)

// A Track is the refinement of one solution. A copy may be changed without touching the original,
// because its slices are replaced, never changed.
type Track struct {
	Index int
	// Site.X is where the current stage measures.
	Site
	// Open and Tempted are as in a descent.
	Open    []bool
	Tempted *Gain
	Tails
	// ReportSize is how much each report changes when the coordinates move by their scales.
	ReportSize []float64
	// PilotSize is the sample that located the solution.
	PilotSize int

	// The Jacobian is taken at Anchor, on SlopeSize draws. SlopeError is its relative error, once known.
	Anchor     []float64
	SlopeSize  int
	SlopeError *float64
	// Plain is the half-width of each output that plain averaging would give, once known.
	Plain []float64

	// Stage and Wave number the noise. A stage wants Target draws, and Sample holds those so far.
	Stage, Wave int
	Target      int64
	Sample      Sample
	// Pinned is set once a shard has left the common pilot for its own noise.
	Pinned bool

	Turns, Relocations, Strikes, Repeats int
	LastStep                             float64

	// Fit is the latest honest result.
	Fit     *Fit
	History []Milestone
	Done    bool
	Failure string
}

// A Sample is what a stage has measured.
type Sample struct {
	// Draws counts the independent draws over all the groups.
	Draws int64
	// Values has each group's mean of V and the reports.
	Values [][]float64
	// Points has each group's mean position. It is nil if all stood at the site.
	Points [][]float64
	// Gaps, for chains, has how much the step changed each group's values before extrapolation.
	Gaps [][]float64
}

// A Fit has a value and an interval for each coordinate and report.
type Fit struct {
	Value, Low, High []float64
	// SamplingSE is set for a table.
	SamplingSE []float64
	// Unseen lists the reports whose event was never drawn.
	Unseen []int
	// Shortfall is the largest ratio of a half-width to what is allowed, and Widest its output.
	Shortfall float64
	Widest    int
	// Stuck is set if more draws would not make up the shortfall.
	Stuck bool
	// Draws is the size of the stage, and Enough whether rare events have had their chance.
	Draws      int64
	Enough     bool
	Gains      []Gain
	Violations []Violation
	// Corrected, in a shard, is the sample moved to the estimate, which is what merges.
	Corrected Sample
}

// Precise reports whether the fit is all that was asked for.
func (f *Fit) Precise() bool { return f.Shortfall <= 1 && f.Enough }

// A Gain is what a player could win by a small move.
type Gain struct {
	Player int
	Amount float64
}

// A Violation is how often single draws break the constraint of a multiplier's coordinate.
type Violation struct {
	Coordinate int
	Frequency  float64
}

// A Milestone is the end of a stage.
type Milestone struct {
	Calls     int64
	Shortfall float64
}

// Determined reports whether an output has an interval.
func (t *Track) Determined(i int) bool {
	return !(t.Open != nil && t.Open[i] || t.Heavy != nil && t.Heavy[i])
}

// Overlaps reports whether two fits of n coordinates may be of one solution, which a small sample
// showed as two.
func (t *Track) Overlaps(other *Track, n int) bool {
	if t.Open != nil || other.Open != nil {
		return false // the pilot has compared continua
	}
	a, b := t.Fit, other.Fit
	for i := range n {
		if math.Abs(a.Value[i]-b.Value[i]) > 2*(a.High[i]-a.Low[i]+b.High[i]-b.Low[i]) {
			return false
		}
	}
	return true
}

// newTrack takes over from the pilot.
func (s *solver) newTrack(index int, d *descent) Track {
	t := Track{Index: index, Site: d.Site, Open: d.open, Tempted: d.tempted, PilotSize: d.field.size, SlopeSize: d.field.size, Target: 1}
	t.ReportSize = s.reportSizes(&t.Site)
	if s.exact() {
		t.Anchor, s.lins[index] = d.X, d.lin
		return t
	}
	if t.Burn, t.Failure = s.mixingTime(t.X); t.Failure == "" {
		t.Tails, t.Failure = s.checkTails(&t.Site)
	}
	t.Done = t.Failure != ""
	first := max(8*int64(t.PilotSize), int64(s.groups())*8, min(int64(1e8/s.work), 1<<13))
	if !s.dense && !d.lin.steady {
		// The groups' solves cost as much as this, and the more so the farther they scatter.
		first = max(first, int64(min(5e3*s.pointWork/s.work, s.plainCalls()/8)))
	}
	t.Target = min(first, max(s.affordable(&t)/4, 2*int64(s.groups())))
	return t
}

// reportSizes looks past the reports' slopes, which vanish at a saddle's value.
func (s *solver) reportSizes(site *Site) []float64 {
	sizes := make([]float64, s.rows-s.n)
	if len(sizes) == 0 {
		return nil
	}
	q := measure.Query{Outputs: vi.Reports, Scenarios: s.singles(s.key(forSurvey), 4, 0), Points: [][]float64{site.X}}
	rng := s.random(forProbes)
	for range 4 {
		move := make([]float64, s.n)
		for i, scale := range site.Scale {
			move[i] = scale * (rng.Float64() - 0.5)
		}
		q.Points = append(q.Points, s.region.Project(along(site.X, 1, move)))
	}
	values := s.meter.Means(q)
	for _, there := range values[1:] {
		for k, draw := range there {
			for i, change := range difference(draw, values[0][k]) {
				if change = math.Abs(change); change > sizes[i] && change < math.Inf(1) {
					sizes[i] = change
				}
			}
		}
	}
	return sizes
}

// ridgeFor is the damping of the track's linearized solves.
func (s *solver) ridgeFor(t *Track) float64 {
	if t.Open != nil {
		// Noise can push along the continuum, where nothing but the ridge pushes back.
		return min(openRidge*math.Pow(300, float64(t.Relocations)), 0.01)
	}
	return s.ridge()
}

// slopeOf returns the track's Jacobian about its site.
func (s *solver) slopeOf(t *Track) *linearization {
	if t.Anchor == nil {
		t.SlopeError = nil
		s.anchor(t, t.X)
	}
	return s.lins[t.Index].from(s, t.X)
}

// anchor takes the track's Jacobian at x.
func (s *solver) anchor(t *Track, x []float64) {
	t.Anchor = x
	s.lins[t.Index] = s.slopeAtAnchor(t)
}

func (s *solver) slopeAtAnchor(t *Track) *linearization {
	site, size := t.Site, t.SlopeSize
	if site.X = t.Anchor; !s.dense && s.traits.Jumps > 0 {
		size = min(size, max(t.PilotSize, int(productWork/s.work)))
	}
	on, widths := s.slopeScenarios(t, size)
	value := s.measureAt(site.X, vi.Operator, on, widths).Mean()
	l := s.linearize(&site, vi.Operator|vi.Reports, on, widths, value)
	if size < t.SlopeSize {
		s.correctDiagonal(l, s.onWholeSample(t, l), value)
	}
	return l
}

// productWork is the arithmetic that a product with a Jacobian that is not dense may take.
const productWork = 2e6

func (s *solver) slopeScenarios(t *Track, size int) (on measure.Scenarios, widths []float64) {
	groups := 8
	if !s.dense {
		groups = 2
	}
	return s.scenarios(s.key(forSlope), size, groups, t.Burn), t.Jumps.widths(size)
}

// onWholeSample returns a Jacobian whose derivatives use all of the track's SlopeSize draws.
func (s *solver) onWholeSample(t *Track, l *linearization) *linearization {
	whole := *l
	whole.on, whole.widths = s.slopeScenarios(t, t.SlopeSize)
	return &whole
}

// pool returns the sample of both a and b's draws, group by group.
func pool(a, b Sample) Sample {
	if a.Draws == 0 {
		return b
	}
	share := float64(b.Draws) / float64(a.Draws+b.Draws)
	blend := func(a, b measure.Groups) measure.Groups {
		blended := slices.Clone(a)
		for k := range a {
			blended[k] = make([]float64, len(a[k]))
			for i, value := range a[k] {
				blended[k][i] = value + share*(b[k][i]-value)
			}
		}
		return blended
	}
	return Sample{Draws: a.Draws + b.Draws, Values: blend(a.Values, b.Values), Points: blend(a.Points, b.Points), Gaps: blend(a.Gaps, b.Gaps)}
}
