package study

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/poise/poise/internal/theory"
	"github.com/poise/poise/method"
	"github.com/poise/poise/vi"
)

// catalogue lists the studies. Each fills in a figure, or says why it cannot.
var catalogue = []struct {
	name string
	run  func(s *bench, f *Figure) (whyNot string)
}{
	{"paths", paths},
	{"error", errorOverTime},
	{"mixing", mixing},
	{"normality", normality},
	{"bias", bias},
	{"conditioning", conditioning},
	{"biased_oracle", biasedOracle},
}

// Names lists the studies, in the order in which they run.
func Names() []string {
	var names []string
	for _, study := range catalogue {
		names = append(names, study.name)
	}
	return names
}

// A Plan says what to study. Whatever is left at zero is chosen.
type Plan struct {
	Method vi.Method
	// Steps increase.
	Steps []float64
	Only  []string
	// Quantity names a coordinate or a report.
	Quantity string
	Radius   float64
	// Level is the coverage of the intervals.
	Level float64
}

// A Journal is all that has been found so far. A checkpoint holds it.
type Journal struct {
	Method  string
	Steps   []float64
	Figures []Figure
	Skipped []theory.Omission
	// Partial has the finished runs of the study under way, by a name of that study's choosing.
	Partial map[string][][]float64
}

// has reports whether a study is over.
func (j *Journal) has(name string) bool {
	return slices.ContainsFunc(j.Figures, func(f Figure) bool { return f.Name == name }) ||
		slices.ContainsFunc(j.Skipped, func(o theory.Omission) bool { return o.What[0] == name })
}

// A bench runs the studies of one site.
type bench struct {
	*theory.Site
	Plan
	journal *Journal
	// save keeps the journal, if it is time to.
	save  func()
	names []string
	// quantity indexes names.
	quantity    int
	assumptions func() *theory.Assumptions
	// biasSlope is Theorem 6's, or says why there is none.
	biasSlope   func() (slope []float64, whyNot string)
	relaxations map[float64]float64
}

// Run adds the studies of a plan to a journal. It calls save, if that is not nil, whenever the
// journal has grown. After an error the journal has only what was finished.
func Run(site *theory.Site, plan Plan, journal *Journal, save func() error) error {
	s := &bench{Site: site, Plan: plan, journal: journal, names: theory.Names(site.Problem), relaxations: map[float64]float64{}}
	s.assumptions = sync.OnceValue(func() *theory.Assumptions { return site.Assess(plan.Radius, 0) })
	s.biasSlope = sync.OnceValues(func() ([]float64, string) {
		slope, _, whyNot := site.BiasSlope(s.Method)
		return slope, whyNot
	})
	s.save = func() {
		if save != nil {
			s.Fail(save())
		}
	}
	if err := s.chooseSteps(); err != nil {
		return err
	}
	s.chooseQuantity()
	for _, study := range catalogue {
		if journal.has(study.name) || len(plan.Only) > 0 && !slices.Contains(plan.Only, study.name) {
			continue
		}
		s.Phase("studying " + study.name)
		f := Figure{Name: study.name, Results: []Result{}, Notes: []string{}}
		whyNot := study.run(s, &f)
		if s.Err() != nil {
			break
		}
		if whyNot == "" {
			journal.Figures = append(journal.Figures, f)
		} else {
			journal.Skipped = append(journal.Skipped, theory.Omission{What: []string{study.name}, Reason: whyNot})
		}
		clear(journal.Partial)
		s.save()
	}
	return s.Err()
}

