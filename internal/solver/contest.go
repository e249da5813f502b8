package solver

import "github.com/poise/poise/internal/stats"

// coverContests allows for the winner's curse. Where many shares of a simplex are within noise of a
// tie, the luckiest few take it all, and their luck sets the cost that the rest must beat. If k of m
// tied shares win, that lowers every share by the normal quantile of 1 − k/m, in standard errors.
func (a *assessment) coverContests() {
	for _, b := range a.region.Bundles {
		if b.Set != nil {
			continue
		}
		var winners, contenders float64
		for i := b.First; i < b.End; i++ {
			// A tied share may be as unlucky as the winners were lucky, hence twice its interval.
			if a.last.point.X[i] > 0 {
				winners, contenders = winners+1, contenders+1
			} else if a.scatter.centre[i]+2*a.above[i] > 0 {
				contenders++
			}
		}
		if winners == 0 || contenders <= 2*winners {
			continue
		}
		luck := stats.NormalQuantile(1 - 2*winners/contenders)
		for i := b.First; i < b.End; i++ {
			a.above[i] += luck * a.se[i]
		}
	}
}
