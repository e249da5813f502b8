package solver

import (
	"fmt"
	"math"
	"slices"

	"github.com/poise/poise/vi"
)

// explain gives the cause of a descent's failure, and a remedy.
func (d *descent) explain() string {
	if d.ending == notFinite {
		return d.notFiniteAt(&d.Site, d.field, "(or its derivative is not) on the way to a solution")
	}
	if d.ending == unstable {
		return d.wrongCurvature(d.escape.player)
	}
	if _, failure := d.checkTails(&d.origin); failure != "" {
		return failure
	}
	farthest, distance := 0, -1.0
	for i, role := range d.roles {
		if moved := math.Abs(d.X[i]-d.origin.X[i]) / d.origin.unit(i); role != vi.Hidden && moved > distance {
			farthest, distance = i, moved
		}
	}
	name := d.name(farthest)
	switch {
	case d.roles[farthest] == vi.Multiplier && (d.ending == ranAway || distance > 1e4):
		return d.cannotBeMet(farthest)
	case d.ending == ranAway:
		return fmt.Sprintf("%s runs away (it reached %.3g), so the problem seems to have no solution; "+
			"bound it, add a cost that grows with it, or check the signs", name, d.X[farthest])
	}
	return fmt.Sprintf("the search stalled at %s = %.6g without reaching a solution; "+
		"if there is one, give a start near it, or smooth what jumps in the operator", name, d.X[farthest])
}

// notFiniteAt traces a value that is not finite to its origin.
func (s *solver) notFiniteAt(site *Site, f field, where string) string {
	s.undefinedAt = site.X
	on := s.scenariosOf(f, site)
	what := "the operator"
	for i, value := range s.measureAt(site.X, vi.Operator|vi.Reports, on, nil).Mean() {
		if value-value != 0 {
			if what = "the operator for " + s.name(i); i >= s.n {
				what = "the report " + s.name(i)
			}
			break
		}
	}
	origin := s.meter.Explain(site.X, vi.Operator|vi.Reports, on)
	if origin != "" {
		origin = ": " + origin
	}
	return fmt.Sprintf("%s is not finite %s%s; bound the variables to where it is defined, or give another start", what, where, origin)
}

func (s *solver) wrongCurvature(player int) string {
	return fmt.Sprintf("the stationary point found is not a best choice for %s, whose objective curves the wrong way there; "+
		"check minimize against maximize, or bound that player's variables", s.p.Players[player].Name)
}

// contradicted explains a solution that fresh noise does not bear out.
func (s *solver) contradicted(i int) string {
	if slices.Contains(s.roles, vi.Multiplier) {
		return fmt.Sprintf("on fresh noise, the condition on %s does not hold; the constraints may leave no slack at all, "+
			"so that no sample can tell whether they are met: loosen one a little", s.name(i))
	}
	return fmt.Sprintf("on fresh noise, the operator for %s is not what a solution needs; its mean may jump over zero, so smooth it", s.name(i))
}

func (s *solver) tooHeavy(i int, index float64) string {
	return fmt.Sprintf("the operator for %s has tails so heavy (index %.1f) that it seems to have no variance, and its averages cannot be trusted; "+
		"use a lighter-tailed distribution, or a loss with bounded slope such as huber", s.name(i), index)
}

func (s *solver) receding(i int) string {
	return fmt.Sprintf("only ever rarer draws decide %s, which runs away as the sample grows, so the problem seems to have no solution that a sample can find; "+
		"add a cost that grows with it, or bound the noise", s.name(i))
}

func (s *solver) cannotBeMet(i int) string {
	return fmt.Sprintf("constraint %s cannot be met, or only with no room to spare: its multiplier grows without end; "+
		"loosen it, or the bounds and constraints that it conflicts with", s.name(i))
}

func (s *solver) noSlackShown(i int, draws int64) string {
	return fmt.Sprintf("constraint %s is curved, and %d draws cannot tell whether it leaves any room to spare, without which it has no multiplier; "+
		"loosen it a little", s.name(i), draws)
}