// chooseSteps keeps to an earlier choice, which an oracle with no seed might not repeat.
func (s *bench) chooseSteps() error {
	s.Phase("finding the stable steps")
	working := func(m vi.Method) float64 { return s.WorkingStep(s.StableStep(m)) }
	if s.Method == nil {
		s.Method = method.SGDA{}
		if s.journal.Method == "seg" || s.journal.Method == "" && working(method.SGDA{}) < working(method.SEG{})/5 {
			s.Method = method.SEG{}
		}
	}
	if len(s.journal.Steps) > 0 {
		s.Plan.Steps = s.journal.Steps
	}
	if len(s.Plan.Steps) == 0 {
		stable := working(s.Method)
		if stable == 0 {
			return cmp.Or[error](s.Err(), theory.Obstacle(label(s.Method)+" is stable at no step on this problem; try another method, or give the steps"))
		}
		top := s.Tame(s.Method, theory.Round(stable/4))
		s.Plan.Steps = []float64{top / 16, top / 8, top / 4, top / 2, top}
	}
	if s.Err() == nil {
		s.journal.Method, s.journal.Steps = s.Method.Name(), s.Plan.Steps
	}
	return s.Err()
}

// chooseQuantity takes by default the first coordinate that moves freely, which one on its bound
// may not.
func (s *bench) chooseQuantity() {
	if s.quantity = slices.Index(s.names, s.Quantity); s.quantity < 0 {
		s.quantity = s.FreeCoordinates()[0]
	}
}

// remember runs chains once, even across an interruption. The key holds all that shapes the result,
// which is nil if they diverge.
func (s *bench) remember(key string, run func() [][]float64) [][]float64 {
	result, found := s.journal.Partial[key]
	if !found {
		if result = run(); s.Err() != nil {
			return nil
		}
		if s.journal.Partial == nil {
			s.journal.Partial = map[string][][]float64{}
		}
		s.journal.Partial[key] = result
		s.save()
	}
	if len(result) == 0 {
		return nil
	}
	return result
}

// relaxation is the number of steps in which the chains forget their past by a factor of e.
func (s *bench) relaxation(step float64) float64 {
	if _, found := s.relaxations[step]; !found {
		s.relaxations[step] = s.Relaxation(s.Method, step, func() *theory.Merging { return s.Merge(s.Method, step, 0.15) })
	}
	return s.relaxations[step]
}

// mixingSteps returns the steps at which so many relaxations fit in a length, and notes the others.
// If there are none, it says why.
func (s *bench) mixingSteps(f *Figure, relaxations float64, length int64) (fit []float64, whyNone string) {
	var slow, unstable []string
	for _, step := range s.Plan.Steps {
		switch rate, _ := s.Rate(s.Method, step); {
		case relaxations*s.relaxation(step) <= float64(length):
			fit = append(fit, step)
		case rate < 0:
			unstable = append(unstable, format(step))
		default:
			slow = append(slow, format(step))
		}
	}
	whyNone = diverges
	if len(unstable) > 0 {
		f.note("At γ = %s the solution repels the chains.", strings.Join(unstable, ", "))
	}
	if len(slow) > 0 {
		f.note(unsettled, strings.Join(slow, ", "))
		whyNone = tooSlow
	}
	return fit, whyNone
}

const (
	unsettled = "At γ = %s the chains do not settle within the budget; a higher effort may do."
	tooSlow   = "the chains do not settle within the budget at these steps; raise the effort, or put the variables on one scale"
	noNoise   = "the oracle has no noise at the solution"
	diverges  = "the chains diverge at these steps; give smaller ones"
)

// chains returns the bench's chains at a step.
func (s *bench) chains(step float64, count int, from []float64) theory.Chains {
	return theory.Chains{Method: s.Method, Step: step, Count: count, From: from}
}

// population is how many chains of a length fit in some seconds, between two limits.
func (s *bench) population(length int64, seconds float64, least, most int) int {
	count := int(min(s.Site.Steps(s.Method, 1, seconds)/max(length, 1), int64(most)))
	return max(count/vi.LaneMultiple*vi.LaneMultiple, least)
}

// horizon is so many relaxations, or else the longest length allowed.
func horizon(relaxation, relaxations float64, longest int64) int64 {
	return int64(min(math.Ceil(relaxation*relaxations)+8, float64(longest)))
}

func label(m vi.Method) string { return strings.ToUpper(m.Name()) }

func format(x float64) string { return fmt.Sprintf("%.4g", x) }

func stepLabel(step float64) string { return "γ = " + format(step) }
